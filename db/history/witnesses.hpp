#pragma once

#include <optional>

#include "db/drivers/sql.hpp"
#include "order_proxy/values.hpp"

// A database server that has restarted may have come back from a snapshot. Only the runs that were connected
// to it can have written what it lost, so they are its *witnesses*: its history is whole once each of them
// has come back and found its own last commit. Asking only the run that last wrote an order would not do,
// since another replica may have confirmed that order in a commit that is lost.
//
// The list of witnesses is part of that history, so a run that joined after the snapshot is not awaited. A
// listed run reveals the loss if it has beaten or committed since the snapshot. If none has, the loss shows
// only once the unlisted run comes back. docs/operating.md states this limit.
//
// These work on the table `runs`, within a beat.

namespace order_proxy::db::witnesses {

/// A run's own row.
struct Standing {
  WallTime tended_at;  ///< The ledger's time at its last beat.
  bool is_connected = false;
};
std::optional<Standing> standing_of(sql::Connection& connection, std::int64_t run);

/// After a restart: awaits every run but `self` that was connected, for the gap that begins `epoch`. Returns
/// whether there is any.
bool await_others(sql::Connection& connection, std::int64_t self, int epoch);
/// The latest epoch whose gap still awaits a witness, or 0.
int latest_awaited_epoch(sql::Connection& connection);

void note_departure(sql::Connection& connection, std::int64_t run);
/// Notes which runs but `self` have lost their connection. Such a run beats before it commits again, so until
/// then it is no witness. Returns whether any other run is still connected.
bool note_departures(sql::Connection& connection, std::int64_t self);
/// Whether any run is connected right now. Writes nothing.
bool any_is_connected(sql::Connection& connection);

/// Erases the runs that have not beaten since `before`. Returns the latest epoch that awaited one of them, or
/// 0.
int forget_runs(sql::Connection& connection, WallTime before);

}  // namespace order_proxy::db::witnesses
