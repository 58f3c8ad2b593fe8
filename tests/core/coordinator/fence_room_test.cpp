#include "core/coordinator/fence_room.hpp"

#include <gtest/gtest.h>

namespace order_proxy {
namespace {

constexpr std::size_t kAccountSize = 1U << 20U;

Fence fence_with_body() {
  Fence fence;
  fence.orders.emplace_back().body = std::make_shared<std::string>(kAccountSize / 2, 'x');
  return fence;
}

class FullAccount : public testing::Test, Clock {
 protected:
  MemoryAccount account{*this, kAccountSize};
  MemoryAccount::Claim others = account.charge(MemoryAccount::Use::order, kAccountSize);
  FenceRoom room{account, [] {}};

 private:
  [[nodiscard]] Instant now() const override { return {}; }
  [[nodiscard]] WallTime wall() const override { return {}; }
  Alarm set(Instant when, std::function<void()> /*ring*/) override { return {when, 0}; }
  void cancel(Alarm /*alarm*/) override {}
};

TEST_F(FullAccount, MakesANewBodyWait) {
  EXPECT_FALSE(room.admits_bodies(fence_with_body(), {}, false));
  EXPECT_TRUE(room.is_waiting());
}

TEST_F(FullAccount, HoldsUpNoFenceThatHasItsBodyOrIsAmidACall) {
  EXPECT_TRUE(room.admits_bodies(fence_with_body(), fence_with_body(), false));
  EXPECT_TRUE(room.admits_bodies(fence_with_body(), {}, true));
  EXPECT_FALSE(room.is_waiting());
}

TEST(OverdueReply, NeverSaysThatAPlacedOrderWithAnUnreadAnswerWasNotSent) {
  Order order;
  order.state = State::confirmed;
  order.answer = Response::stand_in(2 * kLargestKeptAnswer);
  for (const Reply& overdue : {Reply{Standing{.answer = order.answer}}, Reply{Problem{Code::not_sent}}}) {
    const auto told = std::get<Problem>(without_stand_in(overdue, &order));
    EXPECT_EQ(told.code, Code::outcome_unknown);
    EXPECT_EQ(told.state, State::confirmed);
  }
  EXPECT_EQ(std::get<Problem>(without_stand_in(Problem{Code::not_sent}, nullptr)).code, Code::not_sent);
}

}  // namespace
}  // namespace order_proxy
