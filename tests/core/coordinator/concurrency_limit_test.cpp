// The limit against modelled legacies, in virtual time, with a demand that never ends.
#include "core/coordinator/concurrency_limit.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <set>
#include <utility>

namespace order_proxy {
namespace {

using namespace std::chrono_literals;

class Load {
 public:
  static constexpr Duration kDeadline = 25s;
  static constexpr int kCeiling = 256;

  static constexpr Duration kSettle = 5min;

  /// Of the calls that began in a run.
  struct Figures {
    int calls = 0;
    int late = 0;
    int past_half_the_deadline = 0;
    Duration longest{};
    int lowest_limit = kCeiling;
    int highest_limit = 0;
    double mean_limit = 0;
  };

  explicit Load(unsigned seed = 1) : random_(seed) {}

  int workers = 1000;
  std::function<Duration()> service = [] { return 1s; };
  ConcurrencyLimit::Outcome outcome = ConcurrencyLimit::Outcome::answered;
  int demand = 1000;
  ConcurrencyLimit limit{kCeiling, kDeadline};

  // From half to one and a half times the mean.
  Duration around(Duration mean) { return mean / 2 + mean * static_cast<int>(random_() % 1000) / 1000; }
  bool one_in(unsigned count) { return random_() % count == 0; }

  Duration between(Duration least, Duration most) {
    return least + (most - least) * static_cast<int>(random_() % 1001) / 1000;
  }

  Figures run(Duration time) {
    Figures figures;
    for (const Instant end = now_ + time; now_ < end;) {
      while (std::ssize(open_) < std::min(limit.slots(), demand)) count(start(), figures);
      const auto [ends, call] = *open_.begin();
      if (next_tick_ < ends) {
        now_ = std::exchange(next_tick_, next_tick_ + 1s);
        limit.make_room_beside_hung_calls(now_);
        continue;
      }
      open_.erase(open_.begin());
      now_ = ends;
      limit.end(call.first, outcome, std::chrono::floor<Duration>(now_ - call.second), now_);
    }
    return figures;
  }

 private:
  // The legacy serves its line in order. Returns how long the call will take.
  Duration start() {
    while (!busy_until_.empty() && (*busy_until_.begin() <= now_ || std::ssize(busy_until_) > workers))
      busy_until_.erase(busy_until_.begin());
    const Instant begins =
        std::ssize(busy_until_) < workers ? now_ : busy_until_.extract(busy_until_.begin()).value();
    const Instant ends = *busy_until_.insert(begins + service());
    open_.emplace(ends, std::pair{limit.begin(static_cast<int>(open_.size()) + 1, now_), now_});
    return std::chrono::floor<Duration>(ends - now_);
  }

  void count(Duration took, Figures& figures) const {
    figures.late += took >= kDeadline ? 1 : 0;
    figures.past_half_the_deadline += took > kDeadline / 2 ? 1 : 0;
    figures.longest = std::max(figures.longest, took);
    figures.lowest_limit = std::min(figures.lowest_limit, limit.limit());
    figures.highest_limit = std::max(figures.highest_limit, limit.limit());
    figures.mean_limit += (limit.limit() - figures.mean_limit) / ++figures.calls;
  }

