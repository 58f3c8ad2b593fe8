#pragma once

#include <string>
#include <vector>

#include "ops/reports/reconcile.hpp"

namespace order_proxy::ledger_commands {

/// Reads a CSV file of the legacy's orders, or standard input for `-`: a `reference` column, and perhaps a
/// `legacy_id`. The result is sorted, and has no order twice. Throws with the line, the cause and the cure.
std::vector<reports::Existing> read_dump(const std::string& path);

}  // namespace order_proxy::ledger_commands
