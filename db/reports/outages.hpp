#pragma once

#include "db/ledger/outages.hpp"
#include "db/reports/filter.hpp"

namespace order_proxy::reports {

/// An outage, and what has become of the orders that it held up.
struct OutageReport {
  db::Outage outage;
  /// The orders that were unsettled or turned away while it lasted, as they stand now. An order that was
  /// turned away and never came again counts as `not_sent`.
  ByState waited{};
};

/// The outages that last now, on any replica. It reads within the caller's transaction.
std::vector<db::Outage> present_outages(sql::Connection& connection);

/// The latest 20 outages within the filter's times and resource.
std::vector<OutageReport> outages(sql::Connection& connection, const Filter& filter);

}  // namespace order_proxy::reports
