#pragma once

#include <string>

#include "db/drivers/sql.hpp"

// Each function is its own transaction, and records the change in the table `pauses`.

namespace order_proxy::db {

/// Sets the fact `paused`, which stops new calls on every replica. False, and nothing changes, if it was set.
bool pause(sql::Connection& connection, const std::string& reason, const std::string& by);
/// False if it was not paused.
bool resume(sql::Connection& connection, const std::string& by);

}  // namespace order_proxy::db
