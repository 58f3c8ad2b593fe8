#pragma once

#include <memory>
#include <string>

#include "db/drivers/sql.hpp"

namespace order_proxy::sql {

/// Opening changes nothing in the file. With `Access::write` a missing file is created.
std::unique_ptr<Connection> open_sqlite(const std::string& path, Access access);

/// An empty database in a temporary file without a name, which is gone once the connection or the process is.
std::unique_ptr<Connection> open_scratch();

/// Turns on the write-ahead log. It is apart from opening because it writes: first see that it is a ledger.
void start_sqlite_log(Connection& connection);

}  // namespace order_proxy::sql
