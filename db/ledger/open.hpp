#pragma once

#include <memory>
#include <optional>
#include <string>

#include "db/ledger/location.hpp"
#include "db/ledger/store.hpp"

// From the value of --ledger to something that can be used. Whatever goes wrong is thrown as a
// std::runtime_error that names the ledger, the cause and the next step.

namespace order_proxy::db {

/// Only reads, and takes the ledger in whatever format it has.
std::unique_ptr<sql::Connection> open_any_format(const Location& location);
/// For queries, which see no secrets and so need no key. Of an earlier format they get an upgraded copy.
std::unique_ptr<sql::Connection> open_reader(const Location& location);

enum class IfMissing { create, refuse };
/// Upgrades a SQLite ledger of an earlier format, unless it is being served. On PostgreSQL that would stop
/// the replicas of the earlier release, so there it is left to `upgrade`.
Store open_store(const Location& location, IfMissing if_missing);
/// For `transfer`, which must overwrite nothing.
std::unique_ptr<sql::Connection> open_empty(const Location& location);

/// The ledger's own keys, if this is the operator's key that wraps them. Writes nothing.
std::optional<Keys> read_keys(sql::Connection& connection, const Secret& operator_key);

/// The same with the location's key. Throws if that is missing or wrong.
Keys unlock_keys(sql::Connection& connection, const Location& location);

/// Makes a file's content durable, or a folder's names.
void sync_path(const std::string& path);
void sync_folder_of(const std::string& path);
/// Makes a file that only its owner can read, and is durable when this returns.
void write_key_file(const std::string& path, const Secret& key);

/// Gives the location back, unless a service could lose orders there, or may have lost them. It creates no
/// file.
Location fit_to_serve(Location location);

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

/// Brings a ledger of an earlier format up to today's, in one transaction. It tells `on_progress` of each
/// step.
void upgrade(const Location& location, const ServiceLock& held,
             const std::function<void(int format, std::string_view step)>& on_progress = nullptr);

/// The error with the ledger's name and, for damage, the next step.
std::runtime_error failure_to_open(const Location& location, const std::exception& error);

}  // namespace order_proxy::db
