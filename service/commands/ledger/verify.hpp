#pragma once

#include <functional>

#include "db/ledger/open.hpp"

// What backup, restore and copy share with verify.

namespace order_proxy::ledger_commands {

/// Where the user keeps the ledger's key, for a message.
std::string place_of_key(const db::Location& location);

/// Reads a whole ledger of any format, and returns how many orders it has.
std::int64_t find_flaws(sql::Connection& ledger, const std::optional<db::Keys>& keys,
                        const std::function<void(const std::string& flaw)>& report);

}  // namespace order_proxy::ledger_commands
