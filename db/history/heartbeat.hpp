#pragma once

#include <functional>
#include <optional>

#include "core/protocol/takeover.hpp"
#include "db/drivers/sql.hpp"
#include "db/history/run.hpp"
#include "db/history/timekeeper.hpp"

namespace order_proxy::db {

/// How a serving process tends the ledger (rule 7). Each beat looks for a gap in the ledger's history, raises
/// the epoch if it finds one, and records what the next beat needs in order to look.
class Heartbeat {
 public:
  struct Settings {
    std::string path;  ///< Of the ledger, if it is a file.
    Duration longest_outage{};
    bool has_lookup = false;  ///< For every resource.
    /// Both get the new epoch, on the thread that uses the store.
    std::function<void(const protocol::Gap&, int epoch)> on_gap;
    std::function<void(int epoch)> on_vouched;  ///< The last witness of a gap has found its commits.
  };
  struct Beat {
    Timekeeper::Tick tick;
    int session = 0;
    int epoch = 0;
    std::optional<protocol::Gap> gap;
    bool has_closed_gap = false;
  };

  Heartbeat(sql::Connection& connection, const Keys& keys, Settings settings);

  [[nodiscard]] Duration interval() const;
  /// Whether a commit cannot rely on the last beat: it is too old, it went to a session that has been lost,
  /// or the clock has news.
  [[nodiscard]] bool is_overdue() const;

  /// For a load: `Run::check`, and the clock's news, by the next `finish`.
  void check();
  /// The same outside a transaction, with `Run::check_and_report`.
  void check_and_report();

  /// Must come first in a write transaction.
  [[nodiscard]] Beat write();
  /// Once that transaction has been committed.
  void written(const Beat& beat);
  /// After the process's last `write`: records a clean shutdown, unless other replicas go on.
  void shut_down();

  Run& run() { return run_; }
  [[nodiscard]] const Timekeeper& timekeeper() const { return timekeeper_; }

 private:
  [[nodiscard]] int session() const;
  void examine_server(protocol::Findings& findings, int next_epoch);

  sql::Connection& connection_;
  Settings settings_;
  Run run_;
  Timekeeper timekeeper_;
  std::optional<int> session_;  ///< Of the last beat.
};

// Each of these works within the caller's transaction.

/// Makes the next beat take the ledger's history for whole, as it does that of a new ledger.
void forget_tending(sql::Connection& connection);
/// After a migration: keeps its time from counting towards --longest-outage, and hides no server restart.
void carry_tending_over(sql::Connection& connection, Duration held_for);
/// For a service that has yet to beat. If so, no other replica begins to serve before the transaction has
/// ended.
bool is_served_by_no_other(sql::Connection& connection);
/// Whether a service seems to be running.
bool is_being_tended(sql::Connection& connection);

}  // namespace order_proxy::db
