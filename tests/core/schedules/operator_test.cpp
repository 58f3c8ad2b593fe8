// Verdicts, imports, restores and retention.
#include "stage.hpp"

namespace order_proxy::test {
namespace {

using Verdict = protocol::Resolve::Verdict;

void make_stuck(Stage& stage) {
  make_blind_delete(stage);
  ASSERT_EQ(stage.answer("DELETE", 405), "stuck");
}

TEST(Resolve, RetryApprovesAHeldDelete) {
  Stage stage({.hold_blind_deletes = true});
  stage.place();
  stage.answer("POST", 500);
  EXPECT_EQ(stage.order().stuck_reason, StuckReason::held);
  EXPECT_EQ(stage.resolve(Verdict::retry), "compensating, DELETE");
}

TEST(Resolve, RetryNeverDeletesUnderAnotherKnownOrder) {
  Stage stage;
  make_stuck(stage);
  stage.amend(protocol::Import{{"PO-1"}});
  EXPECT_TRUE(stage.resolve(Verdict::retry).starts_with("refused: another order exists"));
}

TEST(Resolve, GoneFreesTheReference) {
  Stage stage;
  make_stuck(stage);
  EXPECT_EQ(stage.resolve(Verdict::gone), "compensating, compensated");
  EXPECT_EQ(stage.place(), "pending, POST");
}

TEST(Resolve, ExistsGivesARepeatTheId) {
  Stage stage;
  make_stuck(stage);
  EXPECT_EQ(stage.resolve(Verdict::exists, "77"), "compensating, confirmed");
  EXPECT_EQ(stage.place(), "#2 gets 200 confirmed");
  EXPECT_EQ(std::get<Standing>(stage.last_reply()).legacy_id, "77");
  EXPECT_EQ(stage.place({.payload = "three boxes"}), "#3 gets reference-in-use");
}

TEST(Resolve, CannotBreakTheFenceWhileADeleteIsOpen) {
  Stage stage;
  make_blind_delete(stage);
  stage.lose("DELETE");
  stage.pass(1s);
  EXPECT_EQ(stage.answer("DELETE", 405), "stuck");
  EXPECT_EQ(stage.resolve(Verdict::gone), "compensating");
  EXPECT_EQ(stage.pass(kSettle - 4s), "");
  EXPECT_EQ(stage.pass(1s), "compensated");
}

TEST(Resolve, ExistsIsRefusedWhileADeleteMayStillLand) {
  Stage stage;
  make_blind_delete(stage);
  stage.lose("DELETE");
  stage.pass(1s);
  EXPECT_EQ(stage.answer("DELETE", 405), "stuck");
  EXPECT_TRUE(stage.resolve(Verdict::exists, "77").starts_with("refused: a DELETE may still take effect"));
  stage.pass(kSettle);
  EXPECT_EQ(stage.resolve(Verdict::exists, "77"), "compensating, confirmed");
}

TEST(Resolve, GoneIsRefusedWhileAPostMayStillLand) {
  Stage stage;
  make_stuck(stage);
  stage.amend(protocol::Restore{});
  EXPECT_TRUE(stage.resolve(Verdict::gone).starts_with("refused: a POST may still take effect"));
  stage.pass(kSettle);
  EXPECT_EQ(stage.resolve(Verdict::gone), "compensating, compensated");
}

TEST(Resolve, TakesAConfirmedOrderOnlyAsGone) {
  Stage stage;
  make_confirmed(stage);
  EXPECT_TRUE(stage.resolve(Verdict::retry).starts_with("refused: the order is confirmed"));
  EXPECT_TRUE(stage.resolve(Verdict::exists, "7").starts_with("refused: the order is confirmed"));
  EXPECT_EQ(stage.resolve(Verdict::gone), "compensating, compensated");
  EXPECT_TRUE(stage.resolve(Verdict::gone).starts_with("refused: the order is compensated"));
}

TEST(Resolve, IsRefusedIfItsCheckHasFailed) {
  Stage stage;
  make_confirmed(stage);
  const protocol::Resolve gone{.order = stage.order().id,
                               .verdict = protocol::Resolve::Verdict::gone,
                               .reason = "staff removed it",
                               .lookup = CallResult{.cause = "calls are paused"}};
  EXPECT_EQ(stage.amend(gone),
            "refused: the verdict could not be checked: calls are paused; if you are sure, give the verdict "
            "with --unchecked");
}

TEST(Resolve, CorrectsAnEarlierVerdictButNoOutcomeOfTheProxysOwn) {
  using enum protocol::Resolve::Verdict;
  Stage stage;
  make_confirmed(stage);
  EXPECT_EQ(stage.resolve(gone), "compensating, compensated");
  EXPECT_EQ(stage.resolve(exists, "1010"), "compensating, confirmed");
  EXPECT_EQ(stage.resolve(exists, "1001"), "compensating, confirmed");
  EXPECT_EQ(stage.place(), "#2 gets 200 confirmed");
  EXPECT_EQ(stage.order().legacy_id, "1001");

  stage.cancel();
  stage.answer("DELETE", 204);
  EXPECT_TRUE(stage.resolve(exists, "1001").starts_with("refused: the order is compensated"));
}

protocol::Resolve checked(Stage& stage, protocol::Resolve::Verdict verdict, const std::string& found_id) {
  return {.order = stage.order().id,
          .verdict = verdict,
          .legacy_id = found_id,
          .reason = "looked at the legacy",
          .lookup = CallResult{.meaning = Meaning::found, .records = {{found_id}}},
          .settle = kSettle};
}

TEST(Resolve, CorrectsNoVerdictOnceAnotherPayloadHasTakenTheOrder) {
  using enum protocol::Resolve::Verdict;
  Stage stage(kLookup);
  make_pending_after_lookup(stage);
  stage.answer("POST", 201);
  stage.resolve(gone);
  stage.place({.payload = "three boxes", .async = true});
  stage.pass(1s);
  ASSERT_EQ(stage.answer("GET", 200), "rejected");
  EXPECT_TRUE(stage.resolve(exists, "1001").starts_with("refused: the order is rejected"));
}

TEST(Resolve, GoneIsRefusedForARecordThatIsNotKnownToBeAnothers) {
  for (const auto& [imported_id, is_refused] : {std::pair{"", true}, {"7", false}}) {
    Stage stage;
    stage.amend(protocol::Import{{"PO-1"}, imported_id});
    stage.place();
    stage.answer("POST", 500);
    EXPECT_EQ(stage.amend(checked(stage, protocol::Resolve::Verdict::gone, "7")).starts_with("refused"),
              is_refused);
  }
}

TEST(Resolve, ExistsAfterAnUnansweredDeleteGetsOneSecondLook) {
  Stage stage(kLookup);
  make_failed(stage);
  stage.lose("DELETE");
  stage.pass(1s);
  stage.answer("DELETE", 422);
  stage.pass(kSettle);
  EXPECT_EQ(stage.amend(checked(stage, protocol::Resolve::Verdict::exists, "7")), "compensating, confirmed");
  EXPECT_EQ(stage.pass(2 * kSettle), "GET");
  EXPECT_EQ(stage.answer("GET", 404), "stuck");
  stage.amend(checked(stage, protocol::Resolve::Verdict::exists, "7"));
  EXPECT_EQ(stage.pass(3 * kSettle), "");
}

TEST(Import, OfAKnownOrderChangesNothing) {
  Stage stage;
  make_confirmed(stage);
  EXPECT_EQ(stage.amend(protocol::Import{{"PO-1"}, "1001"}), "");
  EXPECT_EQ(stage.amend(protocol::Import{{"PO-1"}, "2002"}), "confirmed");
  EXPECT_EQ(stage.amend(protocol::Import{{"PO-1"}, "2002"}), "");
}

TEST(Import, OfALateOrderOfOursLeavesItToBePurged) {
  Stage stage;
  stage.place();
  stage.pass(kDeadline);
  stage.answer("POST", 201, "1001");
  EXPECT_EQ(stage.amend(protocol::Import{{"PO-1"}, "1001"}), "");
  EXPECT_EQ(stage.pass(kDeadline), "compensating, DELETE");
}

TEST(Restore, SticksUnsettledOrdersAndAllowsForCallsItHasForgotten) {
  Stage stage;
  stage.place({.async = true});
  stage.drain();
  EXPECT_EQ(stage.amend(protocol::Restore{}), "stuck");
  stage.restart();
  EXPECT_EQ(stage.resolve(Verdict::retry), "compensating");
  EXPECT_EQ(stage.pass(kSettle - 3s), "");
  EXPECT_EQ(stage.pass(1s), "DELETE");
}

TEST(Restore, HoldsABlindDeleteUnlessALookupCameBeforeItsPost) {
  for (const bool looked_up : {false, true}) {
    Stage stage({.has_lookup = looked_up});
    stage.await_import();
    stage.place();
    if (looked_up) stage.answer("GET", 404);
    stage.answer("POST", 504);
    stage.restart(Policy{.has_lookup = !looked_up});
    EXPECT_EQ(stage.pass(kSettle), looked_up ? "compensating, DELETE" : "compensating, stuck");
  }
}

TEST(Restore, AnOrderThatTheDumpLacksIsNoLongerReplayed) {
  Stage stage;
  make_confirmed(stage);
  EXPECT_EQ(stage.amend(protocol::Missing{stage.order().id}), "stuck");
  EXPECT_EQ(stage.place(), "#2 gets needs-attention");
  EXPECT_TRUE(stage.resolve(Verdict::retry).starts_with("refused: there is nothing to retry"));
  EXPECT_EQ(stage.resolve(Verdict::gone), "compensating, compensated");
}

TEST(Retention, LeavesATombstoneOfAConfirmedOrder) {
  Stage stage;
  make_confirmed(stage, {.key = "k1"});
  stage.amend(protocol::Expire{stage.wall()});
  EXPECT_EQ(stage.place(), "#2 gets 201 replayed");
  stage.amend(protocol::Expire{stage.wall() + 1ms});
  EXPECT_EQ(stage.place(), "#3 gets reference-in-use");
  EXPECT_EQ(std::get<Problem>(stage.last_reply()).legacy_id, "1001");
  EXPECT_EQ(stage.place({.reference = "PO-2", .key = "k1"}), "pending, POST");
}

TEST(Retention, RemovesOtherSettledOrdersAndNoUnsettledOne) {
  Stage stage;
  stage.place({.consumer = "globex"});
  stage.answer("POST", 422);
  make_stuck(stage);
  stage.amend(protocol::Expire{stage.wall() + 1h});
  EXPECT_EQ(stage.status({.consumer = "globex"}), "#3 gets not-found");
  EXPECT_EQ(stage.status(), "#4 gets 200 stuck");
}

}  // namespace
}  // namespace order_proxy::test
