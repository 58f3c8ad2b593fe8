#include "core/coordinator/concurrency_limit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace order_proxy {
namespace {

constexpr int kFewestSamples = 16;
/// Calls that are late even alone come one after the other, and sixteen of them would hold up a batch for
/// long.
constexpr int kFewestLoneLateSamples = 5;
/// A median within this factor of the baseline differs from it by chance.
constexpr double kTolerance = 1.25;
/// A shorter wait cannot be told from the delays of our own host.
constexpr Duration kShortestWait{20};
/// Loads must differ by this factor before their effect on the latency can be told from chance.
constexpr double kTellingDifference = 1.7;
constexpr std::size_t kReadingsKept = 4;
constexpr int kRoundsBetweenChecks = 4;
constexpr int kRestAfterFall = 4;  ///< In rounds.
constexpr int kRestAfterBadRise = 10;
constexpr int kSlowCallsToBrake = 3;

double ratio(Duration one, Duration other) {
  return static_cast<double>(one.count()) / static_cast<double>(std::max(other, Duration{1}).count());
}

}  // namespace

// The median is known once half the calls have ended, and the others are sure to take longer.
bool ConcurrencyLimit::Round::knows_median(int fewest_samples, Instant now) const {
  return std::ssize(calls) >= fewest_samples && has_mostly_ended() &&
         (ended == std::ssize(calls) || now >= calls.rbegin()->second.started + bound_of_median);
}

// A call that has not ended counts with its time so far.
ConcurrencyLimit::Reading ConcurrencyLimit::Round::reading(Instant now) const {
  std::vector<Duration> times;
  double in_flight = 0;
  for (const auto& [id, call] : calls) {
    times.push_back(call.took.value_or(std::chrono::floor<Duration>(now - call.started)));
    in_flight += call.in_flight;
  }
  const auto median = times.begin() + std::ssize(times) / 2;
  std::ranges::nth_element(times, median);
  return {in_flight / static_cast<double>(calls.size()), *median};
}

void ConcurrencyLimit::configure(int ceiling, Duration deadline) {
  ceiling_ = ceiling;
  deadline_ = deadline;
}

ConcurrencyLimit::Sample ConcurrencyLimit::begin(int in_flight, Instant now) {
  if (open_++ == 0) silent_since_ = now;
  const int wanted = round_.has_mostly_ended() ? kFewestSamples : std::max(slots(), kFewestSamples);
  ++last_begun_;
  if (std::ssize(round_.calls) < wanted) round_.calls[last_begun_] = {now, in_flight};
  return {last_begun_, in_flight};
}

void ConcurrencyLimit::end(Sample sample, Outcome outcome, Duration took, Instant now) {
  if (outcome == Outcome::no_sample) {
    round_.calls.erase(sample.id);
  } else {
    if (const auto call = round_.calls.find(sample.id); call != round_.calls.end()) {
      call->second.took = took;
      if (!round_.has_mostly_ended()) round_.bound_of_median = std::max(round_.bound_of_median, took);
      ++round_.ended;
      round_.failed += outcome == Outcome::failed ? 1 : 0;
    }
    silent_since_ = now;
    brake_if_all_are_late(sample, took);
  }
  --open_;
  const bool are_late_alone = slots() == 1 && round_.bound_of_median > deadline_;
  if (round_.knows_median(are_late_alone ? kFewestLoneLateSamples : kFewestSamples, now)) close_round(now);
}

// A line moves, however long it is. So it takes silence to show that calls hang.
bool ConcurrencyLimit::make_room_beside_hung_calls(Instant now) {
  const auto silence = std::chrono::floor<Duration>(now - silent_since_);
  if (2 * open_ < slots() || silence < 2 * std::max(deadline_, usual_latency_)) return false;
  usual_latency_ = silence;
  silent_since_ = now;
  limit_ = std::min(std::max(limit(), open_) + std::max(limit() / 4, 2), ceiling_);
  is_checking_ = false;
  round_ = {};
  return true;
}

bool ConcurrencyLimit::shows_line(Duration latency) const {
  return ratio(latency - kShortestWait, baseline_) > kTolerance;
}

bool ConcurrencyLimit::shows_long_line(Duration latency) const {
  return shows_line(latency) && latency > deadline_ / 3;
}

// Little's law: in a line, the latency is in proportion to the load.
double ConcurrencyLimit::bearable_load(Reading reading) const {
  return reading.in_flight * ratio(std::max(deadline_ / 3, baseline_), reading.latency);
}

