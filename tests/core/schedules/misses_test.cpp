// A lookup that cannot see an order says nothing of it: sightings, controls, and the checks afterwards.
#include "stage.hpp"

namespace order_proxy::test {
namespace {

const Policy kById{.has_lookup = true, .deletes_by_id = true};

void place_after_lookup(Stage& stage, const Ask& ask = {}, const std::string& id = "1001") {
  make_pending_after_lookup(stage, ask);
  ASSERT_TRUE(stage.answer("POST", 201, id).starts_with("confirmed"));
  stage.pass(1ms);
}

// Has every lookup miss for a little more than a window, and says why the order is stuck by then.
std::optional<StuckReason> keep_missing(Stage& stage, const Ask& ask = {}) {
  for (Duration time{}; time < kSettle * 3 / 2; time += 1s) {
    EXPECT_EQ(stage.answer("GET", 404).find("DELETE"), std::string::npos);
    stage.pass(1s);
  }
  return stage.order(ask).stuck_reason;
}

TEST(Cancellation, IsStuckIfTheLookupNeverShowsTheOrder) {
  Stage stage(kLookup);
  place_after_lookup(stage);
  EXPECT_EQ(stage.cancel(), "compensating, GET");
  EXPECT_EQ(keep_missing(stage), StuckReason::not_found);
}

TEST(Cancellation, ThatHasMissedItsOrderBelievesNoMissAfterARollback) {
  Stage stage(kLookup);
  place_after_lookup(stage);
  stage.cancel();
  stage.answer("GET", 404);
  stage.lose_history();
  EXPECT_EQ(keep_missing(stage), StuckReason::not_found);
}

TEST(Straggler, ThatTheLookupCannotSeeIsNotCalledGoneByARetry) {
  Stage stage(kById);
  make_failed(stage);
  ASSERT_EQ(stage.answer("GET", 404), "compensated");
  make_pending_after_lookup(stage);
  ASSERT_EQ(stage.answer("POST", 409), "stuck, #2 gets needs-attention");
  stage.resolve(protocol::Resolve::Verdict::retry);
  EXPECT_EQ(keep_missing(stage), StuckReason::not_found);
}

TEST(Cancellation, ByReferenceNeedsNoIdInTheRecordButOneByIdDoes) {
  for (const auto& [policy, outcome] :
       {std::pair{kLookup, "DELETE"}, {kById, "stuck, #2 gets needs-attention"}}) {
    Stage stage(policy);
    place_after_lookup(stage);
    stage.cancel();
    EXPECT_EQ(stage.answer("GET", 200, ""), outcome);
  }
}

TEST(Cancellation, LooksAgainIfItsSightingHasGrownOld) {
  Stage stage({.has_lookup = true, .deletes_by_path = true});
  const Ask dotted{.reference = "PO.1"};
  place_after_lookup(stage, dotted);
  stage.cancel(dotted);
  EXPECT_EQ(stage.answer("GET", 200), "GET at delete URL");
  EXPECT_EQ(stage.answer("GET", 200), "DELETE");
  EXPECT_EQ(stage.answer("DELETE", 429), "");
  EXPECT_EQ(stage.pass(1s), "GET");
}

TEST(Cancellation, UnderOtherUrlsNeedsASightingOfTheOrdersOwnId) {
  for (const auto& [known, shown, outcome] :
       {std::tuple{"7", "7", true}, {"7", "8", false}, {"PO-1", "PO-1", false}}) {
    Stage stage(kLookup);
    place_after_lookup(stage, {}, known);
    stage.restart(Policy{.route = "elsewhere", .has_lookup = true});
    stage.cancel();
    EXPECT_EQ(stage.answer("GET", 200, shown), outcome ? "DELETE" : "stuck, #2 gets needs-attention");
  }
  Stage without_lookup;
  make_confirmed(without_lookup);
  without_lookup.restart(Policy{.route = "elsewhere"});
  without_lookup.cancel();
  EXPECT_EQ(without_lookup.order().stuck_reason, StuckReason::route_changed);
}

TEST(Cancellation, BelievesNoMissUnderOtherUrls) {
  Stage stage(kLookup);
  place_after_lookup(stage);
  stage.cancel();
  stage.answer("GET", 200);
  stage.restart(Policy{.route = "elsewhere", .has_lookup = true});
  EXPECT_EQ(keep_missing(stage), StuckReason::route_changed);
}

TEST(Cancellation, OutlastsARefusalThatFollowsADeletion) {
  Stage stage(kLookup);
  place_after_lookup(stage);
  stage.cancel();
  stage.answer("GET", 200);
  stage.answer("DELETE", 204);
  stage.answer("GET", 200);
  stage.pass(1s);
  EXPECT_EQ(stage.answer("GET", 200), "DELETE");
  EXPECT_EQ(stage.answer("DELETE", 422), "GET");
  EXPECT_EQ(stage.answer("GET", 404), "compensated, #2 gets 204");
}

TEST(CreatedAfterAPurge, IsStuckIfTheLookupNeverShowsIt) {
  for (const bool is_atomic : {false, true}) {
    Stage stage({.has_lookup = true, .atomic_create = is_atomic});
    place_after_lookup(stage);
    stage.cancel();
    stage.answer("GET", 200);
    stage.answer("DELETE", 204);
    stage.answer("GET", 404);
    make_pending_after_lookup(stage);
    EXPECT_EQ(stage.answer("POST", 201, "2002"), "GET");
    keep_missing(stage);
    EXPECT_EQ(keep_missing(stage), StuckReason::not_found);
  }
}

TEST(Controls, AreTheConsumersThreeLatestThatTheLookupAddresses) {
  Stage stage(kById);
  for (const char* reference : {"oldest", "third", "second", "a,b", "first"})
    place_after_lookup(stage, {.reference = reference});
  place_after_lookup(stage, {.consumer = "globex", .reference = "another consumer's"});
  place_after_lookup(stage, {.reference = "another tenant's", .query = "company=B"});
  make_failed(stage, {.credential = "its own"});
  for (const char* control : {"first", "second", "third"}) {
    EXPECT_EQ(stage.answer("GET", 404), "GET");
    EXPECT_EQ(stage.last_call().reference.text, control);
    EXPECT_EQ(stage.last_call().envelope->client_keys.at(0).value, "its own");
  }
  EXPECT_EQ(stage.answer("GET", 404), "");
  EXPECT_EQ(keep_missing(stage), StuckReason::not_found);
}

TEST(Controls, LetAMissStandOnceOneIsFoundUnderItsId) {
  Stage stage(kById);
  place_after_lookup(stage, {.reference = "kept"}, "1");
  place_after_lookup(stage, {.reference = "another tenant has one too"}, "2");
  make_failed(stage);
  stage.answer("GET", 404);
  EXPECT_EQ(stage.answer("GET", 200, "9"), "GET");
  EXPECT_EQ(stage.answer("GET", 200, "1"), "compensated");
}

TEST(Controls, ThatFailDecideNothing) {
  Stage stage(kById);
  place_after_lookup(stage, {.reference = "kept"});
  make_failed(stage);
  stage.answer("GET", 404);
  EXPECT_EQ(stage.answer("GET", 503), "");
  EXPECT_EQ(stage.pass(1s), "GET");
  EXPECT_EQ(stage.last_call().reference.text, "PO-1");
}

TEST(Controls, AreOfTodaysRoute) {
  Stage stage(kById);
  place_after_lookup(stage, {.reference = "at the old legacy"});
  stage.restart(Policy{.route = "elsewhere", .has_lookup = true, .deletes_by_id = true});
  make_failed(stage);
  EXPECT_EQ(stage.answer("GET", 404), "compensated");
}

TEST(Controls, AreAskedAfterADeletionThatNoSightingCameBefore) {
  Stage stage(kLookup);
  place_after_lookup(stage, {.reference = "kept"});
  make_failed(stage);
  stage.answer("DELETE", 204);
  EXPECT_EQ(stage.answer("GET", 404), "GET");
  EXPECT_EQ(stage.answer("GET", 404), "");
}

TEST(Controls, AreAskedAgainUnderAnotherCredential) {
  Stage stage(kLookup);
  place_after_lookup(stage, {.reference = "kept"});
  make_failed(stage);
  stage.answer("DELETE", 500);
  stage.answer("GET", 200);
  stage.pass(1s);
  stage.answer("GET", 200);
  EXPECT_EQ(stage.answer("DELETE", 401), "stuck");
  EXPECT_EQ(stage.place({.credential = "may not read"}), "compensating, GET");
  EXPECT_EQ(stage.answer("GET", 404), "GET");
  EXPECT_EQ(stage.last_call().reference.text, "kept");
}

TEST(Controls, BearOutTheLastLookOfARecovery) {
  Stage stage({.has_lookup = true, .deletes_by_id = true, .atomic_create = true});
  place_after_lookup(stage, {.reference = "kept"});
  make_pending_after_lookup(stage);
  EXPECT_EQ(stage.answer("POST", 500), "in_doubt, GET");
  EXPECT_EQ(stage.answer("GET", 404), "GET");
  EXPECT_TRUE(stage.answer("GET", 404).starts_with("compensating"));
}

TEST(Addressable, IsNoReferenceThatASearchMaySplitOrAPathMayRound) {
  const auto ends_as = [](Policy policy, const std::string& reference) {
    policy.has_lookup = policy.deletes_by_id = true;
    Stage stage(policy);
    make_failed(stage, {.reference = reference});
    return keep_missing(stage, {.reference = reference});
  };
  for (const char* reference : {"1,2", "1;2", "1|2", "1\\2"})
    EXPECT_EQ(ends_as({}, reference), StuckReason::not_addressable);
  EXPECT_EQ(ends_as({.reference_characters = ","}, "1,2"), std::nullopt);
  EXPECT_EQ(ends_as({}, "1234567890123456"), std::nullopt);
  EXPECT_EQ(ends_as({.looks_up_by_path = true}, "123456789012345"), std::nullopt);
  EXPECT_EQ(ends_as({.looks_up_by_path = true}, "1234567890123456"), StuckReason::not_addressable);
  EXPECT_EQ(ends_as({.looks_up_by_path = true, .reference_characters = std::nullopt}, "1234567890123456"),
            std::nullopt);
}

TEST(Addressable, IsNoReferenceThatTheDeletesFilterMaySplit) {
  Stage stage({.deletes_by_query = true});
  make_confirmed(stage, {.reference = "1,2"});
  EXPECT_EQ(stage.cancel({.reference = "1,2"}), "compensating, stuck, #2 gets needs-attention");
}

TEST(Query, ThatMaySelectATenantIsRememberedWithoutALookupToo) {
  for (const auto& [query, is_deleted] : {std::pair{"", true},
                                          {"channel=web", true},
                                          {"ch%61nnel=web&&channel", true},
                                          {"company=B", false},
                                          {"channel=web;company=B", false}}) {
    Stage stage({.harmless_query = {"channel"}});
    make_confirmed(stage, {.query = query});
    EXPECT_EQ(stage.cancel({.query = "of=the-cancellation"}).ends_with("DELETE"), is_deleted) << query;
  }
}

TEST(Query, ThatMaySelectATenantLeavesOnlyAnIdOfItsOwnToShowTheOrder) {
  for (const auto& [id, is_deleted] : {std::pair{"7", true}, {"PO-1", false}}) {
    Stage stage(kLookup);
    place_after_lookup(stage, {.query = "company=B"}, id);
    stage.cancel();
    EXPECT_EQ(stage.answer("GET", 200, id) == "DELETE", is_deleted);
  }
  Stage lost(kLookup);
  make_failed(lost, {.query = "company=B"});
  EXPECT_EQ(keep_missing(lost), StuckReason::not_addressable);
}

TEST(Rejection, IsCheckedOnceWithoutHoldingItsConsumerUp) {
  for (const auto& [status, outcome] : {std::pair{404, ""}, {200, "stuck"}}) {
    Stage stage(kLookup);
    make_pending_after_lookup(stage);
    EXPECT_EQ(stage.answer("POST", 422), "rejected, #1 gets 422, GET");
    EXPECT_EQ(stage.answer("GET", status), outcome);
    EXPECT_EQ(stage.pass(3 * kSettle), "");
  }
}

TEST(Refusal, ThatMayPassIsCheckedByTheNextAttempt) {
  for (const int status : {429, 401}) {
    Stage stage(kLookup);
    make_pending_after_lookup(stage);
    stage.answer("POST", status);
    stage.pass(1min);
    EXPECT_EQ(stage.place(), "GET");
    EXPECT_EQ(stage.answer("GET", 200), "stuck, #2 gets needs-attention");
  }
}

TEST(Refusal, IsNoLongerSuspectedOnceALookupHasShownTheReferenceFree) {
  Stage stage(kLookup);
  make_pending_after_lookup(stage);
  stage.answer("POST", 401);
  make_pending_after_lookup(stage, {.consumer = "globex"});
  EXPECT_EQ(stage.answer("POST", 409), "rejected, #2 gets 409");
}

TEST(Duplicate, IsNotReplayedWhereTheLookupCanBeAsked) {
  Stage stage(kLookup);
  make_pending_after_lookup(stage, {.key = "k"});
  stage.answer("POST", 409);
  make_pending_after_lookup(stage, {.key = "k"});
}

TEST(LateDelete, UnderTheFenceIsNoticedByASecondLook) {
  for (const auto& [status, id, outcome] :
       {std::tuple{200, "2002", ""}, {200, "3003", "stuck"}, {404, "", "stuck"}}) {
    Stage stage(kLookup);
    make_failed(stage);
    stage.lose("DELETE");
    stage.pass(1s);
    stage.answer("DELETE", 204);
    stage.answer("GET", 404);
    ASSERT_EQ(stage.pass(kSettle), "compensated");
    const Ask other{.consumer = "globex"};
    place_after_lookup(stage, other, "2002");
    stage.restart();
    EXPECT_EQ(stage.pass(2 * kSettle - 2ms), "");
    EXPECT_EQ(stage.pass(1ms), "GET");
    EXPECT_EQ(stage.answer("GET", status, id), outcome);
    EXPECT_EQ(stage.order(other).state, *outcome == 0 ? State::confirmed : State::stuck);
  }
}

TEST(LateDelete, OfAnIdThatIsGivenOutAgainIsNoticedToo) {
  for (const bool is_answered : {false, true}) {
    Stage stage(kById);
    place_after_lookup(stage);
    stage.cancel();
    stage.answer("GET", 200);
    is_answered ? stage.answer("DELETE", 204) : stage.lose("DELETE");
    stage.pass(1s);
    stage.answer("GET", 404);
    place_after_lookup(stage, {.reference = "PO-2"});
    EXPECT_EQ(stage.order({.reference = "PO-2"}).progress.second_look_at.has_value(), !is_answered);
  }
}

TEST(MisreadSuccess, IsNotPlacedAFourthTime) {
  Stage stage;
  const auto attempt = [&](const Response& answer) {
    stage.place();
    stage.say("POST", answer);
    stage.pass(kSettle);
    stage.answer("DELETE", 204);
    return stage.order().state;
  };
  for (const Response& answer : {kPage, kPage, Response{504}, kPage, kPage})
    EXPECT_EQ(attempt(answer), State::compensated);
  EXPECT_EQ(attempt(kPage), State::stuck);
  EXPECT_EQ(stage.order().stuck_reason, StuckReason::not_understood);
  EXPECT_EQ(stage.resolve(protocol::Resolve::Verdict::retry), "compensating, DELETE");
  stage.answer("DELETE", 204);
  EXPECT_EQ(attempt(kPage), State::compensated);
}

TEST(Key, ThatIsFirstSeenOnAReplayIsBound) {
  Stage stage;
  make_confirmed(stage);
  EXPECT_EQ(stage.place({.key = "k"}), "#2 gets 201 replayed");
  EXPECT_EQ(stage.place({.reference = "PO-2", .key = "k"}), "#3 gets key-reused");
}

}  // namespace
}  // namespace order_proxy::test
