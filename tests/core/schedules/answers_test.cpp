// The table of answers, as far as the protocol decides them.
#include "stage.hpp"

namespace order_proxy::test {
namespace {

TEST(Answer, IsTheLegacysIfItComesInTime) {
  for (const int status : {200, 201, 202}) {
    Stage stage;
    stage.place();
    stage.pass(kDeadline - 1ms);
    EXPECT_EQ(stage.answer("POST", status), "confirmed, #1 gets " + std::to_string(status));
  }
}

TEST(Answer, Is504WithTheOrderInDoubtAtTheDeadline) {
  Stage stage;
  stage.place();
  EXPECT_EQ(stage.pass(kDeadline), "#1 gets deadline-exceeded, in_doubt");
  EXPECT_EQ(std::get<Problem>(stage.last_reply()).state, State::in_doubt);
}

TEST(Answer, Is502AndAnImmediateDeleteWhereTheLegacyHasFinished) {
  for (const int status : {500, 302, 307}) {
    Stage stage;
    stage.place();
    EXPECT_EQ(stage.answer("POST", status), "compensating, #1 gets legacy-failed, DELETE") << status;
  }
}

TEST(Answer, Is502AndAWaitWhereTheLegacyMayWorkOn) {
  for (const int status : {501, 502, 503, 504, 524}) {
    Stage stage;
    stage.place();
    stage.pass(10s);
    EXPECT_EQ(stage.answer("POST", status), "in_doubt, #1 gets legacy-failed") << status;
    EXPECT_EQ(stage.retry_after(), kSettle - 10s);
  }
}

TEST(Answer, IsNotSentAfterHalfADeadlineWithoutASlot) {
  Stage stage({}, 1);
  stage.place();
  EXPECT_EQ(stage.place({.reference = "PO-2"}), "");
  EXPECT_EQ(stage.pass(kDeadline / 2), "#2 gets not-sent");
  EXPECT_EQ(stage.answer("POST", 201), "confirmed, #1 gets 201");
}

TEST(Answer, IsKeyReusedForAnotherPayloadOrReference) {
  Stage stage;
  stage.place({.key = "k1"});
  EXPECT_EQ(stage.place({.payload = "three boxes", .key = "k1"}), "#2 gets key-reused");
  EXPECT_EQ(stage.place({.reference = "PO-2", .key = "k1"}), "#3 gets key-reused");
  EXPECT_EQ(stage.place({.consumer = "globex", .reference = "PO-2", .key = "k1"}), "pending, POST");
}

TEST(Answer, IsKeyReusedForTheLoserOfARaceAcrossFences) {
  Stage stage;
  stage.stall();
  stage.place({.key = "k1"});
  stage.place({.reference = "PO-2", .key = "k1"});
  EXPECT_EQ(stage.resume(), "pending, POST, #2 gets key-reused");
}

TEST(Answer, IsReferenceInUseForAnotherPayloadAndBindsNoKey) {
  Stage stage;
  make_confirmed(stage);
  EXPECT_EQ(stage.place({.payload = "three boxes", .key = "k2"}), "#2 gets reference-in-use");
  EXPECT_EQ(stage.place({.reference = "PO-2", .key = "k2"}), "pending, POST");
}

TEST(Answer, NamesNoStateOfAnotherConsumersOrder) {
  Stage stage;
  stage.place();
  stage.place({.consumer = "globex"});
  EXPECT_EQ(stage.pass(kDeadline / 2), "#2 gets order-busy");
  EXPECT_EQ(std::get<Problem>(stage.last_reply()).state, std::nullopt);
  EXPECT_EQ(stage.status({.consumer = "globex"}), "#3 gets not-found");
}

TEST(Status, HidesTheIdOfAnOrderThatMayYetBePurged) {
  Stage stage;
  stage.place();
  stage.pass(kDeadline);
  stage.answer("POST", 201);
  EXPECT_EQ(stage.status(), "#2 gets 200 unclaimed");
  EXPECT_EQ(std::get<Standing>(stage.last_reply()).legacy_id, "");
  EXPECT_EQ(std::get<Standing>(stage.last_reply()).answer, nullptr);
}

TEST(Status, WaitsAsAskedButNotPastTheDeadline) {
  Stage stage;
  stage.place({.async = true});
  stage.pass(1s);
  EXPECT_EQ(stage.status({.wait = 3s}), "");
  EXPECT_EQ(stage.status({.wait = 1h}), "");
  EXPECT_EQ(stage.pass(3s), "#2 gets 200 pending");
  EXPECT_EQ(stage.pass(kDeadline - 3s), "in_doubt, #3 gets 200 in_doubt");
  EXPECT_EQ(stage.status({.wait = 1h}), "");
  EXPECT_EQ(stage.answer("POST", 201), "confirmed, #4 gets 200 confirmed");
}

TEST(Drain, HearsOpenCallsOutAndStartsNone) {
  Stage stage;
  make_confirmed(stage, {.reference = "PO-0"});
  stage.place();
  EXPECT_EQ(stage.drain(), "");
  EXPECT_EQ(stage.place({.reference = "PO-2"}), "#3 gets not-sent");
  EXPECT_EQ(stage.place({.reference = "PO-0"}), "#4 gets 201 replayed");
  EXPECT_EQ(stage.pass(kDeadline), "#2 gets deadline-exceeded, in_doubt");
  EXPECT_EQ(stage.answer("POST", 201), "unclaimed, drained");
}

}  // namespace
}  // namespace order_proxy::test
