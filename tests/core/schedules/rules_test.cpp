// Rules 2 to 6 of docs/rules.md, clause by clause. Rule 1 is in ledger_faults_test.cpp.
#include "stage.hpp"

namespace order_proxy::test {
namespace {

// Answers every DELETE with `status` for this long, and returns the gaps between them.
std::vector<Duration> keep_answering(Stage& stage, int status, Duration time) {
  std::vector<Duration> gaps{{}};
  for (stage.answer("DELETE", status); time > Duration::zero(); time -= 50ms) {
    gaps.back() += 50ms;
    if (stage.pass(50ms) != "DELETE") continue;
    stage.answer("DELETE", status);
    gaps.emplace_back();
  }
  gaps.pop_back();
  return gaps;
}

TEST(Rule2, AWaitingRepeatClaimsALateOrderEvenWithoutAClaimWindow) {
  Stage stage({.claim_window = 0s});
  stage.place();
  stage.pass(kDeadline);
  stage.place();
  EXPECT_EQ(stage.answer("POST", 201), "unclaimed, confirmed, #2 gets 201 replayed");
}

TEST(Rule2, TheClaimWindowMayBeNoneOrEndless) {
  for (const auto& [window, outcome] :
       {std::pair{Duration{}, "unclaimed, compensating, DELETE"}, {kForever, "unclaimed, confirmed"}}) {
    Stage stage({.claim_window = window});
    stage.place();
    stage.pass(kDeadline);
    EXPECT_EQ(stage.answer("POST", 201), outcome);
  }
}

TEST(Rule2, ANewProcessWaitsAWholeClaimWindow) {
  Stage stage;
  stage.place();
  stage.pass(kDeadline);
  stage.answer("POST", 201);
  stage.pass(kDeadline - 1s);
  stage.restart();
  EXPECT_EQ(stage.pass(kDeadline - 1ms), "");
  EXPECT_EQ(stage.pass(1ms), "compensating, DELETE");
}

TEST(Rule3, AStuckOrderHoldsTheFenceButReplaysPassIt) {
  Stage stage;
  make_confirmed(stage, {.consumer = "globex"});
  stage.place();
  EXPECT_EQ(stage.answer("POST", 500), "compensating, stuck, #2 gets legacy-failed");
  EXPECT_EQ(stage.place({.consumer = "initech"}), "#3 gets needs-attention");
  EXPECT_EQ(stage.place({.consumer = "globex"}), "#4 gets 201 replayed");
}

TEST(Rule3, ADeleteThatACrashLeftOpenHoldsTheFenceForAWindow) {
  Stage stage;
  make_blind_delete(stage);
  EXPECT_EQ(stage.restart(), "DELETE");
  EXPECT_EQ(stage.answer("DELETE", 204), "");
  EXPECT_EQ(stage.pass(kSettle - 1ms), "");
  EXPECT_EQ(stage.pass(1ms), "compensated");
}

TEST(Rule3, ADeleteThatWasOnlyAcceptedHoldsTheFenceForAWindow) {
  Stage stage;
  make_blind_delete(stage);
  stage.answer("DELETE", 202);
  EXPECT_EQ(stage.pass(1s), "DELETE");
  EXPECT_EQ(stage.answer("DELETE", 404), "");
  EXPECT_EQ(stage.pass(kSettle - 1s), "compensated");
}

TEST(Rule3, NoSmallerSettleShortensAnOpenWindow) {
  Stage stage;
  stage.place();
  stage.reload({.settle = 30s});
  stage.lose("POST");
  EXPECT_EQ(stage.pass(kSettle - 1s), "");
  stage.restart();
  EXPECT_EQ(stage.pass(kSettle - 1ms), "");
  EXPECT_EQ(stage.pass(1ms), "compensating, DELETE");
}

TEST(Rule3, ConsumerScopeGivesEachItsOwnFence) {
  Stage stage({.scope = Scope::consumer});
  EXPECT_EQ(stage.place({.consumer = "globex"}), "pending, POST");
  EXPECT_EQ(stage.place(), "pending, POST");
  stage.answer("POST", 201);
  EXPECT_EQ(stage.answer("POST", 500), "compensating, #2 gets legacy-failed, DELETE");
}

TEST(Rule3, AChangeOfScopeTakesNoProtectionAway) {
  for (const auto& [before, after] :
       {std::pair{Scope::global, Scope::consumer}, {Scope::consumer, Scope::global}}) {
    Stage stage({.scope = before});
    stage.place({.consumer = "globex"});
    stage.restart(Policy{.scope = after});
    EXPECT_EQ(stage.place(), "");
  }
}

TEST(Rule4, ABlindDeleteIsWithheldUnderAnyKnownOrder) {
  const std::vector<std::function<void(Stage&)>> ways_to_exist = {
      [](Stage& stage) { make_confirmed(stage, {.consumer = "globex"}); },
      [](Stage& stage) { make_confirmed(stage, {.reference = "po-1"}); },
      [](Stage& stage) { stage.amend(protocol::Import{{"PO-1"}}); },
      [](Stage& stage) {
        make_confirmed(stage, {.consumer = "globex"});
        stage.amend(protocol::Expire{stage.wall() + 1s});
      },
  };
  for (const auto& make_exist : ways_to_exist) {
    Stage stage;
    make_exist(stage);
    stage.place();
    EXPECT_EQ(stage.answer("POST", 500).find("DELETE"), std::string::npos);
    EXPECT_EQ(stage.order().stuck_reason, StuckReason::other_order);
  }
}

TEST(Rule4, AnImportCountsForEveryConsumerEvenWhileThePostIsOpen) {
  Stage stage({.scope = Scope::consumer});
  stage.place();
  stage.lose("POST");
  stage.amend(protocol::Import{{"po-1"}});
  EXPECT_EQ(stage.pass(kSettle), "compensating, stuck");
}

TEST(Rule4, AnOrderThatWeSawCreatedIsDeletedAllTheSame) {
  Stage stage({.hold_blind_deletes = true});
  make_confirmed(stage, {.consumer = "globex"});
  make_delete_of_late_order(stage);
}

TEST(Rule4, NotIfIts2xxNamedTheIdOfAConfirmedOrder) {
  Stage stage;
  make_confirmed(stage, {.consumer = "acme with an old token"});
  stage.place();
  stage.pass(kDeadline);
  EXPECT_EQ(stage.answer("POST", 200, "1001"), "unclaimed");
  EXPECT_EQ(stage.pass(kDeadline), "compensating, stuck");
}

TEST(Rule4, TheLookupComesFirstAndHoldsTheFence) {
  Stage stage(kLookup);
  EXPECT_EQ(stage.place(), "GET");
  EXPECT_EQ(stage.place({.consumer = "globex"}), "");
  EXPECT_EQ(stage.answer("GET", 500), "#1 gets not-sent, GET");
  EXPECT_EQ(stage.answer("GET", 200), "#2 gets reference-in-use");
}

TEST(Rule4, ALookupIsVoidOnceSomebodyElseWritesTheFence) {
  Stage stage(kLookup);
  stage.place();
  stage.amend(protocol::Import{{"PO-1"}});
  EXPECT_EQ(stage.answer("GET", 404), "GET");
}

TEST(Rule4, ALookupThatFindsAnOrderIsCheckedAgainstTheLedgerBeforeItIsFinal) {
  Stage stage({.has_lookup = true});
  EXPECT_EQ(stage.place(), "GET");
  // To this process, any other writer is a replica that may have sent the very order that was found.
  stage.amend(protocol::Import{{"PO-1"}});
  EXPECT_EQ(stage.answer("GET", 200), "GET");
  EXPECT_EQ(stage.answer("GET", 200), "#1 gets reference-in-use");
}

TEST(Rule4, NoAnswerIsReplayedToAnotherConsumerWhateverTheLookupShows) {
  Stage stage(kLookup);
  make_pending_after_lookup(stage);
  stage.answer("POST", 201, "1001");
  stage.place({.consumer = "globex"});
  EXPECT_EQ(stage.answer("GET", 200, "1001"), "#2 gets reference-in-use");
}

TEST(Rule4, NoDeleteGoesToOtherUrlsThanThePostWentTo) {
  Stage stage({.route = "old"});
  stage.place();
  stage.restart(Policy{.route = "new"});
  EXPECT_EQ(stage.pass(kSettle), "compensating, stuck");
  EXPECT_EQ(stage.order().stuck_reason, StuckReason::route_changed);
}

TEST(Rule5, A404CompletesABlindDelete) {
  Stage stage;
  make_blind_delete(stage);
  EXPECT_EQ(stage.answer("DELETE", 404), "compensated");
}

TEST(Rule5, A404CompletesADeleteAfterOneThatMayHaveWorked) {
  Stage stage;
  make_delete_of_late_order(stage);
  stage.answer("DELETE", 500);
  EXPECT_EQ(stage.pass(1s), "DELETE");
  EXPECT_EQ(stage.answer("DELETE", 404), "compensated");
}

TEST(Rule5, A404ForAnOrderThatWeSawCreatedIsDoubtedForOneWindow) {
  Stage stage;
  make_delete_of_late_order(stage);
  keep_answering(stage, 404, kSettle - 1s);
  EXPECT_EQ(stage.order().state, State::compensating);
  keep_answering(stage, 404, kSettle / 5 + 1s);
  EXPECT_EQ(stage.order().stuck_reason, StuckReason::not_found);
}

TEST(Rule5, TheLookupHasTheLastWord) {
  Stage stage(kLookup);
  make_failed(stage);
  EXPECT_EQ(stage.answer("DELETE", 404), "GET");
  EXPECT_EQ(stage.answer("GET", 503), "");
  EXPECT_EQ(stage.pass(1s), "GET");
  EXPECT_EQ(stage.answer("GET", 200), "");
  EXPECT_EQ(stage.pass(1s), "GET");
  EXPECT_EQ(stage.answer("GET", 200), "DELETE");
  EXPECT_EQ(stage.answer("DELETE", 204), "GET");
  EXPECT_EQ(stage.answer("GET", 404), "compensated");
}

TEST(Rule5, RetriesBackOffFrom250msToAFifthOfTheWindow) {
  for (const int status : {202, 408, 429, 500, 503}) {
    Stage stage;
    make_blind_delete(stage);
    const std::vector<Duration> gaps = keep_answering(stage, status, 2 * kSettle);
    EXPECT_EQ(stage.order().state, State::compensating);
    EXPECT_LE(gaps.front(), 500ms);
    EXPECT_GE(std::ranges::min(gaps), 250ms);
    EXPECT_GE(gaps.back(), kSettle / 10);
    EXPECT_LE(std::ranges::max(gaps), kSettle / 5);
  }
}

TEST(Rule5, ARedirectOrAnother4xxIsStuck) {
  for (const int status : {301, 400, 401, 405, 409}) {
    Stage stage;
    make_blind_delete(stage);
    EXPECT_EQ(stage.answer("DELETE", status), "stuck") << status;
  }
}

TEST(Rule5, ADeleteByIdGetsItFromTheLookupOrIsStuck) {
  for (const auto& [status, id, outcome] : {std::tuple{200, "77", "DELETE"},
                                            {404, "", "compensated"},
                                            {200, "..", "stuck"},
                                            {200, "", "stuck"}}) {
    Stage stage({.has_lookup = true, .deletes_by_id = true});
    make_failed(stage);
    EXPECT_EQ(stage.answer("GET", status, id), outcome);
    if (stage.last_call().verb == Verb::remove) {
      EXPECT_EQ(stage.last_call().legacy_id, "77");
    }
  }

  Stage without_lookup({.deletes_by_id = true});
  without_lookup.place();
  without_lookup.answer("POST", 500);
  EXPECT_EQ(without_lookup.order().stuck_reason, StuckReason::no_id);
}

TEST(Rule5, ARefusedCredentialIsReplacedByTheServicesAndThenByARepeats) {
  Stage stage({.has_service_credential = true});
  make_blind_delete(stage);
  stage.place({.credential = "too early"});
  stage.hang_up(2);
  EXPECT_EQ(stage.answer("DELETE", 401), "DELETE as service");
  EXPECT_EQ(stage.answer("DELETE", 404), "stuck");
  EXPECT_EQ(stage.place(), "#3 gets needs-attention");
  EXPECT_EQ(stage.place({.payload = "no repeat", .credential = "fresh"}), "#4 gets needs-attention");
  EXPECT_EQ(stage.place({.credential = "fresh"}), "compensating, DELETE");
  EXPECT_EQ(stage.last_call().envelope->client_keys.at(0).value, "fresh");
  EXPECT_EQ(stage.answer("DELETE", 204), "compensated, pending, POST");
}

TEST(Rule5, TheServicesAbsentDoesNotBearOutADeletionThatWasNeverVerified) {
  Stage stage({.has_lookup = true, .has_service_credential = true});
  make_failed(stage);
  stage.answer("DELETE", 204);
  EXPECT_EQ(stage.answer("GET", 401), "DELETE as service");
  EXPECT_EQ(stage.answer("DELETE", 404), "GET as service");
  EXPECT_EQ(stage.answer("GET", 404), "stuck");
}

TEST(Rule6, A409AfterADeleteThatFoundNothingIsStuck) {
  for (const Ask& retry : {Ask{}, Ask{.consumer = "acme with a new token"}}) {
    Stage stage;
    make_blind_delete(stage);
    stage.answer("DELETE", 404);
    stage.place(retry);
    EXPECT_EQ(stage.answer("POST", 409), "stuck, #2 gets needs-attention");
    EXPECT_EQ(stage.order(retry).stuck_reason, StuckReason::straggler);
  }
}

TEST(Rule3, ReferencesThatDifferOnlyInAnAccentShareAFence) {
  Stage stage;
  stage.place();
  EXPECT_EQ(stage.place({.consumer = "globex", .reference = "PÖ-1"}), "");
  EXPECT_EQ(stage.pass(kDeadline / 2), "#2 gets order-busy");
}

TEST(Rule6, SoIsALookupHit) {
  Stage stage(kLookup);
  make_failed(stage);
  stage.answer("DELETE", 404);
  stage.answer("GET", 404);
  stage.place();
  EXPECT_EQ(stage.answer("GET", 200), "stuck, #2 gets needs-attention");
  EXPECT_EQ(stage.resolve(protocol::Resolve::Verdict::retry), "compensating, GET");
  EXPECT_EQ(stage.answer("GET", 200), "DELETE");
}

TEST(Rule6, NotIfTheDeleteFoundTheOrderOrAKnownOneExplainsIt) {
  Stage purged;
  make_blind_delete(purged);
  purged.answer("DELETE", 204);
  purged.place();
  EXPECT_EQ(purged.answer("POST", 409), "rejected, #2 gets 409");

  Stage explained;
  make_blind_delete(explained);
  explained.answer("DELETE", 404);
  make_confirmed(explained, {.consumer = "globex"});
  explained.place();
  EXPECT_EQ(explained.answer("POST", 409), "rejected, #3 gets 409");
}

}  // namespace
}  // namespace order_proxy::test
