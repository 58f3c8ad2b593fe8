#include "db/history/run.hpp"

#include <random>

#include "db/ledger/rows.hpp"
#include "db/migrations/schema.hpp"

namespace order_proxy::db {
namespace {

std::int64_t random_run_id() {
  std::random_device device;
  return std::uniform_int_distribution<std::int64_t>(1)(device);
}

}  // namespace

Run::Run(std::unique_ptr<Mark> mark) : count_{.id = random_run_id()}, mark_(std::move(mark)) {}

void Run::check(sql::Connection& connection) {
  connection.send(
      "SELECT (SELECT commits FROM runs WHERE id = $1), (SELECT value FROM facts WHERE name = $2), "
      "(SELECT value FROM facts WHERE name = $3)",
      {id(), fact::kLostCommits, fact::kRestoredAt},
      [this](const sql::Row& row) { judge(row.integer(0), !row.is_null(1), row.text(2)); });
}

void Run::judge(std::int64_t commits, bool is_reported, const std::string& restored_at) {
  // A process that ran before a restore must restart: it remembers calls that the ledger no longer has.
  if (!restored_at_) restored_at_ = restored_at;
  const bool is_outdated = restored_at > *restored_at_;
  has_to_report_ = commits < count_.commits && !is_reported && !is_outdated;
  if (has_to_report_ || is_reported) {
    throw sql::Error(sql::Error::Kind::failed,
                     "the database has lost commits, as in a failover or a recovery to an earlier time: run "
                     "`order-proxy ledger restore --in-place`, and then restart every replica");
  }
  if (is_outdated) {
    throw sql::Error(sql::Error::Kind::failed, "the ledger has been restored: restart this replica");
  }
  restored_at_ = restored_at;
  // A commit that reported no success may have landed. Its effects follow this load, so it must be counted.
  if (commits > count_.commits) count(commits);
}

void Run::check_and_report(sql::Connection& connection) {
  try {
    check(connection);
    connection.finish();
  } catch (const sql::Error&) {
    if (!has_to_report_) throw;
    sql::Transaction transaction(connection, sql::Access::write);
    write_fact(connection, fact::kLostCommits, "");
    transaction.commit();
    has_to_report_ = false;
    throw;
  }
}

void Run::commit(sql::Connection& connection, sql::Transaction& transaction) {
  connection.send("UPDATE runs SET commits = $2 WHERE id = $1", {id(), count_.commits + 1});
  transaction.commit();
  count(count_.commits + 1);
}

// The mark comes first, so that if it cannot be written, the next check tries again.
void Run::count(std::int64_t commits) {
  if (mark_) mark_->write({{id(), commits}});
  count_.commits = commits;
}

void Run::succeed_last_run(sql::Connection& connection, protocol::Findings& findings) {
  // An earlier release left heartbeats but no row, so no mark can vouch for its run.
  if (findings.untended_for) findings.last_run.emplace();
  connection.query("DELETE FROM runs RETURNING id, commits", {},
                   [&](const sql::Row& row) { findings.last_run = {row.integer(0), row.integer(1)}; });
  if (!mark_) return;
  findings.mark = mark_->read();
  // Until the beat is committed, a crash may leave the ledger with either run, so the mark names both.
  if (const auto marked = findings.mark_of_last_run()) mark_->write({*marked, count_});
}

void Run::tend(sql::Connection& connection, WallTime at) const {
  connection.send(
      "INSERT INTO runs (id, commits, tended_at, is_connected) VALUES ($1, 0, $2, 1) ON CONFLICT (id) "
      "DO UPDATE SET tended_at = excluded.tended_at, is_connected = 1, awaited_since = NULL",
      {id(), millis(at)});
}

void Run::tended() {
  if (mark_) mark_->renew();
  count(count_.commits);
}

}  // namespace order_proxy::db
