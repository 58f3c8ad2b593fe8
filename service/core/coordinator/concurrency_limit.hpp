#pragma once

#include <deque>
#include <map>
#include <optional>

#include "order_proxy/values.hpp"

namespace order_proxy {

/// Finds how many orders the legacy can work on at once without keeping them waiting.
///
/// It works in rounds. A round takes the median latency of the first orders that start under the current
/// limit, so a few slow calls change nothing. A median above the baseline means that calls wait in a line at
/// the legacy. The limit rises only while there is no line, and falls once the line is long.
///
/// The baseline is the latency without a line. No single round shows it, since a slow legacy and a crowded
/// one look alike. It is learnt from two rounds with very different loads and about the same latency.
class ConcurrencyLimit {
 public:
  /// One order's use of a slot.
  struct Sample {
    std::uint64_t id = 0;  ///< Grows in the order in which the slots were taken.
    int in_flight = 0;     ///< How many slots were taken then, with this one.
  };
  enum class Outcome {
    answered,
    failed,     ///< Its time counts, but is no reason to send more: a gateway may have cut it short.
    no_sample,  ///< The legacy did no work for it.
  };

  /// One worker that needs half a deadline for a call gets through this many calls in ten deadlines, which is
  /// within the default `--settle` of twelve.
  static constexpr int kFirstLimit = 20;

  ConcurrencyLimit(int ceiling, Duration deadline) : ceiling_(ceiling), deadline_(deadline) {}

  void configure(int ceiling, Duration deadline);
  [[nodiscard]] int limit() const { return std::min(limit_, ceiling_); }
  /// How many slots may be used now: the limit, or half of it in a round that checks whether a line is real.
  [[nodiscard]] int slots() const { return is_checking_ ? std::max(limit() / 2, 1) : limit(); }
  /// The median of the last round, or zero before the first.
  [[nodiscard]] Duration usual_latency() const { return usual_latency_; }

  /// An order takes a slot, which makes `in_flight` that are taken.
  Sample begin(int in_flight, Instant now);
  /// The order gives the slot back, and its calls have taken this long together.
  void end(Sample sample, Outcome outcome, Duration took, Instant now);
  /// Calls that hang would keep their slots, and end no round, long after the legacy is well again. If no
  /// call at all has ended for long, this lets a few more start beside them. Returns whether it has.
  bool make_room_beside_hung_calls(Instant now);

 private:
  /// How long calls took under a load.
  struct Reading {
    double in_flight = 0;
    Duration latency{};
  };
  struct Round {
    struct Call {
      Instant started;
      int in_flight = 0;
      std::optional<Duration> took;
    };

    std::map<std::uint64_t, Call> calls;  ///< By `Sample::id`.
    std::ptrdiff_t ended = 0;
    std::ptrdiff_t failed = 0;
    Duration bound_of_median{};  ///< The longest time among the first half of the calls to end.

    [[nodiscard]] bool has_mostly_ended() const { return 2 * ended > std::ssize(calls); }
    [[nodiscard]] bool knows_median(int fewest_samples, Instant now) const;
    [[nodiscard]] Reading reading(Instant now) const;
  };

  [[nodiscard]] bool shows_line(Duration latency) const;
  [[nodiscard]] bool shows_long_line(Duration latency) const;
  /// The load under which the latency would be acceptable, if all of it is waiting.
  [[nodiscard]] double bearable_load(Reading reading) const;

  void brake_if_all_are_late(Sample sample, Duration took);
  void close_round(Instant now);
  /// Returns whether a very different load has had about the same latency.
  bool learn_baseline(Reading reading);
  void rise(Reading reading);
  void fall_to(double limit, Reading cause);

  int ceiling_;
  Duration deadline_;
  int limit_ = kFirstLimit;
  double growth_ = 1;  ///< The share of the limit that the next rise adds. It is small after a fall.
  Duration usual_latency_{};
  Duration baseline_{};           ///< Zero until it is known, so that any latency passes for a line.
  std::deque<Reading> readings_;  ///< Of the last few rounds.
  Round round_;
  int rounds_in_line_ = 0;  ///< In a row, with a line that is too short to do harm.
  bool is_checking_ = false;
  /// The reading that made the limit fall from its last height.
  std::optional<Reading> crowded_;
  int rounds_to_rest_ =
      0;  ///< Before the limit may rise beyond what `crowded_` shows of the legacy's workers.
  bool has_risen_ = false;  ///< Since the last fall.

  int open_ = 0;
  Instant silent_since_;  ///< No call has ended since then, although some were open.
  std::uint64_t last_begun_ = 0;
  std::uint64_t last_ended_ = 0;    ///< The highest id among the calls that have ended.
  int slow_in_a_row_ = 0;           ///< Among the calls that no later call has overtaken.
  std::uint64_t braked_after_ = 0;  ///< `last_begun_` at the first brake since the last round closed, or 0.
};

}  // namespace order_proxy
