#pragma once

#include "config/config.hpp"
#include "db/drivers/sql.hpp"

namespace order_proxy {

/// Records the resources as served. Throws, and records nothing, if that would leave an unsettled order
/// without a resource, or read the repeat of an order in another way than the order itself.
void take_over_resources(sql::Connection& ledger, const Config& config);

/// After the first beat. Without a lookup, only an import keeps a blind DELETE away from orders that the
/// ledger does not know.
void await_imports(sql::Connection& ledger, const Config& config);

}  // namespace order_proxy
