#pragma once

#include <deque>
#include <optional>

#include "db/ledger/outbox.hpp"
#include "order_proxy/legacy.hpp"

namespace order_proxy {

/// The pace at which one consumer's receiver gets its webhooks. One that keeps failing is tried only now and
/// then, however many wait for it, and gets them all as soon as it takes one.
class Receiver {
 public:
  static constexpr int kMostInFlight = 8;

  /// How many more to claim. It follows what the receiver has taken since the last call, so that few writes
  /// to the ledger serve a fast one, and few claims wait on a slow one.
  int claims_wanted(Instant now);
  void hold(Webhook claimed) { held_.push_back(std::move(claimed)); }
  /// The webhooks that it holds fall due again by themselves.
  void drop_claims() { held_.clear(); }
  /// The next to send, of those whose claim lasts until `done_by`. The others are left to fall due again.
  std::optional<Webhook> next(Instant now, WallTime done_by);
  void heard(const CallResult& result);

  /// It has answered 410, and gets nothing until `revive`.
  [[nodiscard]] bool is_gone() const { return resting_until_ == Instant::max(); }
  void revive() { resting_until_ = {}; }
  [[nodiscard]] bool is_failing() const { return failures_in_a_row_ > 0; }

 private:
  std::deque<Webhook> held_;
  int in_flight_ = 0;
  int taken_ = 0;
  int failures_in_a_row_ = 0;
  Instant resting_until_{};
};

inline bool is_delivered(const CallResult& result) {
  return is_success(result.status());
}

}  // namespace order_proxy
