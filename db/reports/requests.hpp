#pragma once

#include <vector>

#include "db/ledger/requests.hpp"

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

/// The latest first, from the last 20,000 refusals at most. It reads within the caller's transaction.
std::vector<Holdup> holdups(sql::Connection& connection);

/// The last 100 refused requests under the fence of this reference, the latest first.
std::vector<db::RecordedRequest> refusals(sql::Connection& connection, const Reference& reference,
                                          const std::optional<ResourceName>& resource = std::nullopt);

}  // namespace order_proxy::reports
