#pragma once

#include <functional>
#include <optional>
#include <string>

#include "db/drivers/sql.hpp"
#include "db/ledger/sealing.hpp"

namespace order_proxy::reports {

/// Reads every order, and tells of each thing in the ledger that the protocol cannot have written. Without
/// keys it does not look into sealed values. Returns how many orders it read.
std::int64_t verify(sql::Connection& connection, const std::optional<db::Keys>& keys,
                    const std::function<void(const std::string& flaw)>& report);

}  // namespace order_proxy::reports
