// Orders that were accepted with 202.
#include "stage.hpp"

namespace order_proxy::test {
namespace {

const Ask kAsync{.async = true};

void make_pending(Stage& stage) {
  ASSERT_EQ(stage.place(kAsync), "queued, #1 gets 202 queued");
  ASSERT_EQ(stage.pass(1s), "pending, POST");
}

TEST(QueuedOrder, IsAcknowledgedOnlyOnceDurableAndSurvivesACrash) {
  Stage stage;
  stage.stall();
  EXPECT_EQ(stage.place(kAsync), "");
  EXPECT_EQ(stage.resume(), "queued, #1 gets 202 queued");
  EXPECT_EQ(stage.restart(), "pending, POST");
  EXPECT_EQ(*stage.last_call().body, "two boxes");
}

TEST(QueuedOrder, IsConfirmedByAny2xxHoweverLate) {
  Stage stage;
  make_pending(stage);
  EXPECT_EQ(stage.pass(kSettle - 2s), "in_doubt");
  EXPECT_EQ(stage.answer("POST", 201), "confirmed");
  EXPECT_EQ(stage.order().body, nullptr);
  EXPECT_EQ(stage.order().envelope, nullptr);
}

TEST(QueuedOrder, WithAWaitGetsTheOutcomeIfItComesInTime) {
  Stage stage;
  EXPECT_EQ(stage.place({.async = true, .wait = 2s}), "queued");
  EXPECT_EQ(stage.place({.async = true, .wait = 5s}), "");
  EXPECT_EQ(stage.pass(2s), "pending, POST, #1 gets 202 pending");
  EXPECT_EQ(stage.answer("POST", 201), "confirmed, #2 gets 201 replayed");
}

TEST(QueuedOrder, TakesOverASynchronousOrder) {
  Stage stage;
  make_blind_delete(stage);
  EXPECT_EQ(stage.place(kAsync), "#2 gets 202 compensating");
  stage.restart();
  EXPECT_EQ(stage.answer("DELETE", 204), "");
  EXPECT_EQ(stage.pass(kSettle + 4s), "queued, pending, POST");
}

TEST(QueuedOrder, GoesBackToTheQueueThroughNoSettledStateUntilItsAttemptsRunOut) {
  Stage stage({.max_attempts = 2});
  make_pending(stage);
  EXPECT_EQ(stage.answer("POST", 500), "compensating, DELETE");
  EXPECT_EQ(stage.answer("DELETE", 204), "queued");
  EXPECT_EQ(stage.pass(999ms), "");
  EXPECT_EQ(stage.pass(3s), "pending, POST");
  EXPECT_EQ(stage.answer("POST", 500), "compensating, DELETE");
  EXPECT_EQ(stage.answer("DELETE", 204), "compensated");
}

TEST(QueuedOrder, HonoursRetryAfter) {
  Stage stage;
  make_pending(stage);
  EXPECT_EQ(stage.answer("POST", 429, "", 90s), "queued");
  EXPECT_EQ(stage.pass(89s), "");
  EXPECT_EQ(stage.pass(2s), "pending, POST");
  EXPECT_EQ(stage.answer("POST", 422), "rejected");
}

TEST(QueuedOrder, SpendsNoAttemptOnAnOutageButRunsOutOfTime) {
  Stage stage({.max_attempts = 1, .give_up_after = 10min});
  make_pending(stage);
  for (int outage = 0; outage < 5; ++outage) {
    EXPECT_EQ(stage.refuse_connection("POST"), "queued");
    EXPECT_EQ(stage.pass(40s).substr(0, 13), "pending, POST");
  }
  stage.refuse_connection("POST");
  stage.drain();
  stage.pass(10min);
  EXPECT_EQ(stage.restart(), "not_sent");
}

TEST(QueuedOrder, IsRejectedIfTheLookupFindsTheReference) {
  Stage stage({.has_lookup = true});
  stage.place(kAsync);
  EXPECT_EQ(stage.pass(1s), "GET");
  EXPECT_EQ(stage.answer("GET", 503), "");
  EXPECT_EQ(stage.pass(3s), "GET");
  EXPECT_EQ(stage.answer("GET", 200), "rejected");
}

TEST(QueuedOrder, IsRejectedIfTheLookupRefusesItsCredentialSoThatAFreshOneCanTry) {
  Stage stage({.has_lookup = true});
  stage.place({.async = true});
  EXPECT_EQ(stage.pass(1s), "GET");
  EXPECT_EQ(stage.answer("GET", 401), "rejected");
  EXPECT_EQ(stage.place({.credential = "fresh token"}), "GET");
}

TEST(QueuedOrder, UsesNoAttemptWhenToldToComeLater) {
  Stage stage({.max_attempts = 1});
  make_pending(stage);
  EXPECT_EQ(stage.answer("POST", 429), "queued");
  EXPECT_EQ(stage.pass(4s), "pending, POST");
}

TEST(QueuedOrder, TriesARouteThatIsAwayWhileItsAttemptsLast) {
  Stage stage({.max_attempts = 2});
  make_pending(stage);
  EXPECT_EQ(stage.answer("POST", 404), "queued");
  EXPECT_EQ(stage.pass(4s), "pending, POST");
  EXPECT_EQ(stage.answer("POST", 405), "rejected");
}

TEST(QueuedOrder, UsesAnAttemptOnALookupThatIsForbidden) {
  Stage stage({.has_lookup = true, .max_attempts = 2});
  stage.place(kAsync);
  EXPECT_EQ(stage.pass(1s), "GET");
  EXPECT_EQ(stage.answer("GET", 403), "");
  EXPECT_EQ(stage.pass(4s), "GET");
  EXPECT_EQ(stage.answer("GET", 403), "not_sent");
}

TEST(QueuedOrder, IsRefusedPastTheConsumersBound) {
  Stage stage({.max_queued = 1});
  make_pending(stage);
  EXPECT_EQ(stage.place({.reference = "PO-2", .async = true}), "#2 gets queue-full");
  EXPECT_EQ(stage.place(kAsync), "#3 gets 202 pending");
  EXPECT_EQ(stage.place({.consumer = "globex", .reference = "PO-3", .async = true}),
            "queued, #4 gets 202 queued");
  stage.answer("POST", 201);
  EXPECT_EQ(stage.place({.reference = "PO-2", .async = true}), "queued, #5 gets 202 queued");
}

TEST(QueuedOrder, OfOneConsumerIsNotHeldUpByTheLargeOrdersOfAnother) {
  Stage stage;
  const std::string large(10U << 20U, 'x');
  for (int n = 0; n < 14; ++n) stage.place({.reference = std::to_string(n), .payload = large, .async = true});
  stage.pass(1s);
  stage.place({.consumer = "globex", .async = true});
  EXPECT_EQ(stage.pass(1s), "pending, POST");
  EXPECT_EQ(stage.last_call().reference.text, "PO-1");
}

}  // namespace
}  // namespace order_proxy::test
