#include "db/drivers/postgresql.hpp"

#include <fmt/format.h>

#include "db/drivers/engine.hpp"
#include "db/drivers/postgresql_pooler.hpp"
#include "db/drivers/postgresql_session.hpp"
#include "db/drivers/server.hpp"

namespace order_proxy::sql {
namespace {

/// Bounds what a long transaction keeps in memory.
constexpr std::size_t kMostUnanswered = 4096;
constexpr std::string_view kLockTimedOut = "55P03";
constexpr std::string_view kStatementTimedOut = "57014";
/// A pooler whose pool is full lets a client wait.
constexpr Duration kPatienceWithPooler = std::chrono::seconds{10};

/// The keep-alives let the server notice a machine that has vanished.
constexpr std::string_view kSessionSettings =
    "SET statement_timeout = {}; SET lock_timeout = '2s'; SET jit = off; SET tcp_keepalives_idle = 5;"
    "SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 5;";
/// A plan that was made while the tables were small is kept while they grow.
constexpr std::string_view kWriterSettings = "SET enable_seqscan = off; SET enable_bitmapscan = off;";

/// The settings can change under a running session, so every transaction looks.
constexpr std::string_view kPrepareToWrite =
    "SELECT current_setting('fsync') AS fsync, current_setting('synchronous_commit') AS synchronous_commit, "
    "current_setting('full_page_writes') AS full_page_writes, "
    "current_setting('synchronous_standby_names') AS standbys, "
    "set_config('idle_in_transaction_session_timeout', '10s', true)";

/// No time-out of the server's covers a client that stops in the middle of a pipeline, so whoever has to
/// wait for its locks ends its session. That rolls it back, which is as safe as any lost connection.
constexpr std::string_view kEndStalledSessions =
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() "
    "AND usename = session_user AND application_name = 'order-proxy' AND backend_xid IS NOT NULL "
    "AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '1500 ms'";

void require_durability(const Row& row, bool has_durable_storage) {
  if (row["synchronous_commit"].bytes() == "local" && !row["standbys"].bytes().empty()) {
    throw Error(
        Error::Kind::failed,
        "the server has a synchronous standby, but synchronous_commit = local does not wait for it, so a "
        "failover could lose orders: set it to on");
  }
  if (row["synchronous_commit"].bytes() == "off") {
    throw Error(Error::Kind::failed,
                "the server has synchronous_commit = off, so a crash could lose orders: turn it on");
  }
  for (const char* setting : {"fsync", "full_page_writes"}) {
    if (has_durable_storage || row[setting].bytes() != "off") continue;
    throw Error(Error::Kind::failed,
                fmt::format("the server has {} = off, so a crash could lose orders: turn it on, or set "
                            "--durable-storage if the storage below it keeps every commit, as Neon's does",
                            setting));
  }
}

void require_utf8(const Row& row) {
  if (row.bytes(0) == "UTF8" || row.bytes(0) == "SQL_ASCII") return;
  throw Error(Error::Kind::failed,
              fmt::format("the database's encoding is {}: create it with UTF8", row.bytes(0)));
}

/// The name of a file of PostgreSQL's log starts with its timeline. Aurora refuses these functions.
std::optional<std::string> read_timeline(Session& session) {
  std::optional<std::string> timeline;
  try {
    session.run_script("SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)",
                       [&](const Row& row) { timeline = row.text(0); });
  } catch (const Refusal& refusal) {
    if (refusal.sqlstate == kStatementTimedOut) throw;
  }
  return timeline;
}

class PostgresqlConnection final : public Connection, private Server {
 public:
  PostgresqlConnection(std::string url, Access access, PostgresqlOptions options)
      : url_(std::move(url)), access_(access), options_(options) {
    connect();
  }

  [[nodiscard]] const Engine& engine() const override { return postgresql_engine(); }
  Server* server() override { return this; }

  void run(std::string_view statement, std::span<const Value> parameters, OnRow on_row) override {
    if (session_ && session_->unanswered() >= kMostUnanswered) finish();
    with_session([&](Session& session) { session.send(statement, parameters, std::move(on_row)); });
  }

  void try_change(std::string_view statement, std::initializer_list<Value> parameters,
                  bool& changed) override {
    send(std::string(statement) + " RETURNING 1", parameters,
         [&changed](const Row& /*row*/) { changed = true; });
  }

