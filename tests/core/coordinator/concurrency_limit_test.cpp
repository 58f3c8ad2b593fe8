// The limit against modelled legacies, in virtual time, with a demand that never ends.
#include "core/coordinator/concurrency_limit.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <set>

namespace order_proxy {
namespace {

using namespace std::chrono_literals;

class Load {
 public:
  static constexpr Duration kDeadline = 25s;
  static constexpr int kCeiling = 256;

  struct Figures {
    int calls = 0;
    int late = 0;
    int lowest_limit = kCeiling;
    double mean_limit = 0;
  };

  int workers = 1000;
  std::function<Duration()> service = [] { return 1s; };
  ConcurrencyLimit::Outcome outcome = ConcurrencyLimit::Outcome::answered;
  int demand = 1000;
  ConcurrencyLimit limit{kCeiling, kDeadline};

  // From half to one and a half times the mean.
  Duration around(Duration mean) { return mean / 2 + mean * static_cast<int>(random_() % 1000) / 1000; }
  bool one_in(unsigned count) { return random_() % count == 0; }

  Figures run(Duration time) {
    Figures figures;
    for (const Instant end = now_ + time; now_ < end;) {
      while (std::ssize(open_) < std::min(limit.limit(), demand)) start();
      const auto [ends, call] = *open_.begin();
      open_.erase(open_.begin());
      now_ = ends;
      const auto took = std::chrono::floor<Duration>(now_ - call.second);
      limit.end(call.first, outcome, took, now_);
      figures.late += took > kDeadline / 2 ? 1 : 0;
      figures.lowest_limit = std::min(figures.lowest_limit, limit.limit());
      figures.mean_limit += (limit.limit() - figures.mean_limit) / ++figures.calls;
    }
    return figures;
  }

 private:
  // The legacy serves its line in order.
  void start() {
    while (!busy_until_.empty() && (*busy_until_.begin() <= now_ || std::ssize(busy_until_) > workers))
      busy_until_.erase(busy_until_.begin());
    const Instant begins =
        std::ssize(busy_until_) < workers ? now_ : busy_until_.extract(busy_until_.begin()).value();
    const Instant ends = *busy_until_.insert(begins + service());
    const auto id = limit.begin(static_cast<int>(open_.size()) + 1, now_);
    open_.emplace(ends, std::pair{id, now_});
  }

  std::mt19937 random_{1};
  Instant now_;
  std::multiset<Instant> busy_until_;
  std::multimap<Instant, std::pair<ConcurrencyLimit::SampleId, Instant>> open_;
};

TEST(ConcurrencyLimit, StartsAt32AndClimbsToTheCeilingWhereCallsAreQuick) {
  Load load;
  EXPECT_EQ(load.limit.limit(), 32);
  load.run(10s);
  EXPECT_EQ(load.limit.limit(), Load::kCeiling);
  load.limit.configure(10, Load::kDeadline);
  EXPECT_EQ(load.limit.limit(), 10);
}

TEST(ConcurrencyLimit, DoesNotClimbWithoutDemandOrOnFailures) {
  Load idle;
  idle.demand = 4;
  idle.run(1min);
  EXPECT_EQ(idle.limit.limit(), 32);

  Load failing;
  failing.outcome = ConcurrencyLimit::Outcome::failed;
  failing.run(1min);
  EXPECT_EQ(failing.limit.limit(), 32);
}

TEST(ConcurrencyLimit, KeepsAFewWorkersBusyAndTheirLineShort) {
  for (const Duration mean : {250ms, 1000ms, 4000ms}) {
    Load load;
    load.workers = 4;
    load.service = [&] { return load.around(mean); };
    load.run(2min);
    const Load::Figures figures = load.run(1h);
    EXPECT_GT(figures.calls, 0.95 * 4 * (1h / mean)) << mean.count();
    EXPECT_LT(figures.late, figures.calls / 50) << mean.count();
  }
}

TEST(ConcurrencyLimit, FallsWhenTheLegacyLosesWorkersAndRisesAgain) {
  Load load;
  load.service = [&] { return load.around(1s); };
  load.run(1min);
  load.workers = 4;
  load.run(10min);
  const Load::Figures figures = load.run(10min);
  EXPECT_LT(figures.late, figures.calls / 50);
  load.workers = 1000;
  load.run(1min);
  EXPECT_EQ(load.limit.limit(), Load::kCeiling);
}

TEST(ConcurrencyLimit, IsNotLoweredByAFewSlowCalls) {
  Load load;
  load.service = [&] { return load.one_in(25) ? 5min : load.around(1s); };
  EXPECT_EQ(load.run(1min).lowest_limit, 32);
  EXPECT_EQ(load.run(1h).lowest_limit, Load::kCeiling);
}

TEST(ConcurrencyLimit, GivesAllSlotsToALegacyThatIsSlowWhateverTheLoad) {
  for (const Duration mean : {15s, 75s}) {
    Load load;
    load.service = [&] { return load.around(mean); };
    load.run(20 * mean);
    EXPECT_GT(load.run(200 * mean).mean_limit, 0.9 * Load::kCeiling) << mean.count();
  }
}

TEST(ConcurrencyLimit, TakesAReductionBackThatHasNotHelped) {
  Load load;
  load.run(1min);
  load.service = [&] { return load.around(75s); };
  EXPECT_GE(load.run(15min).lowest_limit, Load::kCeiling / 4);
  EXPECT_EQ(load.limit.limit(), Load::kCeiling);
}

}  // namespace
}  // namespace order_proxy
