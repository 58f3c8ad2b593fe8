#pragma once

#include "db/ledger/store.hpp"

namespace order_proxy::maintenance {

/// Marks a ledger that has been put back to an earlier time, and stops any replica that serves it. Returns
/// how many orders were unsettled, and are now stuck. It may be interrupted and run again.
std::int64_t mark_restored(db::Store& store);

}  // namespace order_proxy::maintenance
