#pragma once

#include <memory>
#include <optional>
#include <string>

#include "db/ledger/store.hpp"

// From the value of --ledger to something that can be used. Whatever goes wrong is thrown as a
// std::runtime_error that names the ledger, the cause and the next step.

namespace order_proxy::db {

struct Location {
  std::string where;               ///< The value of --ledger. It may hold a password: show `name()`.
  std::optional<Secret> seal_key;  ///< Without it, the key is in `key_file()`.
  /// For one statement of a PostgreSQL ledger. Commands have none, since they may read all of it.
  std::optional<Duration> time_limit;

  [[nodiscard]] bool is_postgresql() const;
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string key_file() const { return where + ".key"; }
  /// Where a rekey has the new key until the ledger is wrapped by it.
  [[nodiscard]] std::string next_key_file() const;
  /// Where a restore has the new ledger while it moves the old one aside. Until it is gone, nothing opens.
  [[nodiscard]] std::string restored_file() const;
};

/// The location, with the key from ORDER_PROXY_SEAL_KEY or the file in ORDER_PROXY_SEAL_KEY_FILE.
Location locate(std::string where, std::optional<Duration> time_limit = std::nullopt);

/// For queries, which see no secrets and so need no key.
std::unique_ptr<sql::Connection> open_reader(const Location& location);

enum class IfMissing { create, refuse };
Store open_store(const Location& location, IfMissing if_missing);
/// For `transfer`, which must overwrite nothing.
std::unique_ptr<sql::Connection> open_empty(const Location& location);

/// The operator's key, from the environment or else the key file, if either has one.
std::optional<Secret> find_key(const Location& location);
/// Throws, naming `source`, unless this is 64 hex digits.
Secret key_from(std::string_view hex, std::string_view source);
/// The ledger's own keys, if this is the operator's key that wraps them. Writes nothing.
std::optional<Keys> read_keys(sql::Connection& connection, const Secret& operator_key);

/// Makes a file's content durable, or a folder's names.
void sync_path(const std::string& path);
/// Makes a file that only its owner can read, and is durable when this returns.
void write_key_file(const std::string& path, const Secret& key);

/// Held by the one process that may serve a SQLite ledger. It ends with the process, however that ends.
/// On a PostgreSQL ledger it does nothing.
class ServiceLock {
 public:
  explicit ServiceLock(const Location& location);
  ServiceLock(const ServiceLock&) = delete;
  ServiceLock& operator=(const ServiceLock&) = delete;
  ~ServiceLock();

 private:
  int descriptor_ = -1;
};

/// The error with the ledger's name and, for damage, the next step.
std::runtime_error failure_to_open(const Location& location, const std::exception& error);

}  // namespace order_proxy::db
