#include "db/drivers/sqlite.hpp"

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <sqlite3.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <thread>

#include "db/drivers/engine.hpp"
#include "db/drivers/sqlite_gathering.hpp"
#include "order_proxy/values.hpp"

namespace order_proxy::sql {
namespace {

using namespace std::chrono_literals;

/// Keeping count of its memory makes SQLite take a global lock for every allocation.
[[maybe_unused]] const int kCountsNoMemory = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
/// Taken for a URI, "file:a.db" would be another file to SQLite than to the lock that guards it.
[[maybe_unused]] const int kTakesNoUris = sqlite3_config(SQLITE_CONFIG_URI, 0);

Error translate(const SQLite::Exception& error) {
  const int code = error.getExtendedErrorCode();
  if (code == SQLITE_CONSTRAINT_PRIMARYKEY || code == SQLITE_CONSTRAINT_UNIQUE) {
    return {Error::Kind::conflict, error.what()};
  }
  const bool is_corrupt = error.getErrorCode() == SQLITE_CORRUPT || error.getErrorCode() == SQLITE_NOTADB;
  return {is_corrupt ? Error::Kind::corrupt : Error::Kind::failed, error.what()};
}

/// SQLite's own handler sleeps up to 100 ms at a time: long enough to starve behind a busy service, or to
/// delay an order behind a command. This one looks often, for about five seconds.
int wait_for_lock(void* /*context*/, int tries) {
  std::this_thread::sleep_for(200us);
  return tries < 20'000 ? 1 : 0;
}

/// In place of SQLite's automatic checkpoint. Before 3.51.3, one that starts just as another connection
/// writes can make a later one skip committed pages. So a second connection holds the write lock meanwhile.
/// If it cannot, the next commit tries again.
int checkpoint_alone(void* /*context*/, sqlite3* database, const char* name, int pages_in_log) {
  constexpr int kPagesPerCheckpoint = 16384;
  if (pages_in_log < kPagesPerCheckpoint) return SQLITE_OK;
  sqlite3* guard = nullptr;
  if (sqlite3_open_v2(sqlite3_db_filename(database, name), &guard, SQLITE_OPEN_READWRITE, nullptr) ==
          SQLITE_OK &&
      sqlite3_exec(guard, "BEGIN IMMEDIATE", nullptr, nullptr, nullptr) == SQLITE_OK) {
    sqlite3_wal_checkpoint(database, name);
  }
  sqlite3_close(guard);
  return SQLITE_OK;
}

/// Quicker than comparing statements by their text, much of which they share.
struct ShorterFirst {
  using is_transparent = void;  // NOLINT(readability-identifier-naming)
  bool operator()(std::string_view one, std::string_view other) const {
    return one.size() != other.size() ? one.size() < other.size() : one < other;
  }
};

class SqliteRow final : public Row {
 public:
  explicit SqliteRow(SQLite::Statement& statement) : statement_(statement) {}

  [[nodiscard]] bool is_null(int column) const override { return statement_.isColumnNull(column); }
  [[nodiscard]] std::int64_t integer(int column) const override {
    return statement_.getColumn(column).getInt64();
  }
  [[nodiscard]] std::string_view bytes(int column) const override {
    const SQLite::Column value = statement_.getColumn(column);
    const auto* data = static_cast<const char*>(value.getBlob());
    return {data, static_cast<std::size_t>(value.getBytes())};
  }
  [[nodiscard]] int position_of(const char* name) const override { return statement_.getColumnIndex(name); }

 private:
  SQLite::Statement& statement_;
};

class SqliteConnection final : public Connection {
 public:
  SqliteConnection(const std::string& path, Access access)
      : is_scratch_(path.empty()),
        database_(path, SQLite::OPEN_NOMUTEX |
                            (access == Access::write ? SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE
                                                     : SQLite::OPEN_READONLY)) {
    sqlite3_busy_handler(database_.getHandle(), wait_for_lock, nullptr);
    sqlite3_wal_hook(database_.getHandle(), checkpoint_alone, nullptr);
    // secure_delete overwrites a request's sealed secrets when they are erased.
    // A larger cache measured no faster: the system caches the file too.
    database_.exec(
        "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
        "PRAGMA cache_size = -8192; PRAGMA journal_size_limit = 67108864");
  }

  [[nodiscard]] const Engine& engine() const override { return sqlite_engine(); }

