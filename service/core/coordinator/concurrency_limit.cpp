#include "core/coordinator/concurrency_limit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace order_proxy {
namespace {

constexpr int kLeastLimit = 2;
constexpr int kFewestSamples = 16;
/// A median within this factor of the baseline differs from it by chance.
constexpr double kTolerance = 1.25;
/// With less of a reduction than to this share, its effect on the latency could not be told from chance.
constexpr double kTellingReduction = 0.72;

double ratio(Duration one, Duration other) {
  return static_cast<double>(one.count()) / static_cast<double>(std::max(other, Duration{1}).count());
}

}  // namespace

void ConcurrencyLimit::configure(int ceiling, Duration deadline) {
  ceiling_ = ceiling;
  deadline_ = deadline;
}

ConcurrencyLimit::SampleId ConcurrencyLimit::begin(int in_flight, Instant now) {
  const bool has_enough =
      std::ssize(round_) >=
      (2 * ended_ > std::ssize(round_) ? kFewestSamples : std::max(limit(), kFewestSamples));
  if (!has_enough) round_[last_id_ + 1] = {now, in_flight};
  return ++last_id_;
}

void ConcurrencyLimit::end(SampleId id, Outcome outcome, Duration took, Instant now) {
  if (const auto sample = round_.find(id); sample != round_.end() && outcome == Outcome::no_sample) {
    round_.erase(sample);
  } else if (sample != round_.end()) {
    sample->second.took = took;
    if (2 * ended_ <= std::ssize(round_)) bound_of_median_ = std::max(bound_of_median_, took);
    ++ended_;
    failed_ += outcome == Outcome::failed ? 1 : 0;
  }
  // The median is known once half have ended, and the others are sure to take longer.
  if (std::ssize(round_) < kFewestSamples || 2 * ended_ <= std::ssize(round_)) return;
  if (now >= round_.rbegin()->second.started + bound_of_median_ || ended_ == std::ssize(round_))
    close_round(now);
}

bool ConcurrencyLimit::make_room_beside_hung_calls(int in_flight, Instant now) {
  if (round_.empty() || 2 * in_flight < limit() || 2 * ended_ > std::ssize(round_)) return false;
  const auto silence = std::chrono::floor<Duration>(now - round_.rbegin()->second.started);
  if (silence < 2 * std::max(deadline_, usual_latency_)) return false;
  usual_latency_ = silence;
  limit_ = std::min(limit() + std::max(limit() / 4, kLeastLimit), ceiling_);
  begin_round();
  return true;
}

// A call that has not ended counts with its time so far.
std::optional<Duration> ConcurrencyLimit::median(Instant now, int most_in_flight) const {
  std::vector<Duration> times;
  for (const auto& [id, sample] : round_) {
    if (sample.in_flight <= most_in_flight)
      times.push_back(sample.took.value_or(std::chrono::floor<Duration>(now - sample.started)));
  }
  if (times.empty()) return std::nullopt;
  std::ranges::nth_element(times, times.begin() + std::ssize(times) / 2);
  return times[times.size() / 2];
}

void ConcurrencyLimit::close_round(Instant now) {
  int most = 0;
  double in_flight = 0;
  for (const auto& [id, sample] : round_) {
    most = std::max(most, sample.in_flight);
    in_flight += static_cast<double>(sample.in_flight) / static_cast<double>(round_.size());
  }
  const Duration latency = usual_latency_ = *median(now, most);
  // The first calls of a burst met little load. If there never was any, the latency is the legacy's own.
  const std::optional<Duration> unloaded = median(now, std::max(most / 4, kLeastLimit));
  baseline_ = std::min(unloaded.value_or(baseline_), latency);

  const bool is_short = latency <= deadline_ / 3 || ratio(latency, baseline_) <= kTolerance;
  if (!is_short) {
    lower(in_flight, latency);
  } else if (2 * failed_ <= ended_) {
    raise(most, in_flight, latency);
  }
  begin_round();
}

void ConcurrencyLimit::begin_round() {
  round_.clear();
  ended_ = failed_ = 0;
  bound_of_median_ = {};
}

void ConcurrencyLimit::raise(int most, double in_flight, Duration latency) {
  descent_.reset();
  // As if all of the latency were queueing, unless none of it is known to be.
  const double room = ratio(latency, baseline_) <= kTolerance
                          ? 2
                          : std::clamp(ratio(deadline_ / 3, latency) * in_flight / most, 1.0, 2.0);
  // One consumer is never given all the slots, so half of them count as a demand for more.
  if (2 * most >= limit()) limit_ = std::min(static_cast<int>(limit() * room), ceiling_);
}

void ConcurrencyLimit::lower(double in_flight, Duration latency) {
  // The round that first shows a slowdown may have begun before it, so the next one is what later ones are
  // held to.
  const bool can_be_judged =
      descent_ && descent_->in_flight > 0 && in_flight <= kTellingReduction * descent_->in_flight;
  if (!descent_) {
    descent_ = Descent{limit()};
  } else if (descent_->in_flight == 0) {
    descent_ = Descent{descent_->limit, in_flight, latency};
  } else if (limit() <= kLeastLimit || (can_be_judged && ratio(latency, descent_->latency) >
                                                             std::sqrt(in_flight / descent_->in_flight))) {
    baseline_ = latency;
    limit_ = std::exchange(descent_, std::nullopt)->limit;
    return;
  }
  // A baseline that was taken under load would keep the limit too high for good, so each reduction doubts it.
  baseline_ -= baseline_ / 16;
  const double factor =
      std::clamp(ratio(std::max(deadline_ / 3, baseline_), latency), can_be_judged ? 0.5 : 0.65, 0.95);
  limit_ = std::max(static_cast<int>(std::min<double>(limit(), in_flight * 4 / 3) * factor), kLeastLimit);
}

}  // namespace order_proxy
