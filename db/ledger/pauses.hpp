#pragma once

#include <span>
#include <string>

#include "db/drivers/sql.hpp"
#include "order_proxy/values.hpp"

// Each function is its own transaction, and records the change in the table `pauses`.

namespace order_proxy::db {

/// Stops new calls for these resources on every replica. False, and nothing changes, if all were paused.
bool pause(sql::Connection& connection, std::span<const ResourceName> resources, const std::string& reason,
           const std::string& by);
/// False if none was paused.
bool resume(sql::Connection& connection, std::span<const ResourceName> resources, const std::string& by);

}  // namespace order_proxy::db
