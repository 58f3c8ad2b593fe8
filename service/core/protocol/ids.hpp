#pragma once

#include <random>
#include <utility>

#include "order_proxy/values.hpp"

namespace order_proxy::protocol {

/// The fresh values that a writer of the ledger needs. Two writers may draw the same order id in the same
/// millisecond; the ledger then reports a conflict, and they draw again.
class Ids {
 public:
  explicit Ids(std::uint64_t seed) : random_(seed) {}

  std::uint64_t entropy() { return random_(); }
  Version version() { return static_cast<Version>(random_() >> 1U) | 1; }

  /// The first of `count` unused order ids.
  OrderId orders(WallTime now, std::size_t count) {
    if (now != millisecond_) {
      millisecond_ = now;
      next_ = first_order_id(now) + static_cast<OrderId>(random_() % (1U << (kOrderIdShift - 1)));
    }
    return std::exchange(next_, next_ + static_cast<OrderId>(count));
  }

 private:
  std::mt19937_64 random_;
  WallTime millisecond_ = WallTime::min();
  OrderId next_ = 0;
};

}  // namespace order_proxy::protocol
