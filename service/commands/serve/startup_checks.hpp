#pragma once

#include "config/settings.hpp"
#include "db/ledger/store.hpp"

namespace order_proxy {

/// Holds the settings against what the ledger has been through, before the first order. It warns of what the
/// protocol will deal with, and throws on a change that would take protection from orders in the ledger.
/// Returns how long no POST may go out.
Duration take_over(sql::Connection& ledger, const Settings& settings);

}  // namespace order_proxy
