#include "core/coordinator/pacer.hpp"

#include <algorithm>
#include <utility>

namespace order_proxy {
namespace {

using namespace std::chrono_literals;

/// An order may start this long before its turn, which is about what its intent takes to become durable.
constexpr Duration kHeadStart = 20ms;
constexpr Duration kSlowedFor = 2min;
constexpr double kLeastFirstRate = 5;
constexpr double kLeastRate = 0.5;

// What one call that is taken adds to the rate. Since calls come at that rate, it grows by this share each
// second.
constexpr double kCautiousGain = 0.015;
constexpr double kBoldGain = 0.25;

}  // namespace

// A timer that rings a little late must not lower the rate, so up to half an interval is made up for.
void Pacer::Pace::advance(Instant& next, Instant now) const {
  if (rate == 0) return;
  const auto interval = std::chrono::ceil<Instant::duration>(1s / rate);
  next = std::max(next, now - interval / 2) + interval;
}

Instant Pacer::next_start(const ConsumerId& consumer) const {
  const auto start_of = [](const Pace& pace) {
    return std::max(pace.next_order, std::max(pace.next_call, Instant::min() + kHeadStart) - kHeadStart);
  };
  const auto own = consumers_.find(consumer);
  if (own == consumers_.end()) return start_of(all_);
  return std::max({start_of(all_), start_of(own->second.pace), own->second.held_until});
}

void Pacer::start_order(const ConsumerId& consumer, Instant now) {
  all_.advance(all_.next_order, now);
  if (const auto own = consumers_.find(consumer); own != consumers_.end())
    own->second.pace.advance(own->second.pace.next_order, now);
}

std::optional<Instant> Pacer::take_turn(const ConsumerId& consumer, Instant now, Instant latest) {
  const auto own = consumers_.find(consumer);
  Instant turn = std::max(now, all_.next_call);
  if (own != consumers_.end()) turn = std::max({turn, own->second.pace.next_call, own->second.held_until});
  if (turn > latest) return std::nullopt;
  all_.advance(all_.next_call, now);
  if (own != consumers_.end()) own->second.pace.advance(own->second.pace.next_call, turn);
  return turn;
}

Instant Pacer::held_until(const ConsumerId& consumer) const {
  const auto own = consumers_.find(consumer);
  return own != consumers_.end() ? own->second.held_until : Instant::min();
}

void Pacer::record(const ConsumerId& id, const CallResult& result) {
  if (!result.response) return;
  Consumer& consumer = consumers_[id];
  consumer.last_used = result.ended;
  if (result.ended - consumer.second >= 1s) {
    consumer.taken_before = result.ended - consumer.second < 2s ? consumer.taken : 0;
    consumer.taken = 0;
    consumer.second = result.ended;
  }
  if (result.meaning == Meaning::later) return slow_down(consumer, result);

  ++consumer.taken;
  double& rate = consumer.pace.rate;
  if (rate == 0) return;
  if (result.started < consumer.slowed_at) {
    // The rest of the first burst shows more of what the legacy takes.
    if (consumer.refused_rate == 0) rate = std::max(rate, static_cast<double>(consumer.taken));
    return;
  }
  consumer.was_served = true;
  const bool is_near_refusal = rate > 0.7 * consumer.refused_rate && rate < 1.3 * consumer.refused_rate;
  rate += is_near_refusal ? kCautiousGain : kBoldGain;
}

void Pacer::slow_down(Consumer& consumer, const CallResult& result) {
  consumer.held_until = std::max(consumer.held_until, result.ended + result.retry_after);
  if (result.started < consumer.slowed_at) return;
  consumer.slowed_at = result.ended;

  double& rate = consumer.pace.rate;
  const double taken = std::max(consumer.taken, consumer.taken_before);
  if (rate == 0) {
    rate = std::max(taken, kLeastFirstRate);
  } else if (std::exchange(consumer.was_served, false)) {
    // After a bold climb, or a time of little demand, the rate is well above what the legacy takes.
    consumer.refused_rate = std::min(rate > 1.3 * consumer.refused_rate ? 0.85 * rate : rate,
                                     std::max(1.2 * taken, kLeastFirstRate));
    rate = 0.8 * consumer.refused_rate;
  } else {
    rate /= 2;
  }
  rate = std::max(rate, kLeastRate);
  consumer.pace.advance(consumer.pace.next_call, result.ended);
}

void Pacer::sweep(Instant now) {
  std::erase_if(consumers_, [&](const auto& entry) {
    const Consumer& consumer = entry.second;
    if (consumer.pace.rate == 0) return now - consumer.last_used > 2s;
    return now > std::max(consumer.slowed_at, consumer.held_until) + kSlowedFor;
  });
}

std::map<ConsumerId, double> Pacer::rates() const {
  std::map<ConsumerId, double> rates;
  for (const auto& [id, consumer] : consumers_) {
    if (consumer.pace.rate > 0) rates.emplace(id, consumer.pace.rate);
  }
  return rates;
}

}  // namespace order_proxy
