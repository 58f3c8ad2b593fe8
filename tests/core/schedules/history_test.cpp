// Rule 7: the ledger may have lost its latest history.
#include "stage.hpp"

namespace order_proxy::test {
namespace {

TEST(Rule7, AnInheritedOrderThatWouldNeedADeleteIsStuck) {
  Stage blind;
  blind.place();
  blind.lose_history();
  EXPECT_EQ(blind.pass(kSettle), "compensating, stuck");
  EXPECT_EQ(blind.order().stuck_reason, StuckReason::restored);
  EXPECT_EQ(blind.resolve(protocol::Resolve::Verdict::retry), "compensating, DELETE");

  Stage looking(kLookup);
  make_pending_after_lookup(looking);
  looking.lose_history();
  EXPECT_EQ(looking.pass(kSettle), "compensating, GET");
  EXPECT_EQ(looking.answer("GET", 200), "stuck");
}

TEST(Rule7, OneThatTheLookupShowsAbsentSettles) {
  Stage stage(kLookup);
  make_pending_after_lookup(stage);
  stage.lose_history();
  stage.pass(kSettle);
  EXPECT_EQ(stage.answer("GET", 404), "compensated");
}

// In the missing history it may have been purged, and another consumer's order placed.
TEST(Rule7, AnInheritedOrderDoesNotTakeWhatTheLookupFindsForItsOwn) {
  for (const int status : {504, 202}) {
    Stage stage({.has_lookup = true, .atomic_create = true});
    make_pending_after_lookup(stage);
    stage.answer("POST", status);
    stage.lose_history();
    stage.place();
    stage.answer("GET", 200);
    stage.pass(kSettle + 1s);
    while (stage.answer("GET", 200) != "(no GET is open)") {
    }
    EXPECT_EQ(stage.order().stuck_reason, StuckReason::restored) << status;
  }
}

void make_inherited_unclaimed(Stage& stage) {
  stage.pass(kDeadline);
  ASSERT_EQ(stage.answer("POST", 201), "unclaimed");
  stage.lose_history();
}

TEST(Rule7, AnUnclaimedOrderIsClaimedOnlyAfterASighting) {
  Stage stage(kLookup);
  make_pending_after_lookup(stage);
  make_inherited_unclaimed(stage);
  EXPECT_EQ(stage.place(), "");
  EXPECT_EQ(stage.answer("GET", 200), "confirmed, #2 gets 201 replayed");

  Stage without_lookup;
  without_lookup.place();
  make_inherited_unclaimed(without_lookup);
  EXPECT_EQ(without_lookup.place(), "#2 gets needs-attention");
}

TEST(Rule7, OneThatIsGoneHoldsItsFenceUntilAForgottenDeleteMustHaveLanded) {
  Stage stage(kLookup);
  make_pending_after_lookup(stage);
  make_inherited_unclaimed(stage);
  EXPECT_EQ(stage.answer("GET", 404), "compensating, GET");
  EXPECT_EQ(stage.answer("GET", 404), "");
  EXPECT_EQ(stage.pass(kSettle), "compensated");
}

TEST(Rule7, QueuedOrdersGoOnAndConfirmedOnesCanBeCancelled) {
  Stage stage;
  make_confirmed(stage, {.reference = "PO-2"});
  stage.place({.async = true});
  EXPECT_EQ(stage.lose_history(), "pending, POST");
  EXPECT_EQ(stage.answer("POST", 500), "compensating, DELETE");
  EXPECT_EQ(stage.cancel({.reference = "PO-2"}), "compensating, DELETE");
}

void make_unclaimed(Stage& stage) {
  make_pending_after_lookup(stage);
  stage.pass(kDeadline);
  ASSERT_EQ(stage.answer("POST", 201), "unclaimed");
}

TEST(UnknownHistory, HoldsADeleteThatNoRepeatFreesButACancellationDoes) {
  Stage stage;
  stage.place();
  stage.doubt_history();
  EXPECT_EQ(stage.pass(kSettle), "compensating, stuck");
  EXPECT_EQ(stage.order().stuck_reason, StuckReason::restored);
  EXPECT_EQ(stage.place(), "#2 gets needs-attention");
  EXPECT_EQ(stage.cancel(), "compensating, DELETE");
  EXPECT_EQ(stage.answer("DELETE", 204), "") << "a DELETE that the ledger has forgotten may still land";
  EXPECT_TRUE(stage.pass(kSettle).ends_with("compensated"));
}

TEST(UnknownHistory, TakesNoCancellationFromBeforeTheGap) {
  Stage stage;
  stage.place();
  stage.cancel();
  stage.doubt_history();
  EXPECT_EQ(stage.pass(kSettle), "compensating, stuck");
  EXPECT_EQ(stage.cancel(), "compensating, DELETE");
}

TEST(BrokenHistory, IsNotOverruledByACancellation) {
  Stage stage;
  stage.place();
  stage.lose_history();
  stage.pass(kSettle);
  EXPECT_EQ(stage.cancel(), "#2 gets needs-attention");
}

TEST(UnknownHistory, LetsARemovalGoOnOnceASightingShowsItsKnownId) {
  for (const auto& [known, shown, outcome] :
       {std::tuple{"7", "7", "DELETE"}, {"7", "8", "stuck"}, {"PO-1", "PO-1", "stuck"}}) {
    Stage stage(kLookup);
    make_pending_after_lookup(stage);
    stage.answer("POST", 201, known);
    stage.cancel();
    EXPECT_EQ(stage.doubt_history(), "GET");
    EXPECT_EQ(stage.answer("GET", 200, shown), outcome);
  }
}

TEST(UnknownHistory, DeletesNoOrderWhoseRemovalBeganAfterTheGap) {
  Stage stage(kLookup);
  make_unclaimed(stage);
  EXPECT_EQ(stage.doubt_history(), "GET");
  stage.answer("GET", 200);
  EXPECT_EQ(stage.pass(kDeadline), "compensating, GET");
  EXPECT_EQ(stage.answer("GET", 200), "stuck");
}

TEST(UnknownHistory, StopsNoRecoveryOrClaimThatASightingBearsOut) {
  Stage stage({.has_lookup = true, .atomic_create = true});
  make_pending_after_lookup(stage);
  EXPECT_EQ(stage.doubt_history(), "in_doubt, GET");
  EXPECT_EQ(stage.answer("GET", 200), "unclaimed");
  EXPECT_EQ(stage.place(), "confirmed, #2 gets 200 replayed");
}

TEST(UnknownHistory, SendsNoPostAgainWhileAForgottenDeleteMayLand) {
  Stage stage({.has_lookup = true, .atomic_create = true});
  make_pending_after_lookup(stage);
  stage.doubt_history();
  stage.place();
  EXPECT_EQ(stage.answer("GET", 404), "");
}

TEST(UnknownHistory, GivesOtherReplicasTimeToShowThatItIsWhole) {
  Stage stage({.replicated = true});
  make_blind_delete(stage);
  stage.answer("DELETE", 429);
  stage.doubt_history();
  EXPECT_EQ(stage.pass(29s), "");
  EXPECT_EQ(stage.pass(1s), "stuck");
}

}  // namespace
}  // namespace order_proxy::test
