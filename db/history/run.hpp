#pragma once

#include <memory>
#include <optional>
#include <string>

#include "db/drivers/sql.hpp"
#include "db/history/mark.hpp"

namespace order_proxy::db {

/// One run of `serve`, which counts its commits in its row of the table `runs`. If the ledger goes back in
/// time, an order that was confirmed may look unanswered, and be purged. The count shows that: a run that
/// finds it lower than it left it stops all replicas, and the run after it compares it with the mark.
class Run {
 public:
  /// `mark` is null where the ledger is on a server.
  explicit Run(std::unique_ptr<Mark> mark);

  [[nodiscard]] std::int64_t id() const { return count_.id; }

  /// Makes the next `finish` throw if this run or another has found commits missing, or if the ledger has
  /// been restored since this run first checked.
  void check(sql::Connection& connection);
  /// Outside a transaction: checks at once, and tells the other replicas what it finds.
  void check_and_report(sql::Connection& connection);
  /// Raises the count in the transaction, which has been checked, commits it, and writes the mark.
  void commit(sql::Connection& connection, sql::Transaction& transaction);

  /// Within the first beat: adds the ledger's last run and the mark to `findings`, and takes that run's
  /// place.
  void succeed_last_run(sql::Connection& connection, protocol::Findings& findings);
  /// Within every beat: writes this run's row.
  void tend(sql::Connection& connection, WallTime at) const;
  /// Once that beat has been committed.
  void tended();

 private:
  void judge(std::int64_t commits, bool is_reported, const std::string& restored_at);
  void count(std::int64_t commits);

  protocol::RunCount count_;
  std::unique_ptr<Mark> mark_;
  std::optional<std::string> restored_at_;  ///< As this run first found it.
  bool has_to_report_ = false;
};

}  // namespace order_proxy::db
