#pragma once

#include <stop_token>

#include "db/ledger/store.hpp"

// Amendments of the whole ledger. Each may be interrupted and run again.

namespace order_proxy::maintenance {

/// Marks a ledger that has been put back to an earlier time, and stops any replica that serves it. Returns
/// how many orders were unsettled, and are now stuck.
std::int64_t mark_restored(db::Store& store);

/// Forgets the orders that have been settled since before this time, but for tombstones. Returns how many.
std::int64_t expire(db::Store& store, WallTime before, const std::stop_token& stop = {});

}  // namespace order_proxy::maintenance
