#pragma once

#include <string>
#include <vector>

#include "db/reports/dump.hpp"

namespace order_proxy::ledger_commands {

/// The names of a dump's columns.
struct DumpColumns {
  std::vector<std::string> reference;    ///< One for the whole reference, or one for each part.
  std::optional<std::string> legacy_id;  ///< Without it, a column `legacy_id` is used if there is one.
};

/// Reads a CSV file of the legacy's orders, or standard input for `-`. The result is not sorted yet. Throws
/// with the line, the cause and the cure.
reports::Dump read_dump(const std::string& path, const DumpColumns& columns);

}  // namespace order_proxy::ledger_commands
