#include "core/coordinator/pacer.hpp"

#include <gtest/gtest.h>

namespace order_proxy {
namespace {

using namespace std::chrono_literals;

const ConsumerId kAcme{"acme"};
const Instant kStart{1h};

CallResult result_at(Instant time, Meaning meaning, Duration retry_after = {}) {
  return {.response = std::make_shared<const Response>(),
          .retry_after = retry_after,
          .started = time,
          .ended = time + 1ms,
          .meaning = meaning};
}

// A consumer with endless work against a leaky bucket. Returns the calls that were taken, and refused.
std::pair<int, int> throttle(Pacer& pacer, double rate, double burst, Duration retry_after, Duration time) {
  int taken = 0;
  int refused = 0;
  double level = 0;
  for (Instant now = kStart; now < kStart + time;) {
    const Instant turn = *pacer.take_turn(kAcme, now + 1ms, Instant::max());
    level = std::max(0.0, level - rate * std::chrono::duration<double>(turn - now).count());
    now = turn;
    const bool is_taken = level + 1 <= burst;
    level += is_taken ? 1 : 0;
    ++(is_taken ? taken : refused);
    pacer.record(kAcme,
                 result_at(now, is_taken ? Meaning::created : Meaning::later, is_taken ? 0s : retry_after));
    pacer.sweep(now);
  }
  return {taken, refused};
}

TEST(Pacer, UsesMostOfARateLimitThatItWasNotToldOf) {
  for (const auto& [rate, burst] :
       {std::pair{2.0, 2.0}, {10.0, 10.0}, {10.0, 2.0}, {50.0, 20.0}, {300.0, 30.0}}) {
    for (const Duration retry_after : {0s, 1s}) {
      Pacer pacer;
      const auto [taken, refused] = throttle(pacer, rate, burst, retry_after, 5min);
      EXPECT_GT(taken, 0.8 * rate * 300) << rate << " a second, in bursts of " << burst;
      EXPECT_LT(refused, taken / 20) << rate << " a second, in bursts of " << burst;
    }
  }
}

TEST(Pacer, SpacesAllCallsUnderAGivenRateAndPutsNewOrdersLast) {
  Pacer pacer;
  pacer.set_max_rate(10);
  pacer.take_turn(kAcme, kStart, Instant::max());
  const Instant second = *pacer.take_turn({"globex"}, kStart, Instant::max());
  EXPECT_EQ(pacer.take_turn(kAcme, kStart, Instant::max()), second + 100ms);
  EXPECT_GT(pacer.next_start({"initech"}), second + 100ms);
  EXPECT_EQ(pacer.take_turn(kAcme, kStart, second), std::nullopt);
}

TEST(Pacer, HonoursRetryAfterForThatConsumerAloneAndThenForgets) {
  Pacer pacer;
  pacer.record(kAcme, result_at(kStart, Meaning::later, 30s));
  EXPECT_GE(pacer.next_start(kAcme), kStart + 30s);
  EXPECT_GE(pacer.take_turn(kAcme, kStart, Instant::max()), kStart + 30s);
  EXPECT_EQ(pacer.take_turn({"globex"}, kStart, Instant::max()), kStart);
  pacer.sweep(kStart + 1min);
  EXPECT_EQ(pacer.rates().size(), 1);
  pacer.sweep(kStart + 3min);
  EXPECT_TRUE(pacer.rates().empty());
}

}  // namespace
}  // namespace order_proxy
