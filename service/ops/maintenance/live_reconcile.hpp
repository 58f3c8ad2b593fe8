#pragma once

#include "db/drivers/sql.hpp"
#include "ops/maintenance/inspector.hpp"
#include "ops/reports/reconcile.hpp"

namespace order_proxy::maintenance {

/// Looks each confirmed order of the filter up at the legacy, one at a time and at least `interval` apart,
/// and returns how many orders matched. It leaves imports out, and cannot find ghosts. Throws if the orders
/// are of several consumers, if the credential is refused, or if calls are paused or the lookup keeps
/// failing.
std::int64_t reconcile_live(sql::Connection& ledger, Inspector& inspector, const reports::Filter& filter,
                            std::chrono::microseconds interval, const reports::OnDiscrepancy& report);

}  // namespace order_proxy::maintenance
