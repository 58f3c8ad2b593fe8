#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "db/drivers/sql.hpp"
#include "db/reports/outages.hpp"

namespace order_proxy::reports {

/// How long the legacy took to answer, however late.
struct Latency {
  /// The answers that came within each step, and not within the step before.
  std::map<Duration, std::int64_t> steps;

  [[nodiscard]] std::int64_t answers() const;
  /// The step within which this share of the answers came, if there were any.
  [[nodiscard]] std::optional<Duration> within(double share) const;
};

/// Of the orders that have a history: neither imports nor what retention has removed.
struct Stats {
  struct Period {
    WallTime start;
    ByState orders{};  ///< Created in the period, by the state that they have now.
  };

  ByState orders{};
  std::int64_t replayed = 0;     ///< Of a batch only: see `Batch`.
  std::int64_t turned_away = 0;  ///< Requests that got `not-sent` or `queue-full`. Of a filter of times only.
  std::int64_t posts = 0;
  std::int64_t unsent_posts = 0;  ///< Those of `posts` that never left.
  std::int64_t overdue = 0;       ///< POSTs that outlasted the deadline.
  std::int64_t unanswered = 0;    ///< POSTs and DELETEs with no answer, or with one that may be a gateway's.
  std::int64_t recovered = 0;     ///< Orders that a lookup found after their answer was lost.
  std::int64_t purged = 0;        ///< Attempts that a DELETE removed.
  Latency post_latency;
  Latency delete_latency;
  std::vector<OutageReport> outages;  ///< Of a filter of times only.
  Duration period{};
  std::vector<Period> over_time;  ///< Without gaps, oldest first, and at most about 120.

  [[nodiscard]] double timeout_rate() const;
  /// The POSTs that left and got no answer from the legacy itself, but for those that are within their
  /// deadline.
  [[nodiscard]] std::int64_t unanswered_posts() const;
  /// The least that the answers heard would justify. Calls that were never answered may have taken longer.
  [[nodiscard]] std::optional<Duration> suggested_settle() const;
};

/// With no criterion but times on whole minutes, this reads no order at all. Else it reads those that match.
/// The orders of a batch count as they ended for that batch, unless the filter also asks how they stand now.
Stats stats(sql::Connection& connection, const Filter& filter);

}  // namespace order_proxy::reports
