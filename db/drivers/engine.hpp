#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/drivers/sql.hpp"

namespace order_proxy::sql {

/// What SQLite and PostgreSQL do differently. An engine has no state: `Connection::engine` gives the one that
/// belongs to a connection.
class Engine {
 public:
  virtual ~Engine() = default;

  /// Whether several processes may serve the ledger, with transactions that write at the same time.
  [[nodiscard]] virtual bool is_shared() const = 0;

  // Spelling.

  /// Goes after a table's name. It asks for this index, or with an empty name for the primary key.
  [[nodiscard]] virtual std::string using_index(std::string_view name) const = 0;
  /// The function that gives the position of its second argument in its first, or 0.
  [[nodiscard]] virtual std::string_view position_function() const = 0;
  /// Translates a script that may use the types INTEGER, TEXT and BLOB, WITHOUT ROWID, CREATE OR REPLACE
  /// VIEW, and TIME_OF(column) for a time in milliseconds that people are to read.
  [[nodiscard]] virtual std::string translate(std::string script) const = 0;
  /// For the first formats, which have a script for each database.
  [[nodiscard]] virtual const char* choose(const char* for_sqlite, const char* for_postgresql) const = 0;

  // The ledger's format.

  /// 0 if the database is empty. Throws if it holds something other than a ledger.
  [[nodiscard]] virtual std::int64_t read_format(Connection& connection) const = 0;
  virtual void write_format(Connection& connection, int format) const = 0;
  /// Outside a transaction: readies a connection for statements that rewrite the whole ledger.
  virtual void allow_large_statements(Connection& connection) const = 0;
  /// Comes first in a migration's transaction. It waits for any other migration to end.
  virtual void begin_migration(Connection& connection) const = 0;

  // Upkeep.

  /// Keeps everyone else from these tables, given as a list, until the write transaction ends.
  virtual void lock_tables(Connection& connection, std::string_view tables) const = 0;
  /// Runs `work` in a write transaction whose commit does not wait for the disk.
  virtual void write_without_sync(Connection& connection, const std::function<void()>& work) const = 0;
  /// Of the write-ahead log, if that is a file of the ledger's own.
  [[nodiscard]] virtual std::optional<std::int64_t> size_of_log(Connection& connection) const = 0;
  /// Gives up the older versions of the orders' rows. False if a reader still holds on to them.
  [[nodiscard]] virtual bool drop_old_versions(Connection& connection) const = 0;
  /// What the database finds wrong with its own pages and indexes.
  [[nodiscard]] virtual std::vector<std::string> flaws_of_storage(Connection& connection) const = 0;
  /// Copies one snapshot to the empty SQLite file at `path`. False if the database has no way to do that.
  [[nodiscard]] virtual bool copy_to_file(Connection& connection, const std::string& path) const = 0;
};

const Engine& sqlite_engine();
const Engine& postgresql_engine();

/// "OPrx". It marks a SQLite file as a ledger, and names PostgreSQL's lock for migrations.
inline constexpr std::int64_t kApplicationId = 0x4F507278;

}  // namespace order_proxy::sql
