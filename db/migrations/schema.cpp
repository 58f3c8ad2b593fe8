#include "db/migrations/schema.hpp"

#include <fmt/format.h>

#include <array>

#include "db/drivers/engine.hpp"
#include "db/history/heartbeat.hpp"
#include "db/migrations/format_1.hpp"
#include "util/text/units.hpp"

namespace order_proxy::db {
namespace {

constexpr const char* kFormat1OfSqlite =
#include "sqlite_001.inc"
    ;
constexpr const char* kFormat1OfPostgresql =
#include "postgresql_001.inc"
    ;
constexpr const char* kFormat2OfSqlite =
#include "sqlite_002.inc"
    ;
constexpr const char* kFormat2OfPostgresql =
#include "postgresql_002.inc"
    ;
constexpr std::string_view kFormat3 =
#include "003.inc"
    ;

struct Migrating {
  sql::Connection& connection;
  const sql::Engine& engine;
  const KeySource& keys;
  const OnProgress& on_progress;

  /// Runs a script that serves both databases. A line "-- Step: TEXT" begins each part, and is its progress.
  void run_steps(std::string_view script) const {
    constexpr std::string_view kStep = "\n-- Step: ";
    for (std::size_t start = script.find(kStep); start != std::string_view::npos;) {
      const std::size_t end = script.find(kStep, start + 1);
      const std::string_view step = script.substr(start, end - start);
      const std::string_view title = step.substr(kStep.size());
      on_progress(title.substr(0, title.find('\n')));
      connection.run_script(engine.translate(std::string(step)));
      start = end;
    }
  }
};

void to_format_1(const Migrating& it) {
  it.connection.run_script(it.engine.choose(kFormat1OfSqlite, kFormat1OfPostgresql));
}

void to_format_2(const Migrating& it) {
  it.on_progress("adding the tables of format 2");
  it.connection.run_script(it.engine.choose(kFormat2OfSqlite, kFormat2OfPostgresql));
  convert_format_1(it.connection, it.keys, it.on_progress);
}

void to_format_3(const Migrating& it) {
  // This waits for the transactions of replicas that still run, in the order in which those take locks.
  it.engine.lock_tables(it.connection, "fences, orders");
  it.run_steps(kFormat3);
}

constexpr std::array kMigrations = {to_format_1, to_format_2, to_format_3};

}  // namespace

int current_format() {
  return kMigrations.size();
}

int read_format(sql::Connection& connection) {
  const std::int64_t format = connection.engine().read_format(connection);
  if (format > current_format()) {
    throw std::runtime_error(
        fmt::format("it has format {}, and this release knows only up to {}: use a newer release", format,
                    current_format()));
  }
  return static_cast<int>(format);
}

void migrate(sql::Connection& connection, const KeySource& keys, int target, const OnProgress& on_progress) {
  const Migrating migrating{connection, connection.engine(), keys, on_progress};
  migrating.engine.begin_migration(connection);
  const int format = read_format(connection);
  if (format >= target) return;

  const Instant began = std::chrono::steady_clock::now();
  for (const auto migration : std::span(kMigrations).first(target).subspan(format)) migration(migrating);
  if (format > 0)
    carry_tending_over(connection, std::chrono::ceil<Duration>(std::chrono::steady_clock::now() - began));
  migrating.engine.write_format(connection, target);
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
