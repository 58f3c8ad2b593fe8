// The four schedules on which "POST, and DELETE on any failure" loses an order or leaves a ghost.
#include "stage.hpp"

namespace order_proxy::test {
namespace {

TEST(ObviousProxy, ItsDeleteOvertakesTheSlowPost) {
  Stage stage;
  EXPECT_EQ(stage.place(), "pending, POST");
  EXPECT_EQ(stage.answer("POST", 504), "in_doubt, #1 gets legacy-failed");
  EXPECT_EQ(stage.pass(kSettle - 1ms), "");
  EXPECT_EQ(stage.pass(1ms), "compensating, DELETE");
  EXPECT_EQ(stage.answer("DELETE", 204), "compensated");
}

TEST(ObviousProxy, ItsSlowDeleteLandsOnTheRetry) {
  Stage stage;
  make_blind_delete(stage);
  EXPECT_EQ(stage.lose("DELETE"), "");
  EXPECT_EQ(stage.pass(1s), "DELETE");
  EXPECT_EQ(stage.answer("DELETE", 204), "");
  EXPECT_EQ(stage.place(), "");
  EXPECT_EQ(stage.pass(kSettle - 2s), "#2 gets order-busy");
  EXPECT_EQ(stage.place(), "");
  EXPECT_EQ(stage.pass(1s), "compensated, pending, POST");
}

TEST(ObviousProxy, ItsDeleteDestroysTheOrderThatASlowDuplicateRanInto) {
  Stage stage;
  EXPECT_EQ(stage.place(), "pending, POST");
  EXPECT_EQ(stage.pass(kDeadline), "#1 gets deadline-exceeded, in_doubt");
  EXPECT_EQ(stage.answer("POST", 409), "rejected");
  EXPECT_EQ(stage.pass(2 * kSettle), "");
}

TEST(ObviousProxy, ItDiesBetweenThePostAndTheDelete) {
  Stage stage;
  EXPECT_EQ(stage.place(), "pending, POST");
  EXPECT_EQ(stage.pass(10s), "");
  EXPECT_EQ(stage.restart(), "in_doubt");
  EXPECT_EQ(stage.pass(kSettle - 1ms), "");
  EXPECT_EQ(stage.pass(1ms), "compensating, DELETE");
}

}  // namespace
}  // namespace order_proxy::test
