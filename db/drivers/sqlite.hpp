#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "db/drivers/sql.hpp"

namespace order_proxy::sql {

/// Opening changes nothing in the file. With `Access::write` a missing file is created.
std::unique_ptr<Connection> open_sqlite(const std::string& path, Access access);

/// An empty database in a temporary file without a name, which is gone once the connection or the process is.
std::unique_ptr<Connection> open_scratch();

/// Turns on the write-ahead log. It is apart from opening because it writes: first see that it is a ledger.
void start_sqlite_log(Connection& connection);

struct TableColumn {
  std::string name;
  std::string type;
};
using TableColumns = std::vector<TableColumn>;

/// The tables of two databases with the same schema, by name. At least one of the two must be SQLite's.
std::map<std::string, TableColumns> tables_of_either(Connection& one, Connection& other);

}  // namespace order_proxy::sql
