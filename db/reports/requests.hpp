#pragma once

#include <vector>

#include "db/ledger/requests.hpp"
#include "db/reports/filter.hpp"

// What the table `requests` says of orders that were refused.

namespace order_proxy::reports {

/// A consumer whose orders have lately not reached the legacy, on any replica.
struct Holdup {
  ConsumerId consumer;  ///< Empty if it is the breaker that all consumers share.
  std::string cause;
  std::int64_t requests = 0;  ///< That were turned away. Queued orders wait without any.
  WallTime first_at{};
  WallTime last_at{};
  ResourceName resource;
};

/// The latest first, from the last 20,000 refusals at most, without those of a pause. It reads within the
/// caller's transaction.
std::vector<Holdup> holdups(sql::Connection& connection);

struct Refusals {
  std::vector<db::RecordedRequest> latest;  ///< Up to 50, the latest first.
  std::int64_t total = 0;
};

/// The refused requests that match the filter's `fence`, `part` and `resource`. Any other criterion throws
/// `std::invalid_argument`.
Refusals refusals(sql::Connection& connection, const Filter& filter);

}  // namespace order_proxy::reports
