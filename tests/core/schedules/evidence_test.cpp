// "Confirmed", "gone" and a DELETE each need evidence: rules 4 to 6 where a status code is not enough.
#include "stage.hpp"

namespace order_proxy::test {
namespace {

const Policy kByPath{.has_lookup = true,
                     .looks_up_by_path = true,
                     .deletes_by_path = true,
                     .delete_url = Policy::DeleteUrl::is_lookup};
const Ask kDotted{.reference = "PO.1"};
const Response kOtherOrder = json(R"({"id":7,"orderRef":"PO"})");

void make_purged(Stage& stage) {
  make_failed(stage);
  ASSERT_EQ(stage.answer("DELETE", 204), "GET");
  ASSERT_EQ(stage.answer("GET", 404), "compensated");
}

// Answers every call for a little more than the window of doubt, and says why the order is stuck by then.
std::optional<StuckReason> persist(Stage& stage, int to_delete, int to_lookup, const Ask& ask = {}) {
  for (Duration time{}; time < kSettle * 3 / 2; time += 1s) {
    stage.answer("DELETE", to_delete);
    stage.answer("GET", to_lookup);
    stage.pass(1s);
  }
  return stage.order(ask).stuck_reason;
}

TEST(Evidence, APageIsNoOrderAndNoDeletion) {
  Stage stage;
  stage.place();
  EXPECT_EQ(stage.say("POST", kPage), "in_doubt, #1 gets legacy-failed");
  EXPECT_EQ(stage.pass(kSettle), "compensating, DELETE");
  EXPECT_EQ(stage.say("DELETE", kPage), "");
  EXPECT_EQ(stage.pass(1s), "DELETE");
}

TEST(Accepted, IsConfirmedOnceTheLookupFindsItAndKeepsItsAnswer) {
  Stage stage(kLookup);
  make_pending_after_lookup(stage);
  EXPECT_EQ(stage.answer("POST", 202, "job-9"), "GET");
  EXPECT_EQ(stage.answer("GET", 404), "");
  EXPECT_EQ(stage.pass(1s), "GET");
  EXPECT_EQ(stage.answer("GET", 200, "77"), "confirmed, #1 gets 202");
  EXPECT_EQ(stage.order().legacy_id, "77");
  EXPECT_EQ(stage.cancel(), "compensating, GET");
  EXPECT_EQ(stage.answer("GET", 200, "77"), "DELETE");
}

TEST(Accepted, IsCompensatedIfItsWindowClosesFirst) {
  Stage stage(kLookup);
  make_pending_after_lookup(stage);
  stage.answer("POST", 202);
  EXPECT_TRUE(stage.pass(kSettle).ends_with("compensating, DELETE"));
  EXPECT_EQ(stage.order().answer, nullptr);
}

TEST(Accepted, WithoutALookupIsConfirmedAtOnceButNotOvertakenByADelete) {
  Stage stage;
  stage.place();
  EXPECT_EQ(stage.answer("POST", 202), "confirmed, #1 gets 202");
  EXPECT_EQ(stage.cancel(), "compensating, #2 gets 202 compensating");
  EXPECT_EQ(stage.pass(kSettle - 1ms), "");
  EXPECT_EQ(stage.pass(1ms), "DELETE");
}

TEST(Accepted, WithoutALookupIsNeverDeletedByAnIdThatMayBeAJobs) {
  Stage stage({.deletes_by_id = true});
  stage.place();
  EXPECT_EQ(stage.answer("POST", 202, "17"), "confirmed, #1 gets 202");
  stage.cancel();
  stage.pass(kSettle);
  EXPECT_EQ(stage.order().state, State::stuck);
  EXPECT_EQ(stage.order().stuck_reason, StuckReason::no_id);
}

TEST(CreatedAfterAPurge, HasToBeFoundUnderItsId) {
  Stage stage(kLookup);
  make_purged(stage);
  make_pending_after_lookup(stage);
  EXPECT_EQ(stage.answer("POST", 201, "2002"), "GET");
  EXPECT_EQ(stage.answer("GET", 200, "3003"), "");
  stage.pass(1s);
  EXPECT_EQ(stage.answer("GET", 200, "2002"), "confirmed, #2 gets 201");
}

TEST(CreatedAfterAPurge, WithoutALookupIsStuckIfItNamesThePurgedIdAndThatIsNotTheReference) {
  for (const auto& [purged, named, outcome] : {std::tuple{"7", "7", "stuck, #3 gets needs-attention"},
                                               {"7", "8", "confirmed, #3 gets 201"},
                                               {"PO-1", "PO-1", "confirmed, #3 gets 201"}}) {
    Stage stage;
    stage.place();
    stage.answer("POST", 201, purged);
    stage.cancel();
    stage.answer("DELETE", 204);
    stage.place();
    EXPECT_EQ(stage.answer("POST", 201, named), outcome);
  }
}

TEST(Sighting, IsNeededForAReferenceThatAPathCannotAddress) {
  Stage stage(kByPath);
  make_failed(stage, kDotted);
  EXPECT_EQ(stage.last_call().verb, Verb::lookup);
  EXPECT_EQ(stage.answer("GET", 200), "DELETE");
  stage.answer("DELETE", 429);
  EXPECT_EQ(stage.pass(1s), "GET");
  EXPECT_EQ(stage.say("GET", kOtherOrder), "stuck");
  EXPECT_EQ(stage.order(kDotted).stuck_reason, StuckReason::not_addressable);
}

TEST(Sighting, IsNotNeededForCharactersThatAreVouchedFor) {
  for (const auto& [characters, outcome] :
       {std::pair<std::optional<std::string>, bool>{"-_", false}, {"-.", true}, {std::nullopt, true}}) {
    Stage stage({.deletes_by_path = true, .reference_characters = characters});
    stage.place(kDotted);
    EXPECT_EQ(stage.answer("POST", 500).ends_with("DELETE"), outcome);
  }
}

TEST(Sighting, ByASearchIsRepeatedAtThePathThatTheDeleteWillTake) {
  for (const bool is_cut : {false, true}) {
    Stage stage({.has_lookup = true, .deletes_by_path = true});
    make_failed(stage, kDotted);
    EXPECT_EQ(stage.answer("GET", 200), "GET at delete URL");
    EXPECT_EQ(is_cut ? stage.say("GET", kOtherOrder) : stage.answer("GET", 200), is_cut ? "stuck" : "DELETE");
  }
}

TEST(Sighting, AtTheDeletesPathIsTriedAgainOnlyWhileThatMayHelp) {
  for (const auto& [status, outcome] : {std::pair{503, ""}, {405, "stuck"}, {404, "stuck"}}) {
    Stage stage({.has_lookup = true, .looks_up_by_path = true, .deletes_by_path = true});
    make_failed(stage, kDotted);
    EXPECT_EQ(stage.answer("GET", 200), "GET at delete URL");
    EXPECT_EQ(stage.answer("GET", status), outcome) << status;
  }
}

TEST(Sighting, IsNeededBeforeEachDeleteThatHoldsAValueOfTheRecord) {
  Stage stage({.has_lookup = true, .deletes_by_record = true});
  make_pending_after_lookup(stage);
  EXPECT_EQ(stage.answer("POST", 500), "compensating, #1 gets legacy-failed, GET");
  EXPECT_EQ(stage.answer("GET", 200), "DELETE");
  stage.answer("DELETE", 429);
  EXPECT_EQ(stage.pass(1s), "GET");
  EXPECT_EQ(stage.say("GET", json(R"({"orderRef":"PO-1"})")), "stuck");
}

TEST(Sighting, IsNeverSoughtAtAUrlThatIsAnAction) {
  Stage stage({.has_lookup = true, .deletes_by_path = true, .delete_url = Policy::DeleteUrl::is_action});
  make_failed(stage, kDotted);
  EXPECT_EQ(stage.answer("GET", 200), "stuck");
}

TEST(Sighting, IsNeededForABlindDeleteIfTheLookupBeforeThePostMayHaveGoneAstray) {
  Stage stage({.has_lookup = true, .looks_up_by_path = true});
  make_pending_after_lookup(stage, kDotted);
  EXPECT_EQ(stage.answer("POST", 500), "compensating, #1 gets legacy-failed, GET");
}

TEST(Sighting, IsNeededForAnIdThatIsTheReference) {
  Stage stage({.deletes_by_id = true, .id_is_in_path = true});
  stage.place(kDotted);
  stage.answer("POST", 201, "po.1");
  EXPECT_EQ(stage.cancel(kDotted), "compensating, stuck, #2 gets needs-attention");
}

TEST(Sighting, IsNeededBeforeADeleteByIdIsRepeatedSinceTheIdMayHaveBeenReused) {
  Stage stage({.has_lookup = true, .deletes_by_id = true});
  make_pending_after_lookup(stage);
  stage.answer("POST", 201);
  EXPECT_EQ(stage.cancel(), "compensating, GET");
  EXPECT_EQ(stage.answer("GET", 200), "DELETE");
  stage.lose("DELETE");
  EXPECT_EQ(stage.pass(1s), "GET");
  stage.answer("GET", 404);
  EXPECT_EQ(stage.pass(kSettle), "compensated");
}

TEST(Sighting, IsOneRecordThatShowsOurReference) {
  for (const char* body : {R"({"id":7})", R"([{"id":7,"orderRef":"PO-1"},{"id":8,"orderRef":"PO-1"}])"}) {
    Stage stage({.has_lookup = true, .deletes_by_id = true});
    make_failed(stage);
    EXPECT_EQ(stage.say("GET", json(body)), "stuck") << body;
    EXPECT_EQ(stage.order().stuck_reason, StuckReason::not_identified);
  }
}

TEST(Sighting, ShowsOurIdIfWeHaveOne) {
  Stage stage(kByPath);
  make_pending_after_lookup(stage, kDotted);
  stage.answer("POST", 201, "7");
  EXPECT_EQ(stage.cancel(kDotted), "compensating, GET");
  EXPECT_EQ(stage.answer("GET", 200, "8"), "stuck, #2 gets needs-attention");
}

TEST(Sighting, BesideAnotherOrderShowsAnIdThatIsKnownToDiffer) {
  for (const auto& [theirs, shown, outcome] :
       {std::tuple{"7", "8", "DELETE"}, {"7", "7", "stuck"}, {"7", "", "stuck"}, {"", "8", "stuck"}}) {
    Stage stage(kLookup);
    stage.amend(protocol::Import{{"PO-1"}, theirs});
    make_failed(stage);
    EXPECT_EQ(stage.answer("GET", 200, shown), outcome) << theirs << " " << shown;
  }
}

TEST(Cancellation, SparesAnIdThatIsAlsoAnothersUnlessThatIsAnImport) {
  Stage shared;
  make_confirmed(shared, {.consumer = "globex"});
  make_confirmed(shared);
  EXPECT_EQ(shared.cancel(), "compensating, stuck, #3 gets needs-attention");

  Stage imported({.scope = Scope::consumer});
  make_confirmed(imported);
  EXPECT_EQ(imported.amend(protocol::Import{{"PO-1"}, "1001"}), "confirmed");
  EXPECT_EQ(imported.cancel(), "compensating, DELETE");
}

TEST(Absence, IsNotShownByADeleteThatTheLookupContradicts) {
  Stage stage(kLookup);
  make_failed(stage);
  EXPECT_EQ(persist(stage, 204, 200), StuckReason::not_deleted);
}

TEST(Absence, IsNotSoughtByDeletingAnOrderWithAnotherId) {
  Stage stage(kLookup);
  make_pending_after_lookup(stage);
  stage.answer("POST", 201, "7");
  stage.cancel();
  stage.answer("DELETE", 204);
  EXPECT_EQ(stage.answer("GET", 200, "8"), "stuck, #2 gets needs-attention");
}

TEST(Absence, IsNotShownByA404OfASearchEvenAfterARestart) {
  Stage stage({.has_lookup = true, .deletes_by_id = true});
  stage.place();
  stage.say("GET", json("[]"));
  stage.restart();
  EXPECT_EQ(stage.pass(kSettle), "compensating, GET");
  EXPECT_EQ(stage.answer("GET", 404), "");
}

TEST(Absence, IsNotShownByAPathThatCannotAddressTheOrder) {
  Stage stage(kByPath);
  make_failed(stage, kDotted);
  EXPECT_EQ(persist(stage, 404, 404, kDotted), StuckReason::not_addressable);
}

TEST(Absence, IsDoubtedForAnOrderThatALookupHasSeen) {
  Stage stage({.has_lookup = true, .deletes_by_id = true});
  make_failed(stage);
  EXPECT_EQ(stage.answer("GET", 200), "DELETE");
  EXPECT_EQ(persist(stage, 404, 404), StuckReason::not_found);
}

TEST(Absence, IsSoughtWithoutEndWhileTheDeleteFails) {
  Stage stage(kLookup);
  make_failed(stage);
  EXPECT_EQ(persist(stage, 500, 200), std::nullopt);
  persist(stage, 500, 404);
  EXPECT_EQ(stage.order().state, State::compensated);
}

void make_gone_without_deletion(Stage& stage) {
  make_failed(stage);
  stage.answer("DELETE", 404);
  ASSERT_EQ(stage.answer("GET", 404), "compensated");
}

TEST(SecondLook, ComesTwoWindowsLaterEvenAfterACrashAndFindsAStraggler) {
  Stage stage(kLookup);
  make_gone_without_deletion(stage);
  stage.pass(kSettle);
  stage.amend(protocol::Expire{stage.wall()});
  stage.restart();
  EXPECT_EQ(stage.pass(kSettle - 1ms), "");
  EXPECT_EQ(stage.pass(1ms), "GET");
  EXPECT_EQ(stage.answer("GET", 200), "stuck");
  EXPECT_EQ(stage.order().stuck_reason, StuckReason::straggler);
}

TEST(SecondLook, ErasesTheHeadersWhenItFindsNothingOrIsRefused) {
  for (const int status : {404, 401}) {
    Stage stage(kLookup);
    make_gone_without_deletion(stage);
    EXPECT_EQ(stage.pass(2 * kSettle), "GET");
    EXPECT_NE(stage.order().envelope, nullptr);
    EXPECT_EQ(stage.answer("GET", status), "");
    EXPECT_EQ(stage.order().envelope, nullptr);
    EXPECT_EQ(stage.runners(), 0);
  }
}

TEST(SecondLook, OutlastsAnAttemptThatNeverReachedTheLegacy) {
  Stage stage(kLookup);
  make_gone_without_deletion(stage);
  make_pending_after_lookup(stage);
  EXPECT_EQ(stage.answer("POST", 404), "rejected, #2 gets 404");
  EXPECT_EQ(stage.pass(2 * kSettle), "GET");
  EXPECT_EQ(stage.answer("GET", 200), "stuck");
}

TEST(Straggler, ThatIsKeptIsReplayedOnlyToItsOwnPayload) {
  for (const auto& [payload, outcome] :
       {std::pair{"two boxes", "#3 gets 200 confirmed"}, {"three boxes", "#3 gets reference-in-use"}}) {
    Stage stage(kLookup);
    make_gone_without_deletion(stage);
    stage.place({.payload = payload});
    EXPECT_EQ(stage.answer("GET", 200), "stuck, #2 gets needs-attention");
    stage.resolve(protocol::Resolve::Verdict::exists, "77");
    EXPECT_EQ(stage.place({.payload = payload}), outcome);
  }
}

TEST(SecondLook, IsNotTakenAfterADeletionOrOnceAnotherAttemptHasBegun) {
  Stage purged(kLookup);
  make_purged(purged);
  EXPECT_EQ(purged.pass(3 * kSettle), "");

  Stage retried(kLookup);
  make_gone_without_deletion(retried);
  make_pending_after_lookup(retried, {.consumer = "globex"});
  retried.answer("POST", 201);
  EXPECT_EQ(retried.order().envelope, nullptr);
  EXPECT_EQ(retried.pass(3 * kSettle), "");
}

}  // namespace
}  // namespace order_proxy::test
