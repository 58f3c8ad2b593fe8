#pragma once

#include "db/drivers/sql.hpp"

namespace order_proxy::db {

/// Makes a ledger in the empty database `to` that holds every row of `from`, reads it back and throws if it
/// differs. One of the two is SQLite. Both are in transactions of the caller's, and need no key.
void transfer(sql::Connection& from, sql::Connection& to);

}  // namespace order_proxy::db
