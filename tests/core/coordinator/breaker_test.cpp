#include "core/coordinator/breaker.hpp"

#include <gtest/gtest.h>

#include <random>

namespace order_proxy {
namespace {

using namespace std::chrono_literals;

class BreakerTest : public testing::Test {
 protected:
  void call(const std::string& consumer, Health health, int times = 1) {
    for (int n = 0; n < times; ++n)
      breaker.end(breaker.begin({consumer}, now, true), {consumer}, health, now);
  }
  bool refuses(const std::string& consumer) { return breaker.refusal({consumer}, now).has_value(); }

  Observer silent;
  Breaker breaker{{.failures = 20, .cooldown = 5s, .deadline = 25s}, silent};
  Instant now;
};

TEST_F(BreakerTest, OpensForAllOnceTheLegacyIsUnreachableOftenEnough) {
  call("acme", Health::unreachable, 19);
  EXPECT_FALSE(refuses("acme"));
  call("acme", Health::unreachable);
  EXPECT_TRUE(refuses("globex"));
}

TEST_F(BreakerTest, LetsAProbeThroughAfterOneCooldownThoughBothCircuitsAreOpen) {
  call("acme", Health::unreachable, 20);
  EXPECT_TRUE(refuses("acme"));
  now += 5s;
  EXPECT_FALSE(refuses("acme"));
}

TEST_F(BreakerTest, OpensOnlyForTheConsumerWhoseOrdersFail) {
  call("globex", Health::bad);
  call("acme", Health::bad, 500);
  EXPECT_TRUE(refuses("acme"));
  EXPECT_FALSE(refuses("globex"));
}

TEST_F(BreakerTest, OpensForAllWhenManyConsumersFail) {
  for (int n = 0; n < 21; ++n) call(std::to_string(n), Health::bad);
  EXPECT_TRUE(refuses("acme"));
}

TEST_F(BreakerTest, CountsCallsThatHangPastTheDeadlineUnlessTheyMay) {
  for (int n = 0; n < 20; ++n) {
    breaker.begin({"acme"}, now, true);
    breaker.begin({"queued"}, now, false);
  }
  now += 24s;
  EXPECT_FALSE(refuses("acme"));
  now += 1s;
  EXPECT_TRUE(refuses("acme"));
  EXPECT_FALSE(refuses("queued"));
}

TEST_F(BreakerTest, StaysClosedWhenABurstsEverydayTimeOutsAllEndLast) {
  std::mt19937 random(1);
  std::vector<Breaker::TrialId> slow;
  for (int n = 0; n < 100'000; ++n) {
    const auto trial = breaker.begin({"acme"}, now, true);
    random() % 25 == 0 ? slow.push_back(trial) : breaker.end(trial, {"acme"}, Health::good, now);
  }
  now += 25s;
  for (const auto trial : slow) {
    breaker.end(trial, {"acme"}, Health::bad, now);
    ASSERT_FALSE(refuses("acme"));
  }
}

TEST_F(BreakerTest, LetsOneProbeThroughAtATimeUntilOneSucceeds) {
  call("acme", Health::bad, 20);
  EXPECT_EQ(breaker.refusal({"acme"}, now), 5s);
  now += 5s;
  EXPECT_FALSE(refuses("acme"));
  const auto probe = breaker.begin({"acme"}, now, true);
  EXPECT_EQ(breaker.refusal({"acme"}, now), 1s);
  breaker.end(probe, {"acme"}, Health::bad, now);
  EXPECT_EQ(breaker.refusal({"acme"}, now), 5s);
  now += 5s;
  call("acme", Health::good);
  EXPECT_FALSE(refuses("acme"));
  EXPECT_EQ(breaker.open_circuits(), 0);
}

TEST_F(BreakerTest, ForgetsAConsumerThatStaysAway) {
  call("old token", Health::bad, 20);
  EXPECT_TRUE(refuses("old token"));
  breaker.sweep(now + 11min);
  EXPECT_EQ(breaker.open_circuits(), 0);
}

}  // namespace
}  // namespace order_proxy
