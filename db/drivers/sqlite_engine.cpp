#include <fmt/format.h>

#include <chrono>
#include <filesystem>
#include <regex>
#include <thread>

#include "db/drivers/engine.hpp"
#include "db/drivers/sqlite.hpp"

namespace order_proxy::sql {
namespace {

std::string path_of(Connection& connection) {
  std::string path;
  connection.query("SELECT file FROM pragma_database_list WHERE name = 'main'", {},
                   [&](const Row& row) { path = row.text(0); });
  return path;
}

/// Whether every reader that was open before this call has ended. It commits something, and then sees whether
/// a checkpoint reaches that commit. The second connection keeps writers out of the checkpoint.
bool earlier_readers_have_ended(Connection& connection) {
  connection.run_script(fmt::format("PRAGMA application_id = {}", kApplicationId));
  const auto guard = open_sqlite(path_of(connection), Access::write);
  const Transaction no_writer(*guard, Access::write);
  bool is_whole = false;
  connection.query("PRAGMA wal_checkpoint(PASSIVE)", {}, [&](const Row& row) {
    is_whole = row.integer(0) == 0 && row.integer(1) == row.integer(2);
  });
  return is_whole;
}

/// While it lives, commits are not synced. If syncing cannot be turned on again, the process ends.
class Unsynced {
 public:
  explicit Unsynced(Connection& connection) : connection_(connection) {
    connection.run_script("PRAGMA synchronous = NORMAL");
  }
  Unsynced(const Unsynced&) = delete;
  Unsynced& operator=(const Unsynced&) = delete;
  ~Unsynced() { connection_.run_script("PRAGMA synchronous = FULL"); }

 private:
  Connection& connection_;
};

class SqliteEngine final : public Engine {
 public:
  [[nodiscard]] bool is_shared() const override { return false; }

  // SQLite keeps no statistics here, so it has to be told.
  [[nodiscard]] std::string using_index(std::string_view name) const override {
    return name.empty() ? "NOT INDEXED" : fmt::format("INDEXED BY {}", name);
  }
  [[nodiscard]] std::string_view position_function() const override { return "instr"; }
  [[nodiscard]] std::string translate(std::string script) const override {
    script = std::regex_replace(script, std::regex(R"(CREATE OR REPLACE VIEW (\w+))"),
                                "DROP VIEW IF EXISTS $1; CREATE VIEW $1");
    return std::regex_replace(script, std::regex(R"(TIME_OF\(([\w.]+)\))"),
                              "strftime('%Y-%m-%dT%H:%M:%fZ', $1 / 1000.0, 'unixepoch')");
  }
  [[nodiscard]] const char* choose(const char* for_sqlite, const char* /*for_postgresql*/) const override {
    return for_sqlite;
  }

  [[nodiscard]] std::int64_t read_format(Connection& connection) const override {
    const std::int64_t application = connection.number("PRAGMA application_id");
    if (application == 0 && connection.number("SELECT count(*) FROM sqlite_schema") == 0) return 0;
    if (application != kApplicationId)
      throw std::runtime_error("it is a database, but not an order-proxy ledger");
    return connection.number("PRAGMA user_version");
  }
  void write_format(Connection& connection, int format) const override {
    connection.run_script(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, format));
  }

  // SQLite keeps what it needs to undo a statement, by default in memory.
  void allow_large_statements(Connection& connection) const override {
    connection.run_script("PRAGMA temp_store = FILE");
  }

  // A write transaction has the whole file to itself already.
  void begin_migration(Connection& /*connection*/) const override {}
  void lock_tables(Connection& /*connection*/, std::string_view /*tables*/) const override {}

  void write_without_sync(Connection& connection, const std::function<void()>& work) const override {
    const Unsynced unsynced(connection);
    Transaction transaction(connection, Access::write);
    work();
    transaction.commit();
  }

  [[nodiscard]] std::optional<std::int64_t> size_of_log(Connection& connection) const override {
    std::error_code no_log;
    const auto size = std::filesystem::file_size(path_of(connection) + "-wal", no_log);
    return no_log ? 0 : size;
  }

  // The pages were overwritten (secure_delete), but the write-ahead log still has their earlier images.
  // Emptying the log holds up every writer while it waits for readers, so this waits for them beforehand.
  [[nodiscard]] bool drop_old_versions(Connection& connection) const override {
    constexpr int kTries = 10;
    for (int tries = 0; tries < kTries; ++tries) {
      if (earlier_readers_have_ended(connection))
        return connection.number("PRAGMA wal_checkpoint(TRUNCATE)") == 0;
      std::this_thread::sleep_for(std::chrono::milliseconds{200});
    }
    return false;
  }

  [[nodiscard]] std::vector<std::string> flaws_of_storage(Connection& connection) const override {
    std::vector<std::string> flaws;
    connection.query("PRAGMA integrity_check", {}, [&](const Row& row) {
      if (row.bytes(0) != "ok") flaws.push_back("the file is damaged: " + row.text(0));
    });
    return flaws;
  }

  [[nodiscard]] bool copy_to_file(Connection& connection, const std::string& path) const override {
    connection.query("VACUUM INTO $1", {path});
    return true;
  }
};

}  // namespace

const Engine& sqlite_engine() {
  static const SqliteEngine kEngine;
  return kEngine;
}

std::map<std::string, TableColumns> tables_of_either(Connection& one, Connection& other) {
  Connection& sqlite = &one.engine() == &sqlite_engine() ? one : other;
  std::map<std::string, TableColumns> tables;
  sqlite.query(
      "SELECT t.name, c.name, c.type FROM sqlite_schema t, pragma_table_info(t.name) c "
      "WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*' ORDER BY c.cid",
      {}, [&](const Row& row) { tables[row.text(0)].push_back({row.text(1), row.text(2)}); });
  return tables;
}

}  // namespace order_proxy::sql
