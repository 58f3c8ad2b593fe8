#pragma once

#include <map>
#include <optional>
#include <vector>

#include "order_proxy/values.hpp"

namespace order_proxy {

/// Finds how many orders the legacy can work on at once and still answer well within the deadline.
///
/// It works in rounds. Each takes the median latency of the first orders that start under the current limit,
/// so a few slow calls change nothing. If that is short, the limit rises. If it is long, the limit falls, but
/// only for as long as that helps: a legacy that is slow whatever the load gets its slots back. Like Envoy's
/// adaptive concurrency filter and Netflix's gradient limit, it compares latency with a baseline. Unlike them
/// it accepts queueing up to a third of the deadline, since only time-outs do harm here.
class ConcurrencyLimit {
 public:
  using SampleId = std::uint64_t;
  enum class Outcome {
    answered,
    failed,     ///< Its time counts, but is no reason to send more: a gateway may have cut it short.
    no_sample,  ///< The legacy did no work for it.
  };

  ConcurrencyLimit(int ceiling, Duration deadline) : ceiling_(ceiling), deadline_(deadline) {}

  void configure(int ceiling, Duration deadline);
  [[nodiscard]] int limit() const { return std::min(limit_, ceiling_); }
  /// The median of the last round, or zero before the first.
  [[nodiscard]] Duration usual_latency() const { return usual_latency_; }

  /// An order takes a slot, which makes `in_flight` that are taken.
  SampleId begin(int in_flight, Instant now);
  /// It gives the slot back, and its calls have taken this long together.
  void end(SampleId id, Outcome outcome, Duration took, Instant now);
  /// Calls that hang would keep their slots, and end no round, long after the legacy is well again. This lets
  /// a few more start beside them. Returns whether it has.
  bool make_room_beside_hung_calls(int in_flight, Instant now);

 private:
  struct Sample {
    Instant started;
    int in_flight = 0;
    std::optional<Duration> took;
  };
  /// Where a series of reductions began.
  struct Descent {
    int limit = 0;
    double in_flight = 0;  ///< Of its second round, or 0 before that.
    Duration latency{};
  };

  [[nodiscard]] std::optional<Duration> median(Instant now, int most_in_flight) const;
  void close_round(Instant now);
  void begin_round();
  /// `most` and `in_flight` are the highest and the mean number in flight that the round's orders met.
  void raise(int most, double in_flight, Duration latency);
  void lower(double in_flight, Duration latency);

  static constexpr int kFirstLimit = 32;

  int ceiling_;
  Duration deadline_;
  int limit_ = kFirstLimit;
  Duration usual_latency_{};
  Duration baseline_ = kForever;  ///< The latency that is not caused by our own load.
  std::optional<Descent> descent_;

  SampleId last_id_ = 0;
  std::map<SampleId, Sample> round_;
  std::ptrdiff_t ended_ = 0;
  std::ptrdiff_t failed_ = 0;
  Duration bound_of_median_{};
};

}  // namespace order_proxy
