#pragma once

#include <optional>
#include <string>
#include <vector>

#include "order_proxy/values.hpp"

// The rules for a process that takes up a ledger with a past.

namespace order_proxy::protocol {

/// Why consumers may not be identified by `identity` from now on, if they may not. Under consumer scope a
/// consumer with a new id would share no fence with its own earlier orders, so a DELETE could hit them.
std::optional<std::string> objection_to_identity(std::string_view last_identity, std::string_view identity,
                                                 bool has_orders_under_consumer_scope);

/// What is left of one `--settle` that began at `since`. A ledger that has lost history waits this long
/// before a POST, since a call that it has forgotten may still be open, for any reference.
Duration rest_of_settle(WallTime since, WallTime now, Duration settle);

/// A run of `serve`, and how many commits it had made.
struct RunCount {
  std::int64_t id = 0;
  std::int64_t commits = 0;
};

/// What a process finds when it tends the ledger.
struct Findings {
  /// Nothing if the ledger has not been served since it was made or restored.
  std::optional<Duration> untended_for;
  bool was_shut_down = false;      ///< The last process left in good order.
  bool has_lost_own_beat = false;  ///< This process has tended the ledger, which no longer shows that.

  // When a process takes up a ledger that was last served as a file.
  std::optional<RunCount> last_run;  ///< As the ledger has it.
  std::vector<RunCount> mark;        ///< As the host's memory has it.

  // When the ledger is on a server.
  bool is_on_another_timeline = false;  ///< The server has been promoted, or recovered to an earlier time.
  bool has_restarted = false;           ///< Its start time is not the one that the ledger records.
  bool was_connected = false;           ///< The ledger lists this process as connected until now.
  bool awaits_others = false;           ///< Other processes were connected when the server restarted.

  /// What the mark says of `last_run`, if it is of that run.
  [[nodiscard]] std::optional<RunCount> mark_of_last_run() const;
};

/// The ledger may have lost its latest history.
struct Gap {
  enum class Kind {
    broken,     ///< Something shows that it has, or it has been away for too long to tell.
    unknown,    ///< Nothing can show whether it has.
    unvouched,  ///< Unknown until the other replicas have found their commits.
  };
  Kind kind = Kind::broken;
  std::string cause;
  /// The missing history may hold confirmed orders, which only a lookup or an import protects.
  bool needs_import = false;
  bool may_hide_calls = false;  ///< The missing history may hold calls that are still open.
};

/// Rule 7. Nothing if the ledger's history is shown to be whole.
std::optional<Gap> find_gap(const Findings& findings, Duration longest_outage, bool has_lookup);

}  // namespace order_proxy::protocol
