#pragma once

#include <optional>
#include <string>

#include "db/drivers/postgresql.hpp"
#include "order_proxy/values.hpp"

// Where a ledger and its key are.

namespace order_proxy::db {

struct Location {
  std::string where;               ///< The value of --ledger. It may hold a password: show `name()`.
  std::optional<Secret> seal_key;  ///< Without it, the key is in `key_file()`.
  sql::PostgresqlOptions server;   ///< Of no effect on a file.

  /// Whether the ledger is a file, with its key and its lock beside it. If not, it is on a server.
  [[nodiscard]] bool is_file() const;
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string key_file() const { return where + ".key"; }
  /// Where a rekey has the new key until the ledger is wrapped by it.
  [[nodiscard]] std::string next_key_file() const;
  /// Where a restore has the new ledger while it moves the old one aside. Until it is gone, nothing opens.
  [[nodiscard]] std::string restored_file() const;
};

/// The location, with the key from ORDER_PROXY_SEAL_KEY or the file in ORDER_PROXY_SEAL_KEY_FILE.
Location locate(std::string where, sql::PostgresqlOptions server = {});

/// The operator's key, from the environment or else the key file, if either has one.
std::optional<Secret> find_key(const Location& location);
/// Throws, naming `source`, unless this is 64 hex digits.
Secret key_from(std::string_view hex, std::string_view source);

}  // namespace order_proxy::db
