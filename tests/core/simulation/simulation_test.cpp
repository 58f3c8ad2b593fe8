#include "core/simulation/simulation.hpp"

#include <gtest/gtest.h>

#include "order_proxy/request.hpp"

namespace order_proxy::simulation {
namespace {

#ifdef __OPTIMIZE__
constexpr int kSeedsPerShard = 600;
#else
constexpr int kSeedsPerShard = 10;
#endif

class Shard : public testing::TestWithParam<int> {};

TEST_P(Shard, KeepsEveryPromise) {
  for (int n = 0; n < kSeedsPerShard; ++n) {
    const int seed = GetParam() * kSeedsPerShard + n;
    ASSERT_EQ(run(seed).violation, "") << "to see how: build/simulate replay " << seed;
  }
}
INSTANTIATE_TEST_SUITE_P(Seeds, Shard, testing::Range(0, 4));

TEST(Simulation, ASeedReplaysExactly) {
  std::set<std::string> timelines;
  for (int seed = 0; seed < 4; ++seed) {
    std::string first;
    std::string second;
    const Report narrated = run(seed, &first);
    run(seed, &second);
    EXPECT_TRUE(first == second) << "seed " << seed;
    EXPECT_EQ(run(seed).commits, narrated.commits) << "telling the story changed it";
    timelines.insert(first);
  }
  EXPECT_EQ(timelines.size(), 4);
}

// A simulation that has drifted into harmless runs would pass as well.
TEST(Simulation, ReachesEveryStateAndEveryEvent) {
#ifndef __OPTIMIZE__
  GTEST_SKIP() << "the rarest states take hundreds of seeds, which the optimised build runs";
#endif
  std::set<std::string_view> missing{
      "deadline-exceeded", "legacy-failed",    "not-sent",   "order-busy",      "needs-attention",
      "key-reused",        "reference-in-use", "queue-full", "outcome-unknown", "newest credential"};
  missing.insert(kNames<StuckReason>.begin(), kNames<StuckReason>.end());
  missing.insert(kNames<State>.begin(), kNames<State>.end());
  missing.insert(kNames<EventType>.begin(), kNames<EventType>.end());
  missing.insert(kNames<Meaning>.begin(), kNames<Meaning>.end());
  missing.erase("erased");  // It takes an erasure.
  for (int seed = 0; seed < 1500 && !missing.empty(); ++seed) {
    for (const std::string_view name : run(seed).seen) missing.erase(name);
  }
  EXPECT_EQ(missing, std::set<std::string_view>{});
}

}  // namespace
}  // namespace order_proxy::simulation
