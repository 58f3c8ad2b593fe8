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

}  // namespace
}  // namespace order_proxy::test
