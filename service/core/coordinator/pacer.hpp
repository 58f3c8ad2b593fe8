#pragma once

#include <map>
#include <optional>

#include "order_proxy/legacy.hpp"

namespace order_proxy {

/// Spaces calls evenly: all of them under `--max-rate`, and a consumer's once the legacy has told it "later".
///
/// A consumer's rate starts from what the legacy has just accepted. It climbs with each call that is taken,
/// slowly near the rate that was last refused and quickly elsewhere, and drops with each refusal.
class Pacer {
 public:
  /// Calls a second, or 0 for no limit.
  void set_max_rate(double rate) { all_.rate = rate; }

  /// When a new order of this consumer may start. It comes after every call that has a turn already.
  [[nodiscard]] Instant next_start(const ConsumerId& consumer) const;
  void start_order(const ConsumerId& consumer, Instant now);
  /// Gives a call the next turn, and returns its time. A call that cannot wait that long takes none.
  std::optional<Instant> take_turn(const ConsumerId& consumer, Instant now, Instant latest);
  /// The end of the wait that the legacy has asked for with `Retry-After`.
  [[nodiscard]] Instant held_until(const ConsumerId& consumer) const;

  void record(const ConsumerId& id, const CallResult& result);
  /// Forgets consumers that have not been refused for a while.
  void sweep(Instant now);

  [[nodiscard]] double max_rate() const { return all_.rate; }
  /// Calls a second, of the consumers that are slowed.
  [[nodiscard]] std::map<ConsumerId, double> rates() const;

 private:
  struct Pace {
    double rate = 0;
    Instant next_call = Instant::min();
    Instant next_order = Instant::min();

    void advance(Instant& next, Instant now) const;
  };
  struct Consumer {
    Pace pace;
    Instant held_until = Instant::min();
    Instant last_used;
    Instant slowed_at = Instant::min();  ///< A refusal of a call that began earlier is no news.
    double refused_rate = 0;
    bool was_served = false;  ///< Since it was last slowed.
    // Calls that were not refused, in this second and the one before.
    Instant second;
    int taken = 0;
    int taken_before = 0;
  };

  static void slow_down(Consumer& consumer, const CallResult& result);

  Pace all_;
  std::map<ConsumerId, Consumer> consumers_;
};

}  // namespace order_proxy
