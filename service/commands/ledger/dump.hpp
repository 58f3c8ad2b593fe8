#pragma once

#include <string>

#include "ops/reports/dump.hpp"

namespace order_proxy::ledger_commands {

/// Reads a CSV file of the legacy's orders, or standard input for `-`: a `reference` column, and perhaps a
/// `legacy_id`. Throws with the line, the cause and the cure.
reports::Dump read_dump(const std::string& path);

}  // namespace order_proxy::ledger_commands