// A round can last many deadlines when the line is long, and all that time new calls would join the line. A
// call that a later one has overtaken was slow by itself, and shows no line.
void ConcurrencyLimit::brake_if_all_are_late(Sample sample, Duration took) {
  if (sample.id < last_ended_) return;
  last_ended_ = sample.id;
  slow_in_a_row_ = shows_long_line(took) ? slow_in_a_row_ + 1 : 0;
  // The calls that start after a brake are for the next round to judge: they may be slow whatever the load.
  const bool follows_brake = braked_after_ != 0 && sample.id > braked_after_;
  const bool is_late = took > std::max(deadline_, 2 * baseline_);
  if (slow_in_a_row_ < kSlowCallsToBrake || !is_late || 2 * open_ < slots() || follows_brake) return;

  if (braked_after_ == 0) braked_after_ = last_begun_;
  const Reading reading{static_cast<double>(std::max(sample.in_flight, open_)), took};
  fall_to(bearable_load(reading), reading);
  readings_ = {reading};
  is_checking_ = false;
  round_ = {};
}

void ConcurrencyLimit::close_round(Instant now) {
  const Round round = std::exchange(round_, {});
  const Reading reading = round.reading(now);
  const bool was_checking = std::exchange(is_checking_, false);
  const bool is_first = readings_.empty();
  usual_latency_ = reading.latency;
  braked_after_ = 0;
  // Quick failures say nothing about how long the legacy's work takes.
  const bool mostly_failed = 2 * round.failed > round.ended;
  if (mostly_failed && !shows_long_line(reading.latency)) return;
  const bool ignores_load = learn_baseline(reading);

  // One consumer is never given all the slots, and a burst fills them one by one. So a third counts as
  // demand.
  const bool has_demand = 3 * reading.in_flight >= limit();
  if (is_first && shows_line(reading.latency)) return;  // The second round will show what the load does.
  if (shows_long_line(reading.latency)) {
    // A baseline that is too high would keep the line for good, so each fall doubts it.
    baseline_ -= baseline_ / 16;
    fall_to(std::max(bearable_load(reading), reading.in_flight / 2), reading);
  } else if (was_checking && !ignores_load) {
    limit_ = std::min(limit(), std::max(limit() * 3 / 4, kFirstLimit));
    growth_ = 0.25;
  } else if (shows_line(reading.latency)) {
    is_checking_ = has_demand && ++rounds_in_line_ % kRoundsBetweenChecks == 0;
  } else if (has_demand && !mostly_failed) {
    rise(reading);
  }
}

bool ConcurrencyLimit::learn_baseline(Reading reading) {
  const auto spread = [](double one, double two) { return std::max(one / two, two / one); };
  const auto other = std::find_if(readings_.rbegin(), readings_.rend(), [&](const Reading& earlier) {
    return spread(earlier.in_flight, reading.in_flight) >= kTellingDifference;
  });
  // In a line, the latency would differ by the same factor as the load. Without one it would not differ at
  // all. The square root lies halfway between.
  const bool ignores_load =
      other != readings_.rend() && spread(ratio(other->latency, reading.latency), 1) <
                                       std::sqrt(spread(other->in_flight, reading.in_flight));
  const bool ran_alone = reading.in_flight < kTolerance;
  if (ran_alone || ratio(baseline_, reading.latency) > kTolerance) {
    baseline_ = reading.latency;
  } else if (ignores_load && shows_line(reading.latency)) {
    baseline_ = std::max(baseline_, other->in_flight < reading.in_flight ? other->latency : reading.latency);
    // A large legacy has slowed down, and our load was not the cause. It gets its slots back quickly.
    if (other->in_flight > kFirstLimit && reading.latency > deadline_ / 3) {
      growth_ = 1;
      rounds_to_rest_ = 0;
    }
  }
  readings_.push_back(reading);
  if (readings_.size() > kReadingsKept) readings_.pop_front();
  return ignores_load;
}

void ConcurrencyLimit::rise(Reading reading) {
  // Any line makes calls late that are slow already. So a rise that has led to one is not tried again soon.
  const bool risks_lateness = reading.latency > deadline_ / 3 && reading.latency < deadline_;
  const double workers = crowded_ ? crowded_->in_flight * ratio(reading.latency, crowded_->latency) : 0;
  const bool rests = risks_lateness && rounds_to_rest_ > 0;
  rounds_to_rest_ = rests ? rounds_to_rest_ - 1 : 0;
  const int stepped = limit() + (rests ? 0 : std::max(static_cast<int>(limit() * growth_), 1));
  // After a fall, the limit returns at once to what is known to be harmless, up to the first limit.
  const double harmless = std::min<double>(std::max(bearable_load(reading), workers), kFirstLimit);
  limit_ = std::min(std::max(stepped, static_cast<int>(harmless)), ceiling_);
  if (!rests) growth_ = std::min(2 * growth_, 1.0);
  has_risen_ = true;
  rounds_in_line_ = 0;
}

void ConcurrencyLimit::fall_to(double limit, Reading cause) {
  const bool follows_rise = std::exchange(has_risen_, false);
  if (follows_rise || !crowded_ || cause.in_flight > crowded_->in_flight / kTolerance) crowded_ = cause;
  limit_ = std::clamp(static_cast<int>(std::lround(limit)), 1, this->limit());
  growth_ = 0.25;
  rounds_to_rest_ = follows_rise ? kRestAfterBadRise : std::max(rounds_to_rest_, kRestAfterFall);
}

}  // namespace order_proxy