  void finish() override {
    with_session([](Session& session) { session.finish(); });
  }

  void run_script(const std::string& script) override {
    finish();
    with_session([&](Session& session) { session.run_script(script); });
  }

  void begin(Access access) override {
    if (session_) finish();
    send(access == Access::write ? "BEGIN ISOLATION LEVEL READ COMMITTED"
                                 : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    if (access == Access::write)
      send(kPrepareToWrite, {},
           [this](const Row& row) { require_durability(row, options_.has_durable_storage); });
    transaction_ = access;
  }

  void commit() override {
    // A callback may throw, and then COMMIT must not be on its way.
    if (!session_ || session_->awaits_rows()) finish();
    try {
      query("COMMIT");
    } catch (const Error& error) {
      if (transaction_ == Access::read || error.kind == Error::Kind::conflict) throw;
      throw Error(Error::Kind::unknown, error.what());
    }
    transaction_.reset();
  }

  void rollback() noexcept override {
    // The callbacks of unanswered statements may be gone by now.
    if (session_ && session_->awaits_rows()) session_.reset();
    try {
      if (session_) query("ROLLBACK");
    } catch (const Error&) {
      session_.reset();
    }
    transaction_.reset();
  }

 private:
  [[nodiscard]] const Identity& identity() const override { return identity_; }

  WallTime now() override {
    return WallTime{Duration{number("SELECT CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)")}};
  }

  // The lock is shared, since the server may not yet have noticed that this client's last session is over.
  void announce(std::int64_t name) override { send("SELECT pg_advisory_lock_shared($1)", {name}); }

  bool is_connected(std::int64_t name) override {
    return number("SELECT pg_try_advisory_xact_lock($1)", {name}) == 0;
  }

  void connect() {
    session_.reset();
    const std::optional<Duration> limit = options_.time_limit;
    // The server's own time-out comes first, if the server is there.
    Session session(url_, access_, limit ? std::optional(*limit * 3 / 2) : std::nullopt);
    require_own_server_process(session, [this] { return Session(url_, access_, kPatienceWithPooler); });
    session.run_script(fmt::format(kSessionSettings, limit.value_or(Duration{}).count()) +
                       std::string(access_ == Access::write ? kWriterSettings : ""));
    Identity identity{.session = identity_.session + 1};
    if (access_ == Access::write) identity.timeline = read_timeline(session);
    session.send("SHOW server_encoding", {}, require_utf8);
    session.send("SELECT CAST(extract(epoch FROM pg_postmaster_start_time()) * 1000000 AS BIGINT)", {},
                 [&](const Row& row) { identity.started_at = row.text(0); });
    session.finish();
    session_ = std::move(session);
    identity_ = std::move(identity);
  }

  /// After any failure the session is dropped, which rolls back all that it began. The next one may reach
  /// another server, as it must after a failover.
  void with_session(const std::function<void(Session&)>& use) {
    if (transaction_ && !session_) throw Error(Error::Kind::failed, "the transaction has failed");
    if (!transaction_ && (!session_ || (session_->unanswered() == 0 && session_->was_closed()))) connect();
    try {
      use(*session_);
    } catch (const Refusal& refusal) {
      const bool was_held_up = refusal.sqlstate == kLockTimedOut && end_stalled_sessions();
      session_.reset();
      throw Error(was_held_up ? Error::Kind::conflict : refusal.kind, refusal.what());
    } catch (...) {
      session_.reset();
      throw;
    }
  }

  bool end_stalled_sessions() noexcept {
    try {
      bool ended = false;
      session_->send("ROLLBACK");
      session_->send(kEndStalledSessions, {}, [&](const Row& /*row*/) { ended = true; });
      session_->finish();
      return ended;
    } catch (const Error&) {
      return false;
    }
  }

  std::string url_;
  Access access_;
  PostgresqlOptions options_;
  std::optional<Session> session_;
  Identity identity_;
  std::optional<Access> transaction_;
};

}  // namespace

std::unique_ptr<Connection> open_postgresql(const std::string& url, Access access,
                                            PostgresqlOptions options) {
  return std::make_unique<PostgresqlConnection>(url, access, options);
}

}  // namespace order_proxy::sql
