// --atomic-create and --no-delete.
#include "stage.hpp"

namespace order_proxy::test {
namespace {

const Policy kAtomic{.has_lookup = true, .atomic_create = true};
const Policy kNoDelete{.has_lookup = true, .atomic_create = true, .no_delete = true};

// The first POST is lost and stays open, and its consumer has been told to repeat.
void make_lost(Stage& stage) {
  make_pending_after_lookup(stage);
  ASSERT_EQ(stage.lose("POST"), "in_doubt, GET");
  ASSERT_EQ(stage.answer("GET", 404), "#1 gets legacy-failed");
}

TEST(Recovery, GivesTheRecordToAConsumerThatStillWaits) {
  for (const int status : {500, 504}) {
    Stage stage(kAtomic);
    make_pending_after_lookup(stage);
    EXPECT_EQ(stage.answer("POST", status), "in_doubt, GET");
    EXPECT_EQ(stage.answer("GET", 200, "77"), "confirmed, #1 gets 200");
    const Response& answer = *std::get<Forwarded>(stage.last_reply()).response;
    EXPECT_EQ(answer.body, R"({"id":"77","orderRef":"PO-1"})");
    EXPECT_EQ(*find_header(answer.headers, "Order-Recovered"), "true");
    EXPECT_EQ(stage.order().legacy_id, "77");
  }
}

TEST(Recovery, NeedsASightingAndALookupBeforeThePost) {
  Stage nameless(kAtomic);
  make_pending_after_lookup(nameless);
  nameless.lose("POST");
  EXPECT_EQ(nameless.say("GET", json(R"({"id":7})")), "");

  Stage unchecked;
  unchecked.place();
  EXPECT_EQ(unchecked.restart(kAtomic), "in_doubt");
}

TEST(Recovery, LeavesAnOrderUnclaimedAndClaimableUntilEveryPostHasClosed) {
  for (const bool is_claimed : {true, false}) {
    Stage stage(kAtomic);
    make_lost(stage);
    EXPECT_EQ(stage.pass(1s), "GET");
    EXPECT_EQ(stage.answer("GET", 200), "unclaimed");
    EXPECT_EQ(stage.place({.payload = "three boxes"}), "");
    EXPECT_EQ(stage.pass(kSettle - 2s), "#2 gets order-busy");
    EXPECT_EQ(is_claimed ? stage.place() : stage.pass(1s),
              is_claimed ? "confirmed, #3 gets 200 replayed" : "compensating, GET");
  }
}

TEST(Recovery, SendsTheSamePostAgainOnlyAfterAbsentAndUnderTheSameKey) {
  Stage stage(kAtomic);
  make_pending_after_lookup(stage);
  const auto key = stage.last_call().attempt_key;
  stage.lose("POST");
  stage.answer("GET", 404);
  EXPECT_EQ(stage.place(), "GET");
  EXPECT_EQ(stage.answer("GET", 503), "");
  EXPECT_EQ(stage.pass(1s), "GET");
  EXPECT_EQ(stage.answer("GET", 404), "pending, POST");
  EXPECT_EQ(stage.last_call().attempt_key, key);
  EXPECT_EQ(stage.answer("POST", 201), "confirmed, #2 gets 201");
  EXPECT_EQ(stage.order().attempts, 1);
}

TEST(Recovery, BindsTheKeyOfTheRepeatThatSendsAgain) {
  Stage stage(kAtomic);
  make_lost(stage);
  stage.place({.key = "k2"});
  EXPECT_EQ(stage.answer("GET", 404), "pending, POST");
  EXPECT_EQ(stage.place({.reference = "PO-2", .key = "k2"}), "#3 gets key-reused");
}

TEST(Recovery, KeepsAtMostFivePostsOpen) {
  Stage stage(kAtomic);
  make_lost(stage);
  for (int posts = 2; posts <= 5; ++posts) {
    make_pending_after_lookup(stage);
    stage.lose("POST");
    stage.answer("GET", 404);
  }
  stage.place();
  EXPECT_EQ(stage.answer("GET", 404), "");
}

TEST(Recovery, TakesAnyRefusalForAFailureOnceItHasSentTwice) {
  for (const int status : {0, 400, 401, 404, 409, 429}) {
    Stage stage(kAtomic);
    make_lost(stage);
    make_pending_after_lookup(stage);
    const std::string outcome = status == 0 ? stage.refuse_connection("POST") : stage.answer("POST", status);
    EXPECT_TRUE(outcome.starts_with("in_doubt")) << status << ": " << outcome;
    stage.pass(1s);
    EXPECT_EQ(stage.answer("GET", 200), "confirmed, #2 gets 200");
  }
}

TEST(Recovery, EndsTheAttemptWithoutADeleteOnAbsentAfterAllHaveClosed) {
  Stage stage(kAtomic);
  make_pending_after_lookup(stage);
  stage.answer("POST", 500);
  EXPECT_EQ(stage.answer("GET", 404), "compensated, #1 gets legacy-failed");
  EXPECT_EQ(stage.pass(2 * kSettle), "GET");
}

TEST(Recovery, BelievesNoLookupDuringWhichAPostClosed) {
  Stage stage(kAtomic);
  make_pending_after_lookup(stage);
  stage.pass(kSettle - 1s);
  stage.lose("POST");
  while (!stage.answer("GET", 503).starts_with("(no")) {
  }
  EXPECT_EQ(stage.place(), "GET");
  EXPECT_EQ(stage.pass(1s), "GET");
  EXPECT_EQ(stage.answer("GET", 404), "");
  EXPECT_EQ(stage.answer("GET", 200), "unclaimed, confirmed, #2 gets 200 replayed");
}

TEST(Recovery, BelievesNoLookupDuringWhichAPostWasSent) {
  Stage stage(kAtomic, 1);
  make_lost(stage);
  make_pending_after_lookup(stage, {.reference = "takes the only slot"});
  EXPECT_EQ(stage.place(), "GET");
  EXPECT_EQ(stage.answer("GET", 404), "");
  EXPECT_EQ(stage.pass(1s), "GET");
  EXPECT_EQ(stage.answer("POST", 201), "pending, POST, confirmed, #2 gets 201");
  EXPECT_EQ(stage.lose("POST"), "in_doubt, GET");
  EXPECT_EQ(stage.answer("GET", 404), "") << "this one began before the second POST";
  EXPECT_EQ(stage.answer("GET", 404), "#3 gets legacy-failed");
}

TEST(Recovery, LetsNoDeleteOvertakeAPostThatASuccessLeftOpen) {
  Stage stage(kAtomic);
  make_lost(stage);
  make_pending_after_lookup(stage);
  stage.answer("POST", 201);
  EXPECT_EQ(stage.cancel(), "compensating, #3 gets 202 compensating");
  EXPECT_EQ(stage.pass(kSettle - 1ms), "");
  EXPECT_EQ(stage.pass(1ms), "GET");
  EXPECT_EQ(stage.answer("GET", 200), "DELETE");
}

TEST(Recovery, LooksForAPostThatHangsAndSendsItAgainAfterASecondDeadline) {
  Stage stage(kAtomic);
  make_pending_after_lookup(stage);
  EXPECT_EQ(stage.pass(kDeadline), "#1 gets deadline-exceeded, in_doubt, GET");
  stage.answer("GET", 404);
  stage.pass(kDeadline - 1s);
  stage.place();
  EXPECT_EQ(stage.answer("GET", 404), "");
  EXPECT_TRUE(stage.pass(1s).ends_with("pending, POST"));
}

TEST(Recovery, BacksOffFurtherWhenNobodyWaits) {
  Stage stage(kAtomic);
  make_lost(stage);
  int looks = 0;
  for (Duration time{}; time < kSettle - 1s; time += 100ms) {
    if (stage.pass(100ms) != "GET") continue;
    ++looks;
    stage.refuse_connection("GET");
  }
  EXPECT_GE(looks, 8);
  EXPECT_LE(looks, 20);
}

TEST(Recovery, WorksForTheQueueAndAcrossACrash) {
  Stage stage(kAtomic);
  stage.place({.async = true});
  stage.pass(1s);
  stage.answer("GET", 404);
  EXPECT_EQ(stage.restart(), "in_doubt, GET");
  EXPECT_EQ(stage.answer("GET", 404), "pending, POST");
  EXPECT_EQ(stage.answer("POST", 409), "in_doubt, GET");
  EXPECT_EQ(stage.answer("GET", 404), "");
  EXPECT_TRUE(stage.pass(1s).ends_with("pending, POST")) << "a third POST waits for its backoff";
  EXPECT_EQ(stage.answer("POST", 201), "confirmed");
}

TEST(Recovery, OnAReplicaTakesUpACallThatItsSenderMayStillHear) {
  Policy policy = kAtomic;
  policy.replicated = true;
  Stage stage(policy);
  make_pending_after_lookup(stage);
  stage.restart();
  EXPECT_EQ(stage.pass(kDeadline), "in_doubt, GET");
}

TEST(NoDelete, ConfirmsWhateverIsCreatedHoweverLate) {
  Stage stage(kNoDelete);
  make_lost(stage);
  stage.pass(1s);
  EXPECT_EQ(stage.answer("GET", 200), "confirmed");
}

TEST(NoDelete, ConfirmsAnOrderThatOnlyALaterLookShows) {
  Stage stage(kNoDelete);
  make_pending_after_lookup(stage);
  stage.answer("POST", 500);
  stage.say("GET", json(R"({"id":7,"orderRef":"other"})"));
  EXPECT_EQ(stage.answer("GET", 200), "confirmed");
}

TEST(NoDelete, CancelsOnlyAQueuedOrderThatWasNeverSent) {
  Stage stage(kNoDelete);
  stage.place({.async = true});
  EXPECT_EQ(stage.cancel(), "not_sent, #2 gets 204");
  make_pending_after_lookup(stage);
  EXPECT_EQ(stage.cancel(), "#4 gets method-not-allowed");
  stage.answer("POST", 201);
  EXPECT_EQ(stage.cancel(), "#5 gets method-not-allowed");
}

}  // namespace
}  // namespace order_proxy::test
