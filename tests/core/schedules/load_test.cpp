// Sparing the legacy: slow lookups, "later", the breaker and a pause.
#include "stage.hpp"

namespace order_proxy::test {
namespace {

TEST(SlowLookup, IsHeardOutAndKeepsItsSlot) {
  Stage stage(kLookup, 1);
  stage.place();
  EXPECT_EQ(stage.pass(kDeadline), "#1 gets not-sent");
  EXPECT_EQ(stage.place({.reference = "PO-2"}), "");
  EXPECT_EQ(stage.answer("GET", 404), "GET");
}

TEST(SlowLookup, ServesTheRepeatOfTheRequestThatBeganIt) {
  Stage stage(kLookup);
  stage.place();
  stage.pass(3 * kDeadline);
  EXPECT_EQ(stage.answer("GET", 404), "");
  EXPECT_EQ(stage.place(), "pending, POST");
}

TEST(SlowLookup, ServesNoOtherCredentialAndNotForLong) {
  for (const bool is_late : {false, true}) {
    Stage stage(kLookup);
    stage.place();
    stage.pass(kDeadline);
    stage.answer("GET", 404);
    if (is_late) {
      stage.pass(kDeadline);
      EXPECT_EQ(stage.runners(), 0);
    }
    EXPECT_EQ(stage.place({.credential = is_late ? "token" : "another"}), "GET");
  }
}

TEST(SlowLookup, OfAQueuedOrderHasNoDeadline) {
  Stage stage(kLookup);
  stage.place({.async = true});
  EXPECT_EQ(stage.pass(4 * kDeadline), "GET");
  EXPECT_EQ(stage.pass(4 * kDeadline), "GET") << "in case the first was lost";
  EXPECT_EQ(stage.answer("GET", 404), "pending, POST");
}

TEST(SlowLookup, InACompensationIsJoinedByAnotherAndTheFirstResultCounts) {
  Stage stage({.has_lookup = true, .deletes_by_id = true});
  make_pending_after_lookup(stage);
  stage.answer("POST", 500);
  EXPECT_EQ(stage.pass(3 * kDeadline - 1s), "GET");
  EXPECT_EQ(stage.answer("GET", 200), "DELETE");
}

TEST(SlowLookup, ThatFoundAnOrderServesNoRepeatOnceThatIsCancelled) {
  Stage stage(kLookup);
  make_pending_after_lookup(stage);
  stage.answer("POST", 201);
  stage.place({.consumer = "globex"});
  stage.pass(kDeadline);
  stage.answer("GET", 200);
  stage.cancel();
  stage.answer("GET", 200);
  stage.answer("DELETE", 204);
  stage.answer("GET", 404);
  EXPECT_EQ(stage.place({.consumer = "globex"}), "GET");
}

TEST(HungCalls, LetOthersStartBesideThemAfterTwoDeadlines) {
  Stage stage;
  for (int n = 0; n < 32; ++n) stage.place({.reference = std::to_string(n), .async = true});
  stage.pass(2 * kDeadline - 1s);
  EXPECT_EQ(stage.order({.reference = "31"}).state, State::queued);
  stage.pass(3s);
  int sent = 0;
  for (int n = 0; n < 32; ++n) sent += stage.order({.reference = std::to_string(n)}).attempts;
  EXPECT_GT(sent, 15);
}

TEST(Later, HoldsAllOfThatConsumersCallsAndNoOthers) {
  Stage stage;
  stage.place();
  EXPECT_EQ(stage.answer("POST", 429, "", 1min), "rejected, #1 gets 429");
  EXPECT_EQ(stage.place({.reference = "PO-2"}), "#2 gets not-sent");
  EXPECT_EQ(stage.retry_after(), 1min);
  EXPECT_EQ(stage.place({.consumer = "globex", .reference = "PO-3"}), "pending, POST");
  stage.answer("POST", 201);
  stage.pass(55s);
  EXPECT_EQ(stage.place({.reference = "PO-2"}), "");
  EXPECT_EQ(stage.pass(5s), "pending, POST");
}

TEST(Breaker, IsClosedByAProbeThatEndsAtTheLookup) {
  Stage stage(kLookup);
  for (int n = 0; n < 20; ++n) {
    stage.place();
    stage.refuse_connection("GET");
  }
  EXPECT_EQ(stage.place(), "#21 gets not-sent");
  stage.pass(5s);
  stage.place();
  EXPECT_EQ(stage.answer("GET", 200), "#22 gets reference-in-use");
  EXPECT_EQ(stage.place({.consumer = "globex", .reference = "PO-2"}), "GET");
  EXPECT_EQ(stage.place({.consumer = "globex", .reference = "PO-3"}), "GET");
}

TEST(Pause, StopsNewCallsAndNothingElse) {
  Stage stage;
  make_confirmed(stage);
  stage.pause();
  EXPECT_EQ(stage.restart(), "");
  EXPECT_EQ(stage.place(), "#2 gets 201 replayed");
  EXPECT_EQ(stage.place({.reference = "PO-2"}), "#3 gets not-sent");
  EXPECT_EQ(stage.place({.reference = "PO-3", .async = true}), "queued, #4 gets 202 queued");
  EXPECT_EQ(stage.cancel(), "compensating, #5 gets 202 compensating");
  EXPECT_EQ(stage.pass(1h), "");
  EXPECT_EQ(stage.pause(false), "DELETE, pending, POST");
}

TEST(Pause, UsesUpNoWindowOfDoubt) {
  Stage stage;
  make_delete_of_late_order(stage);
  stage.pause();
  stage.answer("DELETE", 404);
  EXPECT_EQ(stage.pass(2 * kSettle), "");
  EXPECT_EQ(stage.pause(false), "DELETE");
  EXPECT_EQ(stage.answer("DELETE", 404), "");
}

}  // namespace
}  // namespace order_proxy::test
