#include "db/migrations/schema.hpp"

#include <fmt/format.h>

#include <array>

#include "db/ledger/heartbeat.hpp"
#include "db/migrations/format_1.hpp"
#include "util/text/units.hpp"

namespace order_proxy::db {
namespace {

/// "OPrx" in the header of a SQLite file.
constexpr std::int64_t kApplicationId = 0x4F507278;

struct Migration {
  const char* sqlite;
  const char* postgresql;
  /// Runs after the script, for what SQL cannot do.
  void (*convert)(sql::Connection&, const KeySource&) = nullptr;
};

constexpr const char* kFormat3 =
#include "003.inc"
    ;

constexpr std::array kMigrations = {
    Migration{
#include "sqlite_001.inc"
        ,
#include "postgresql_001.inc"
    },
    Migration{
#include "sqlite_002.inc"
        ,
#include "postgresql_002.inc"
        , convert_format_1},
    Migration{kFormat3, kFormat3},
};

/// The tables of the schema that the ledger would go into, less those of extensions.
constexpr std::string_view kCountTables =
    "SELECT count(*) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace "
    "WHERE n.nspname = current_schema() AND c.relkind IN ('r', 'p') "
    "AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype = 'e')";

std::int64_t scalar(sql::Connection& connection, std::string_view statement) {
  std::int64_t value = 0;
  connection.query(statement, {}, [&](const sql::Row& row) { value = row.integer(0); });
  return value;
}

std::int64_t sqlite_format(sql::Connection& connection) {
  const std::int64_t application = scalar(connection, "PRAGMA application_id");
  if (application == 0 && scalar(connection, "SELECT count(*) FROM sqlite_schema") == 0) return 0;
  if (application != kApplicationId)
    throw std::runtime_error("it is a database, but not an order-proxy ledger");
  return scalar(connection, "PRAGMA user_version");
}

std::int64_t postgresql_format(sql::Connection& connection) {
  if (scalar(connection, kCountTables) == 0) return 0;
  if (scalar(connection, std::string(kCountTables) + " AND c.relname = 'order_proxy_format'") == 0) {
    throw std::runtime_error(
        "it holds tables, but not an order-proxy ledger: give the ledger a database or a schema of its own");
  }
  return scalar(connection, "SELECT version FROM order_proxy_format");
}

// Replicas that start together take turns, and all but the first find nothing to do. The name keeps a replica
// that waits for the migration's locks from ending it as a stalled session.
void wait_for_other_migrations(sql::Connection& connection) {
  connection.send("SET LOCAL lock_timeout = 0");
  connection.send("SET LOCAL application_name = 'order-proxy migration'");
  connection.query("SELECT pg_advisory_xact_lock($1)", {kApplicationId});
}

}  // namespace

int current_format() {
  return kMigrations.size();
}

int read_format(sql::Connection& connection) {
  const std::int64_t format = connection.dialect() == sql::Dialect::sqlite ? sqlite_format(connection)
                                                                           : postgresql_format(connection);
  if (format > current_format()) {
    throw std::runtime_error(
        fmt::format("it has format {}, and this release knows only up to {}: use a newer release", format,
                    current_format()));
  }
  return static_cast<int>(format);
}

void migrate(sql::Connection& connection, const KeySource& keys, int target) {
  const bool is_sqlite = connection.dialect() == sql::Dialect::sqlite;
  if (!is_sqlite) wait_for_other_migrations(connection);
  const int format = read_format(connection);
  if (format >= target) return;

  for (const Migration& migration : std::span(kMigrations).first(target).subspan(format)) {
    connection.run_script(is_sqlite ? migration.sqlite : migration.postgresql);
    if (migration.convert != nullptr) migration.convert(connection, keys);
  }
  if (format > 0) mark_tended(connection);
  connection.run_script(
      is_sqlite ? fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, target)
                : fmt::format("UPDATE order_proxy_format SET version = {}", target));
}

std::optional<std::string> read_fact(sql::Connection& connection, std::string_view name) {
  std::optional<std::string> value;
  connection.query("SELECT value FROM facts WHERE name = $1", {name},
                   [&](const sql::Row& row) { value = row.text(0); });
  return value;
}

std::optional<std::int64_t> read_number(sql::Connection& connection, std::string_view name) {
  return parse_count(read_fact(connection, name).value_or(""));
}

void write_fact(sql::Connection& connection, std::string_view name, std::optional<std::string_view> value) {
  if (!value) return connection.send("DELETE FROM facts WHERE name = $1", {name});
  connection.send("INSERT INTO facts VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
                  {name, sql::Blob{*value}});
}

}  // namespace order_proxy::db
