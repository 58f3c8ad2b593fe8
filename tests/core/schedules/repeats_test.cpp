// What a repeat gets in each state, and what is no repeat.
#include "stage.hpp"

namespace order_proxy::test {
namespace {

TEST(Repeat, JoinsAQueuedOrder) {
  Stage stage;
  EXPECT_EQ(stage.place({.async = true}), "queued, #1 gets 202 queued");
  EXPECT_EQ(stage.place(), "");
  EXPECT_EQ(stage.pass(1s), "pending, POST");
  EXPECT_EQ(stage.answer("POST", 201), "confirmed, #2 gets 201 replayed");
}

TEST(Repeat, JoinsAPendingOrder) {
  Stage stage;
  EXPECT_EQ(stage.place(), "pending, POST");
  EXPECT_EQ(stage.place(), "");
  EXPECT_EQ(stage.answer("POST", 201), "confirmed, #1 gets 201, #2 gets 201 replayed");
}

TEST(Repeat, JoinsAnOrderInDoubtForItsWholeDeadline) {
  Stage stage;
  stage.place();
  stage.pass(kDeadline);
  EXPECT_EQ(stage.place(), "");
  EXPECT_EQ(stage.pass(kDeadline - 1ms), "");
  EXPECT_EQ(stage.pass(1ms), "#2 gets deadline-exceeded");
  EXPECT_EQ(stage.retry_after(), 1s);
}

TEST(Repeat, WaitsHalfItsDeadlineIfTheConnectionIsLost) {
  Stage stage;
  stage.place();
  stage.lose("POST");
  EXPECT_EQ(stage.place(), "");
  EXPECT_EQ(stage.pass(kDeadline / 2), "#2 gets order-busy");
  EXPECT_EQ(stage.retry_after(), kSettle - kDeadline / 2);
}

TEST(Repeat, ConfirmsAnUnclaimedOrder) {
  Stage stage;
  stage.place();
  stage.pass(kDeadline);
  EXPECT_EQ(stage.answer("POST", 201), "unclaimed");
  EXPECT_EQ(stage.pass(kDeadline - 1ms), "");
  EXPECT_EQ(stage.place(), "confirmed, #2 gets 201 replayed");
  EXPECT_EQ(stage.pass(kSettle), "");
}

TEST(Repeat, WaitsForCompensationAndThenStartsAnAttempt) {
  Stage stage;
  make_blind_delete(stage);
  EXPECT_EQ(stage.place(), "");
  EXPECT_EQ(stage.answer("DELETE", 204), "compensated, pending, POST");
  EXPECT_EQ(stage.answer("POST", 201), "confirmed, #2 gets 201");
  EXPECT_EQ(stage.order().attempts, 2);
}

TEST(Repeat, OfAStuckOrderNeedsAttention) {
  Stage stage;
  make_blind_delete(stage);
  EXPECT_EQ(stage.answer("DELETE", 405), "stuck");
  EXPECT_EQ(stage.place(), "#2 gets needs-attention");
}

TEST(Repeat, OfAConfirmedOrderIsReplayedWithoutItsCookie) {
  Stage stage;
  make_confirmed(stage);
  EXPECT_EQ(std::get<Forwarded>(stage.last_reply()).response->headers.size(), 1);
  stage.restart();
  EXPECT_EQ(stage.place({.key = "any"}), "#2 gets 201 replayed");
  EXPECT_EQ(*std::get<Forwarded>(stage.last_reply()).response,
            (Response{201, {}, R"({"id":"1001","orderRef":"PO-1"})"}));
}

TEST(Repeat, OfARejectedOrderIsReplayedOnlyUnderTheSameKey) {
  Stage stage;
  stage.place({.key = "k1"});
  EXPECT_EQ(stage.answer("POST", 422), "rejected, #1 gets 422");
  EXPECT_EQ(stage.place({.key = "k1"}), "#2 gets 422 replayed");
  EXPECT_EQ(stage.place({.key = "k2"}), "pending, POST");
  stage.answer("POST", 422);
  EXPECT_EQ(stage.place(), "pending, POST");
  stage.answer("POST", 422);
  EXPECT_EQ(stage.place(), "pending, POST");
}

TEST(Repeat, OfARejectionThatMayPassIsANewAttempt) {
  for (const int status : {401, 403, 404, 405, 407, 425, 429}) {
    Stage stage;
    stage.place({.key = "k1"});
    stage.answer("POST", status);
    stage.pass(1s);
    EXPECT_EQ(stage.place({.key = "k1"}), "pending, POST") << status;
  }
}

TEST(Repeat, OfAnOrderThatWasNotSentIsANewAttempt) {
  Stage stage;
  stage.place();
  EXPECT_EQ(stage.refuse_connection("POST"), "not_sent, #1 gets not-sent");
  EXPECT_EQ(stage.place(), "pending, POST");
}

TEST(Repeat, ThatJoinedHearsTheOutcomeBeforeACorrectionStarts) {
  Stage stage;
  stage.place();
  EXPECT_EQ(stage.place({.payload = "three boxes"}), "");
  EXPECT_EQ(stage.place(), "");
  EXPECT_EQ(stage.answer("POST", 422), "rejected, #1 gets 422, #3 gets 422 replayed, pending, POST");
  EXPECT_EQ(*stage.last_call().body, "three boxes");
}

TEST(NoRepeat, WaitsForTheFence) {
  for (const Ask& other : {Ask{.consumer = "globex"}, Ask{.reference = " po-1 "}}) {
    Stage stage;
    stage.place();
    EXPECT_EQ(stage.place(other), "");
    EXPECT_EQ(stage.answer("POST", 201), "confirmed, #1 gets 201, pending, POST");
  }
}

TEST(HangUp, LeavesTheOrderUnclaimedAndThenPurged) {
  Stage stage;
  stage.place();
  EXPECT_EQ(stage.hang_up(1), "");
  EXPECT_EQ(stage.answer("POST", 201), "unclaimed, #1 gets deadline-exceeded");
  EXPECT_EQ(stage.pass(kDeadline), "compensating, DELETE");
}

TEST(HangUp, OfARepeatThatJoinedClaimsNothing) {
  Stage stage;
  stage.place();
  stage.pass(kDeadline);
  stage.place();
  stage.hang_up(2);
  EXPECT_EQ(stage.answer("POST", 201), "unclaimed, #2 gets deadline-exceeded");
}

TEST(HangUp, OfARepeatThatHalfClosesAtOnceStillClaimsOnArrival) {
  Stage stage;
  EXPECT_EQ(stage.place({.half_closes = true}), "pending, POST");
  EXPECT_EQ(stage.answer("POST", 201), "unclaimed, #1 gets deadline-exceeded");
  EXPECT_EQ(stage.place({.half_closes = true}), "confirmed, #2 gets 201 replayed");
}

TEST(HangUp, EndsAWaitForTheFence) {
  Stage stage;
  make_blind_delete(stage);
  stage.place();
  EXPECT_EQ(stage.hang_up(2), "#2 gets order-busy");
  EXPECT_EQ(stage.answer("DELETE", 204), "compensated");
}

}  // namespace
}  // namespace order_proxy::test
