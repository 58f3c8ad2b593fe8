#include <fmt/format.h>

#include <array>
#include <regex>

#include "db/drivers/engine.hpp"

namespace order_proxy::sql {
namespace {

/// The tables of the schema that the ledger would go into, less those of extensions.
constexpr std::string_view kCountTables =
    "SELECT count(*) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace "
    "WHERE n.nspname = current_schema() AND c.relkind IN ('r', 'p') "
    "AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype = 'e')";

/// Text is compared byte by byte, as in SQLite, so that no locale can reorder an index.
constexpr auto kTranslations = std::to_array<std::pair<const char*, const char*>>({
    {R"(\bINTEGER\b)", "BIGINT"},
    {R"(\bTEXT\b)", R"(TEXT COLLATE "C")"},
    {R"(\bBLOB\b)", "BYTEA"},
    {" WITHOUT ROWID", ""},
    {R"(TIME_OF\(([\w.]+)\))", "to_timestamp($1 / 1000.0)"},
});

class PostgresqlEngine final : public Engine {
 public:
  [[nodiscard]] bool is_shared() const override { return true; }

  [[nodiscard]] std::string using_index(std::string_view /*name*/) const override { return ""; }
  [[nodiscard]] std::string_view position_function() const override { return "strpos"; }
  [[nodiscard]] std::string translate(std::string script) const override {
    for (const auto& [from, to] : kTranslations) script = std::regex_replace(script, std::regex(from), to);
    return script;
  }
  [[nodiscard]] const char* choose(const char* /*for_sqlite*/, const char* for_postgresql) const override {
    return for_postgresql;
  }

  [[nodiscard]] std::int64_t read_format(Connection& connection) const override {
    if (connection.number(kCountTables) == 0) return 0;
    if (connection.number(std::string(kCountTables) + " AND c.relname = 'order_proxy_format'") == 0) {
      throw std::runtime_error(
          "it holds tables, but not an order-proxy ledger: give the ledger a database or a schema of its "
          "own");
    }
    return connection.number("SELECT version FROM order_proxy_format");
  }
  void write_format(Connection& connection, int format) const override {
    connection.run_script(fmt::format("UPDATE order_proxy_format SET version = {}", format));
  }

  void allow_large_statements(Connection& /*connection*/) const override {}

  // Replicas that start together take turns, and all but the first find nothing to do. The name keeps a
  // replica that waits for the migration's locks from ending it as a stalled session.
  void begin_migration(Connection& connection) const override {
    connection.send("SET LOCAL lock_timeout = 0");
    connection.send("SET LOCAL application_name = 'order-proxy migration'");
    connection.query("SELECT pg_advisory_xact_lock($1)", {kApplicationId});
  }

  void lock_tables(Connection& connection, std::string_view tables) const override {
    connection.query(fmt::format("LOCK TABLE {}", tables));
  }
  void write_without_sync(Connection& connection, const std::function<void()>& work) const override {
    Transaction transaction(connection, Access::write);
    connection.send("SET LOCAL synchronous_commit = off");
    work();
    transaction.commit();
  }
  [[nodiscard]] std::optional<std::int64_t> size_of_log(Connection& /*connection*/) const override {
    return std::nullopt;
  }
  [[nodiscard]] bool drop_old_versions(Connection& connection) const override {
    connection.run_script("VACUUM orders, error_texts");
    return true;
  }
  [[nodiscard]] std::vector<std::string> flaws_of_storage(Connection& /*connection*/) const override {
    return {};
  }
  [[nodiscard]] bool copy_to_file(Connection& /*connection*/, const std::string& /*path*/) const override {
    return false;
  }
};

}  // namespace

const Engine& postgresql_engine() {
  static const PostgresqlEngine kEngine;
  return kEngine;
}

}  // namespace order_proxy::sql
