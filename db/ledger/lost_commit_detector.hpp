#pragma once

#include <optional>
#include <string>

#include "db/drivers/sql.hpp"

namespace order_proxy::db {

/// Notices when a database has lost commits of this process, as after a failover to a standby that lagged.
/// An order that was confirmed would then look unanswered, and be purged. So every commit raises a count in a
/// row of this process's own, and whoever finds its count lower than it left it stops all replicas.
class LostCommitDetector {
 public:
  LostCommitDetector();

  /// Makes the next `finish` throw if this process or another has found commits missing, or if the ledger
  /// has been restored since this process first used it.
  void check(sql::Connection& connection);
  /// Outside a transaction: checks at once, and tells the other replicas what it finds.
  void check_and_report(sql::Connection& connection);

  /// Raises this process's count in the transaction, which has been checked, and commits it.
  void commit(sql::Connection& connection, sql::Transaction& transaction);

 private:
  void judge(std::int64_t commits, bool is_reported, const std::string& restored_at);

  std::string row_;
  std::optional<std::string> restored_at_;  ///< As this process first found it.
  std::int64_t commits_ = 0;
  bool has_to_report_ = false;
};

}  // namespace order_proxy::db
