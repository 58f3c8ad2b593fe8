#pragma once

#include "config/config.hpp"
#include "db/ledger/store.hpp"

namespace order_proxy {

/// Runs before the first order. Checks the settings against those that the ledger was last served with, and
/// throws on a change that would take protection from its orders. Then starts to tend the ledger.
/// Returns how long no POST may go out, for each resource.
std::map<ResourceName, Duration> take_over(db::Store& store, const Config& config);

}  // namespace order_proxy
