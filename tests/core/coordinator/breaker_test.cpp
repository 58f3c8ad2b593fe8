#include "core/coordinator/breaker.hpp"

#include <gtest/gtest.h>

#include <random>

namespace order_proxy {
namespace {

using namespace std::chrono_literals;

class BreakerTest : public testing::Test {
 protected:
  // Each call is for an order of its own, numbered from 1.
  void call(const std::string& consumer, Health health, int times = 1) {
    for (int n = 0; n < times; ++n) send({{consumer}, ++orders}, health);
  }
  void send(const Breaker::Applicant& order, Health health) {
    breaker.end(breaker.begin(order, now), order, health, now);
  }
  bool refuses(const std::string& consumer) { return breaker.refusal({{consumer}}, now).has_value(); }

  const ConsumerId acme{"acme"};
  std::size_t orders = 0;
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
  call("globex", Health::failed);
  call("acme", Health::failed, 500);
  EXPECT_TRUE(refuses("acme"));
  EXPECT_FALSE(refuses("globex"));
}

TEST_F(BreakerTest, OpensForAllWhenManyConsumersFail) {
  for (int n = 0; n < 21; ++n) call(std::to_string(n), Health::failed);
  EXPECT_TRUE(refuses("acme"));
}

TEST_F(BreakerTest, CountsCallsThatHangPastTheDeadlineUnlessTheyMay) {
  for (int n = 0; n < 20; ++n) {
    breaker.begin({acme, ++orders}, now);
    breaker.begin({{"queued"}, ++orders, true}, now);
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
    const auto trial = breaker.begin({acme, ++orders}, now);
    random() % 25 == 0 ? slow.push_back(trial) : breaker.end(trial, {acme, orders}, Health::good, now);
  }
  now += 25s;
  for (const auto trial : slow) {
    breaker.end(trial, {acme, trial}, Health::failed, now);
    ASSERT_FALSE(refuses("acme"));
  }
}

TEST_F(BreakerTest, LetsOneProbeThroughAtATimeUntilOneSucceeds) {
  call("acme", Health::failed, 20);
  EXPECT_EQ(breaker.refusal({acme}, now), 5s);
  now += 5s;
  EXPECT_FALSE(refuses("acme"));
  const auto probe = breaker.begin({acme, ++orders}, now);
  EXPECT_EQ(breaker.refusal({acme}, now), 1s);
  breaker.end(probe, {acme, orders}, Health::failed, now);
  EXPECT_EQ(breaker.refusal({acme}, now), 5s);
  now += 5s;
  call("acme", Health::good);
  EXPECT_FALSE(refuses("acme"));
  EXPECT_EQ(breaker.open_circuits(), 0);
}

TEST_F(BreakerTest, HoldsUpOnlySuspectsForTheFailuresOfSuspects) {
  for (int n = 0; n < 20; ++n) send({acme, 1}, Health::failed);
  EXPECT_TRUE(breaker.refusal({acme, 1}, now));
  EXPECT_FALSE(refuses("acme"));
  call("acme", Health::good);
  EXPECT_FALSE(breaker.refusal({acme, 1}, now));
}

TEST_F(BreakerTest, LetsNoSuspectTakeTheProbeOfAFreshOrder) {
  call("acme", Health::failed, 20);
  EXPECT_TRUE(refuses("acme"));
  now += 5s;
  EXPECT_FALSE(breaker.refusal({acme, 1}, now));
  send({acme, 1}, Health::failed);
  EXPECT_TRUE(breaker.refusal({acme, 2}, now));
  EXPECT_FALSE(refuses("acme"));
}

TEST_F(BreakerTest, SendsEachQueuedOrderAheadOnceAndTenASecondWhileTheLegacyAnswers) {
  const auto pass_over_queue = [&](Health health) {
    breaker.tick(now);
    int sent = 0;
    for (std::size_t order = 1; order <= 45; ++order) {
      if (breaker.refusal({acme, order, true}, now)) continue;
      send({acme, order, true}, health);
      ++sent;
    }
    return sent;
  };
  EXPECT_EQ(pass_over_queue(Health::failed), 20 + 10);
  EXPECT_EQ(pass_over_queue(Health::failed), 10);
  EXPECT_EQ(pass_over_queue(Health::failed), 5);
  EXPECT_EQ(pass_over_queue(Health::failed), 0);

  call("acme", Health::good);
  breaker.tick(now += 2h);
  EXPECT_EQ(pass_over_queue(Health::silent), 20);
  EXPECT_EQ(pass_over_queue(Health::silent), 0);
}

TEST_F(BreakerTest, ForgetsAConsumerThatStaysAway) {
  call("old token", Health::failed, 20);
  EXPECT_TRUE(refuses("old token"));
  breaker.tick(now + 11min);
  EXPECT_EQ(breaker.open_circuits(), 0);
}

}  // namespace
}  // namespace order_proxy
