// Rule 1, and the deadline, when the ledger is slow, fails, or cannot say.
#include "stage.hpp"

namespace order_proxy::test {
namespace {

TEST(Rule1, NothingIsSentOrToldBeforeItIsDurable) {
  Stage stage;
  stage.stall();
  EXPECT_EQ(stage.place(), "");
  EXPECT_EQ(stage.resume(), "pending, POST");
  stage.stall();
  EXPECT_EQ(stage.answer("POST", 201), "");
  EXPECT_EQ(stage.resume(), "confirmed, #1 gets 201");
}

TEST(Rule1, APostWhoseIntentOutwaitedTheDeadlineIsNotSent) {
  Stage stage;
  stage.stall();
  stage.place();
  EXPECT_EQ(stage.pass(kDeadline), "#1 gets not-sent");
  EXPECT_EQ(stage.resume(), "pending, not_sent");
}

TEST(Rule1, NorIsSuchADelete) {
  Stage stage;
  make_blind_delete(stage);
  stage.answer("DELETE", 500);
  stage.stall();
  stage.pass(kDeadline + 1s);
  EXPECT_EQ(stage.resume(), "");
  EXPECT_EQ(stage.pass(1s), "DELETE");
}

TEST(Rule1, AFailingLedgerSendsNothing) {
  Stage stage;
  stage.commits_end(Outcome::failed, false);
  EXPECT_EQ(stage.place(), "#1 gets not-sent");
  stage.commits_end(Outcome::ok, true);
  EXPECT_EQ(stage.pass(kSettle), "");
  EXPECT_EQ(stage.place(), "pending, POST");
}

TEST(Rule1, AnIntentThatLandsAfterItsConsumerWasTurnedAwayIsNotSent) {
  Stage stage;
  stage.commits_end(Outcome::failed, true);
  EXPECT_EQ(stage.place(), "#1 gets not-sent");
  stage.commits_end(Outcome::ok, true);
  EXPECT_EQ(stage.pass(1s), "pending, not_sent");
}

TEST(Rule1, AnAcceptanceThatLandsAfterItsConsumerWasTurnedAwayIsWithdrawn) {
  Stage stage;
  stage.stall();
  stage.place({.async = true});
  EXPECT_EQ(stage.pass(kDeadline + 1s), "#1 gets outcome-unknown");
  EXPECT_EQ(stage.resume(), "queued, not_sent");
  EXPECT_EQ(stage.pass(kSettle), "");
}

TEST(Rule1, SoIsOneThatTookOverAnOpenOrder) {
  Stage stage;
  stage.place();
  stage.pass(kDeadline);
  stage.stall();
  stage.place({.async = true});
  stage.pass(1s);
  EXPECT_EQ(stage.answer("POST", 201), "");
  EXPECT_EQ(stage.pass(kDeadline), "#2 gets outcome-unknown");
  EXPECT_EQ(stage.resume(), "unclaimed");
  EXPECT_EQ(stage.pass(kDeadline), "compensating, DELETE");
}

TEST(Rule1, ButNotIfAnotherReplicaMayHaveToldARepeatOfIt) {
  Stage stage({.replicated = true});
  stage.stall();
  stage.place({.async = true});
  EXPECT_EQ(stage.pass(kDeadline + 1s), "#1 gets outcome-unknown");
  EXPECT_EQ(stage.resume(), "queued");
  EXPECT_EQ(stage.pass(1s), "pending, POST");
}

TEST(Rule1, NorIfARepeatWasAcceptedWithIt) {
  Stage stage;
  make_confirmed(stage, {.consumer = "globex"});
  stage.stall();
  stage.cancel({.consumer = "globex"});
  stage.place({.async = true});
  stage.pass(10s);
  stage.place({.async = true});
  stage.resume();
  stage.stall();
  stage.answer("DELETE", 204);
  EXPECT_EQ(stage.pass(kDeadline - 9s), "#2 gets 202 compensating, #3 gets outcome-unknown");
  EXPECT_EQ(stage.resume(), "compensated, queued, #4 gets 202 queued");
  EXPECT_EQ(stage.pass(1s), "pending, POST");
}

TEST(Rule1, ACommitOfUnknownOutcomeIsReadBackAndActedOnOnce) {
  Stage stage;
  stage.commits_end(Outcome::unknown, true);
  EXPECT_EQ(stage.place(), "pending, POST");
  EXPECT_EQ(stage.answer("POST", 201), "confirmed, #1 gets 201");
}

TEST(Rule3, TheLoserOfACompareAndSwapSendsNothingAndStartsOver) {
  Stage stage({.has_lookup = true});
  stage.amend(protocol::Import{{"po-1"}});
  stage.place();
  stage.stall();
  EXPECT_EQ(stage.answer("GET", 404), "");
  stage.amend(protocol::Import{{"PO-1"}});
  EXPECT_EQ(stage.resume(), "GET");
}

TEST(Deadline, SaysOfACancellationThatItMayHaveBeenRecorded) {
  Stage stage;
  make_confirmed(stage);
  stage.stall();
  stage.cancel();
  EXPECT_EQ(stage.pass(kDeadline), "#2 gets outcome-unknown");
}

TEST(Deadline, BlamesTheLedgerAndNotTheLookupIfThatHasBeenAnswered) {
  Stage stage({.has_lookup = true});
  stage.place();
  stage.stall();
  stage.answer("GET", 404);
  EXPECT_EQ(stage.pass(kDeadline), "#1 gets not-sent");
  EXPECT_TRUE(std::get<Problem>(stage.last_reply()).detail.starts_with("the ledger is not available"));
}

TEST(Deadline, GivesAnOutcomeOneMoreSecond) {
  Stage stage;
  stage.place();
  stage.stall();
  stage.answer("POST", 201);
  EXPECT_EQ(stage.pass(kDeadline + 999ms), "");
  EXPECT_EQ(stage.resume(), "confirmed, #1 gets 201");
}

TEST(Deadline, WaitsNoLongerForTheLedger) {
  Stage stage;
  stage.place();
  stage.stall();
  stage.answer("POST", 201);
  EXPECT_EQ(stage.pass(kDeadline + 1s), "#1 gets deadline-exceeded");
  EXPECT_EQ(stage.resume(), "confirmed");
}

TEST(Outage, ForgetsNoAnswerOfTheLegacy) {
  Stage stage;
  stage.place();
  stage.pass(kDeadline);
  stage.commits_end(Outcome::failed, false);
  EXPECT_EQ(stage.answer("POST", 201), "");
  EXPECT_EQ(stage.pass(2 * kSettle), "");
  stage.commits_end(Outcome::ok, true);
  EXPECT_EQ(stage.pass(1s), "unclaimed");
  EXPECT_EQ(stage.place(), "confirmed, #2 gets 201 replayed");
}

TEST(Outage, KeepsNothingOfRefusedRequestsAndAllOfOpenCalls) {
  Stage stage;
  stage.place();
  stage.loads_fail(true);
  EXPECT_EQ(stage.place({.reference = "PO-2"}), "#2 gets not-sent");
  EXPECT_EQ(stage.status(), "#3 gets not-sent");
  EXPECT_EQ(stage.answer("POST", 201), "");
  stage.pass(1s);
  EXPECT_EQ(stage.runners(), 1);
  stage.loads_fail(false);
  EXPECT_EQ(stage.pass(1s), "confirmed, #1 gets 201");
}

TEST(Outage, KeepsNoLookupOfARefusedRequest) {
  Stage stage(kLookup);
  stage.commits_end(Outcome::failed, false);
  EXPECT_EQ(stage.place(), "GET");
  EXPECT_EQ(stage.answer("GET", 404), "#1 gets not-sent");
  stage.pass(1s);
  EXPECT_EQ(stage.runners(), 0);
}

TEST(Outage, LeavesReplaysWorking) {
  Stage stage;
  make_confirmed(stage);
  stage.commits_end(Outcome::failed, false);
  EXPECT_EQ(stage.place(), "#2 gets 201 replayed");
}

}  // namespace
}  // namespace order_proxy::test