  std::mt19937 random_;
  Instant now_;
  Instant next_tick_;
  std::multiset<Instant> busy_until_;
  std::multimap<Instant, std::pair<ConcurrencyLimit::Sample, Instant>> open_;
};

// Runs `check` for each legacy with 1 to 8 workers whose calls take 5% to 50% of the deadline: once with
// calls of one length, and with some seeds for calls that vary. `check` gets a way to draw the length of a
// call.
void for_each_small_legacy(const std::function<void(Load&, std::function<Duration()>)>& check) {
  for (int workers = 1; workers <= 8; ++workers) {
    for (const int percent : {5, 10, 20, 30, 40, 50}) {
      for (unsigned seed = 0; seed < 4; ++seed) {
        SCOPED_TRACE(testing::Message() << workers << " workers, " << percent << "%, seed " << seed);
        Load load(seed);
        load.workers = workers;
        load.demand = 150;
        const Duration longest = Load::kDeadline * percent / 100;
        check(load, [&] { return load.between(seed == 0 ? longest : longest / 2, longest); });
      }
    }
  }
}

void expect_a_short_line(Load& load) {
  EXPECT_LT(load.run(10 * Load::kDeadline).longest, Load::kSettle);
  for (const int deadlines : {20, 100}) {
    const Load::Figures figures = load.run(deadlines * Load::kDeadline);
    EXPECT_LT(figures.longest, Load::kSettle);
    EXPECT_LT(5 * figures.late, figures.calls) << "in " << deadlines << " deadlines";
  }
}

TEST(ConcurrencyLimit, KeepsTheLineShortAtASmallLegacyThatIsSlowFromTheStart) {
  for_each_small_legacy([](Load& load, std::function<Duration()> slow) {
    load.service = std::move(slow);
    expect_a_short_line(load);
  });
}

TEST(ConcurrencyLimit, KeepsTheLineShortAtASmallLegacyThatSlowsDownAfterAFastSpell) {
  for_each_small_legacy([](Load& load, std::function<Duration()> slow) {
    load.service = [&] { return load.around(100ms); };
    load.run(20s);
    load.service = std::move(slow);
    expect_a_short_line(load);
  });
}

TEST(ConcurrencyLimit, NeverRisesWhileCallsWaitInALine) {
  for (int workers = 1; workers <= 8; ++workers) {
    Load load;
    load.workers = workers;
    load.service = [&] { return load.around(200ms); };
    const Load::Figures figures = load.run(10min);
    EXPECT_EQ(figures.highest_limit, ConcurrencyLimit::kFirstLimit) << workers;
    EXPECT_GT(figures.calls, 0.97 * workers * (10min / 200ms)) << workers;
  }
}

TEST(ConcurrencyLimit, StaysNearTheWorkersOfALargeLegacy) {
  Load load;
  load.workers = 50;
  load.service = [&] { return load.around(1s); };
  const Load::Figures figures = load.run(30min);
  EXPECT_GT(figures.calls, 0.85 * 50 * (30min / 1s));
  EXPECT_LT(figures.mean_limit, 2 * 50);
}

TEST(ConcurrencyLimit, ClimbsAgainOnceALegacyThatHasSlowedShowsNoLine) {
  Load load;
  load.demand = 5;
  load.run(1min);
  load.service = [&] { return load.around(3s); };
  load.demand = 1000;
  load.run(3min);
  EXPECT_EQ(load.limit.limit(), Load::kCeiling);
}

TEST(ConcurrencyLimit, StartsAt20AndClimbsToTheCeilingWhereCallsAreQuick) {
  Load load;
  EXPECT_EQ(load.limit.limit(), 20);
  load.run(10s);
  EXPECT_EQ(load.limit.limit(), Load::kCeiling);
  load.limit.configure(10, Load::kDeadline);
  EXPECT_EQ(load.limit.limit(), 10);
}

TEST(ConcurrencyLimit, DoesNotClimbWithoutDemandOrOnFailures) {
  Load idle;
  idle.demand = 4;
  idle.run(1min);
  EXPECT_EQ(idle.limit.limit(), 20);

  Load failing;
  failing.outcome = ConcurrencyLimit::Outcome::failed;
  failing.run(1min);
  EXPECT_EQ(failing.limit.limit(), 20);
}

TEST(ConcurrencyLimit, KeepsAFewWorkersBusyAndTheirLineShort) {
  for (const Duration mean : {250ms, 1000ms, 4000ms}) {
    Load load;
    load.workers = 4;
    load.service = [&] { return load.around(mean); };
    load.run(2min);
    const Load::Figures figures = load.run(1h);
    EXPECT_GT(figures.calls, 0.95 * 4 * (1h / mean)) << mean.count();
    EXPECT_LT(figures.past_half_the_deadline, figures.calls / 50) << mean.count();
  }
}

TEST(ConcurrencyLimit, FallsWhenTheLegacyLosesWorkersAndRisesAgain) {
  Load load;
  load.service = [&] { return load.around(1s); };
  load.run(1min);
  load.workers = 4;
  load.run(10min);
  const Load::Figures figures = load.run(10min);
  EXPECT_LT(figures.past_half_the_deadline, figures.calls / 50);
  load.workers = 1000;
  load.run(1min);
  EXPECT_EQ(load.limit.limit(), Load::kCeiling);
}

TEST(ConcurrencyLimit, IsNotLoweredByAFewSlowCalls) {
  Load load;
  load.service = [&] { return load.one_in(25) ? 5min : load.around(1s); };
  EXPECT_EQ(load.run(1min).lowest_limit, 20);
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

TEST(ConcurrencyLimit, SoonFindsThatCallsAreLateEvenAlone) {
  for (int deadlines = 2; deadlines <= 20; ++deadlines) {
    Load load;
    const Duration call = deadlines * Load::kDeadline;
    load.service = [&] { return call; };
    load.run(12 * call);
    EXPECT_GE(load.limit.limit(), ConcurrencyLimit::kFirstLimit) << deadlines;
  }
}

TEST(ConcurrencyLimit, RecoversFromOneStallOfALegacyThatIsSlowWhateverTheLoad) {
  for (const Duration before : {1s, 20s, 40s, 60s, 120s}) {
    Load load;
    Duration stall{};
    load.service = [&] { return 15s + stall; };
    load.run(before);
    stall = 30s;
    load.run(15s);
    stall = {};
    load.run(25 * Load::kDeadline);
    EXPECT_GT(load.limit.limit(), 100) << before.count();
  }
}

TEST(ConcurrencyLimit, TakesAReductionBackThatHasNotHelped) {
  Load load;
  load.run(1min);
  load.service = [&] { return load.around(75s); };
  // At first this looks like a line, in which a ninth of the calls would be answered in a third of the
  // deadline.
  EXPECT_GE(load.run(15min).lowest_limit, Load::kCeiling / 16);
  EXPECT_EQ(load.limit.limit(), Load::kCeiling);
}

}  // namespace
}  // namespace order_proxy
