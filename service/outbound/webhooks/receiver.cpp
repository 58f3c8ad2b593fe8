#include "outbound/webhooks/receiver.hpp"

#include <algorithm>
#include <utility>

namespace order_proxy {
namespace {

using namespace std::chrono_literals;

constexpr int kMostClaimed = 512;
constexpr Duration kLongestRest = 1min;

/// Any other failure may be the fault of one webhook, which should not hold the others up for long.
bool is_overwhelmed(const CallResult& result) {
  const int status = result.status();
  return status == 0 || status == 429 || (status >= 502 && status <= 504);
}

}  // namespace

int Receiver::claims_wanted(Instant now) {
  const int wanted = std::min(kMostInFlight + 2 * std::exchange(taken_, 0), kMostClaimed);
  return now < resting_until_ ? 0 : wanted - in_flight_ - static_cast<int>(held_.size());
}

std::optional<Webhook> Receiver::next(Instant now, WallTime done_by) {
  while (!held_.empty() && held_.front().due_at < done_by) held_.pop_front();
  if (held_.empty() || in_flight_ == kMostInFlight || now < resting_until_) return std::nullopt;
  ++in_flight_;
  Webhook webhook = std::move(held_.front());
  held_.pop_front();
  return webhook;
}

void Receiver::heard(const CallResult& result) {
  --in_flight_;
  if (is_delivered(result)) {
    ++taken_;
    failures_in_a_row_ = 0;
    return;
  }
  failures_in_a_row_ = std::min(failures_in_a_row_ + 1, kMostInFlight);
  Duration rest = std::min(result.retry_after, kLongestRest);
  if (failures_in_a_row_ == kMostInFlight) rest = std::max<Duration>(rest, is_overwhelmed(result) ? 5s : 1s);
  resting_until_ = result.status() == 410 ? Instant::max() : std::max(resting_until_, result.ended + rest);
}

}  // namespace order_proxy
