#include "db/ledger/lost_commit_detector.hpp"

#include "db/ledger/sealing.hpp"
#include "db/migrations/schema.hpp"

namespace order_proxy::db {

LostCommitDetector::LostCommitDetector() : row_("commits of " + to_hex(random_key().reveal().substr(0, 8))) {}

void LostCommitDetector::check(sql::Connection& connection) {
  connection.send(
      "SELECT (SELECT value FROM facts WHERE name = $1), (SELECT value FROM facts WHERE name = $2), "
      "(SELECT value FROM facts WHERE name = $3)",
      {row_, fact::kLostCommits, fact::kRestoredAt}, [this](const sql::Row& row) {
        judge(row.is_null(0) ? 0 : std::stoll(row.text(0)), !row.is_null(1), row.text(2));
      });
}

void LostCommitDetector::judge(std::int64_t commits, bool is_reported, const std::string& restored_at) {
  // A process that ran before a restore must restart: it remembers calls that the ledger no longer has.
  if (!restored_at_) restored_at_ = restored_at;
  const bool is_outdated = restored_at > *restored_at_;
  // The ledger's count may be higher than ours, if a commit whose outcome was unknown did succeed. We take
  // that count over below, so that losing that commit is noticed too.
  has_to_report_ = commits < commits_ && !is_reported && !is_outdated;
  if (has_to_report_ || is_reported) {
    throw sql::Error(sql::Error::Kind::failed,
                     "the database has lost commits, as in a failover or a recovery to an earlier time: run "
                     "`order-proxy ledger restore --in-place`, and then restart every replica");
  }
  if (is_outdated) {
    throw sql::Error(sql::Error::Kind::failed, "the ledger has been restored: restart this replica");
  }
  restored_at_ = restored_at;
  commits_ = commits;
}

void LostCommitDetector::check_and_report(sql::Connection& connection) {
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

void LostCommitDetector::commit(sql::Connection& connection, sql::Transaction& transaction) {
  write_fact(connection, row_, std::to_string(commits_ + 1));
  transaction.commit();
  ++commits_;
}

}  // namespace order_proxy::db
