#pragma once

#include <functional>
#include <optional>

#include "db/drivers/sql.hpp"
#include "order_proxy/values.hpp"

namespace order_proxy::db {

/// How a serving process tends the ledger (rule 7). Each beat records the time and PostgreSQL's timeline. A
/// beat that finds the last one too old, or on another timeline, raises the ledger's epoch.
class Heartbeat {
 public:
  /// The ledger may have lost its latest history.
  struct Gap {
    Duration untended_for{};
    bool is_on_another_timeline = false;
    bool needs_import = false;
    int epoch = 0;  ///< The new one.
  };
  struct Settings {
    Duration longest_outage{};
    bool has_lookup = false;
    std::function<void(const Gap&)> on_gap;  ///< Called on the thread that uses the store.
  };
  struct Beat {
    Instant at;
    WallTime wall;
    int session = 0;
    std::optional<Gap> gap;
  };

  explicit Heartbeat(Settings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] Duration interval() const;
  /// Whether the last beat is too old, or went to a session that has been lost, for a commit to rely on it.
  [[nodiscard]] bool is_overdue(const sql::Connection& connection) const;

  /// Must come first in a write transaction.
  [[nodiscard]] Beat write(sql::Connection& connection) const;
  /// Once that transaction has been committed.
  void written(const Beat& beat);

 private:
  Settings settings_;
  std::optional<Beat> last_;
};

// Each of these writes within the caller's transaction.

/// Makes the ledger count as tended until now, on whatever timeline it is next served.
void mark_tended(sql::Connection& connection);
/// For a service. If so, no other replica begins to serve before the transaction has ended.
bool is_served_by_no_other(sql::Connection& connection);
/// After a process's last beat: records a clean shutdown, unless other replicas go on.
void mark_shut_down(sql::Connection& connection);
/// Holds blind DELETEs until an import that has rows.
void hold_until_import(sql::Connection& connection);

/// Whether a service seems to be running.
bool is_being_tended(sql::Connection& connection);

}  // namespace order_proxy::db
