#pragma once

#include <array>
#include <optional>
#include <vector>

#include "db/drivers/sql.hpp"
#include "order_proxy/order.hpp"

// The table `outages` has the times in which a legacy's calls kept failing. All replicas share its rows: any
// of them may begin an outage, and any may end it. Only a resource's latest row ever changes.

namespace order_proxy::db {

struct Outage {
  ResourceName resource;
  std::int64_t number = 0;  ///< From 1, within the resource.
  Verb call = Verb::post;   ///< The kind of call that fails. DELETE means that orders are still placed.
  std::string cause;        ///< Of the latest failure.
  std::int64_t failed_calls = 0;
  WallTime started_at{};
  WallTime last_failure_at{};
  /// If no call has told more by this time, the outage counts as having ended with its last failure.
  WallTime lapses_at{};
  std::optional<WallTime> ended_at;
  OrderId first_order = 0;  ///< No earlier order counts as having waited.
};

/// What one process has seen of a resource's calls.
struct HealthReport {
  ResourceName resource;
  /// By `Verb`: when a call of that kind last showed that such calls work.
  std::array<WallTime, kNames<Verb>.size()> worked_at{};
  /// Set if calls keep failing. Its `failed_calls` are those that have not been reported yet.
  std::optional<Outage> failing;
  bool continues = false;  ///< This process's last report was of failures too.
};

/// Begins, extends or ends the resource's outage. Writes only if something has
/// changed. Returns whether there is an outage now.
bool report_health(sql::Connection& connection, const HealthReport& report);

/// The outages that meet a condition, the latest first. One that has lapsed comes with its end. It reads
/// within the caller's transaction.
std::vector<Outage> read_outages(sql::Connection& connection, std::string_view condition,
                                 std::span<const sql::Value> parameters, int limit);

}  // namespace order_proxy::db