  void run(std::string_view text, std::span<const Value> parameters, OnRow on_row) override {
    try {
      auto& [statement, texts] = prepared(text);
      const std::unique_ptr<SQLite::Statement, Reset> reset(&statement);
      texts.resize(parameters.size());
      for (std::size_t n = 0; n < parameters.size(); ++n)
        bind(statement, static_cast<int>(n + 1), parameters[n], texts[n]);
      const SqliteRow row(statement);
      while (statement.executeStep()) {
        if (on_row) on_row(row);
      }
    } catch (const SQLite::Exception& error) {
      throw explain(error);
    }
  }

  // RETURNING would cost a temporary table and a statement journal each time.
  void try_change(std::string_view statement, std::initializer_list<Value> parameters,
                  bool& changed) override {
    send(statement, parameters);
    if (database_.getChanges() > 0) changed = true;
  }

  void finish() override {}

  void run_script(const std::string& script) override {
    try {
      database_.exec(script);
    } catch (const SQLite::Exception& error) {
      throw explain(error);
    }
  }

  void begin(Access access) override { send(access == Access::write ? "BEGIN IMMEDIATE" : "BEGIN"); }
  void commit() override {
    std::optional<GatheredWrites> gathered;
    if (commit_syncs_a_log()) gathered.emplace(database_.getHandle());
    send("COMMIT");
  }
  // It fails where SQLite has rolled back by itself.
  void rollback() noexcept override { database_.tryExec("ROLLBACK"); }

 private:
  struct Prepared {
    Prepared(const SQLite::Database& database, const std::string& text) : statement(database, text) {}

    SQLite::Statement statement;
    std::vector<std::string> texts;  ///< Copies of its parameters, since SQLiteCpp binds no string_view.
  };
  struct Reset {
    void operator()(SQLite::Statement* statement) const { statement->tryReset(); }
  };

  bool commit_syncs_a_log() {
    return sqlite3_txn_state(database_.getHandle(), "main") == SQLITE_TXN_WRITE &&
           number(
               "SELECT synchronous = 2 AND journal_mode = 'wal' FROM pragma_synchronous, "
               "pragma_journal_mode") != 0;
  }

  [[nodiscard]] Error explain(const SQLite::Exception& error) const {
    const int code = error.getErrorCode();
    if (!is_scratch_ || (code != SQLITE_FULL && code != SQLITE_CANTOPEN && code != SQLITE_IOERR))
      return translate(error);
    return {Error::Kind::failed, std::string("cannot write a temporary file (") + error.what() +
                                     "): set TMPDIR to a folder with room"};
  }

  Prepared& prepared(std::string_view text) {
    auto found = statements_.find(text);
    if (found == statements_.end()) {
      std::string numbered(text);
      std::ranges::replace(numbered, '$', '?');
      found = statements_.try_emplace(std::string(text), database_, numbered).first;
    }
    return found->second;
  }

  static void bind(SQLite::Statement& statement, int index, const Value& value, std::string& copy) {
    std::visit(Match{
                   [&](std::nullptr_t) { statement.bind(index); },
                   [&](std::int64_t number) { statement.bind(index, number); },
                   [&](std::string_view text) { statement.bindNoCopy(index, copy = text); },
                   [&](Blob blob) {
                     statement.bindNoCopy(index, blob.bytes.empty() ? "" : blob.bytes.data(),
                                          static_cast<int>(blob.bytes.size()));
                   },
               },
               value);
  }

  bool is_scratch_;
  SQLite::Database database_;
  std::map<std::string, Prepared, ShorterFirst> statements_;
};

}  // namespace

std::unique_ptr<Connection> open_sqlite(const std::string& path, Access access) {
  try {
    return std::make_unique<SqliteConnection>(path, access);
  } catch (const SQLite::Exception& error) {
    throw translate(error);
  }
}

std::unique_ptr<Connection> open_scratch() {
  auto scratch = open_sqlite("", Access::write);
  scratch->run_script("PRAGMA temp_store = FILE; PRAGMA secure_delete = OFF");
  return scratch;
}

void start_sqlite_log(Connection& connection) {
  // Each order changes a page of the fences' index, so small pages write less. An existing file keeps its
  // own.
  connection.run_script("PRAGMA page_size = 2048");
  std::string mode;
  connection.query("PRAGMA journal_mode = WAL", {}, [&](const Row& row) { mode = row.text(0); });
  if (mode != "wal") throw Error(Error::Kind::failed, "its file system cannot keep a write-ahead log");
}

}  // namespace order_proxy::sql
