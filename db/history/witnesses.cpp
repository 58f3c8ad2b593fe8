#include "db/history/witnesses.hpp"

#include <vector>

#include "db/drivers/server.hpp"
#include "db/ledger/rows.hpp"

namespace order_proxy::db::witnesses {
namespace {

std::vector<std::int64_t> listed_as_connected(sql::Connection& connection) {
  std::vector<std::int64_t> runs;
  connection.query("SELECT id FROM runs WHERE is_connected = 1", {},
                   [&](const sql::Row& row) { runs.push_back(row.integer(0)); });
  return runs;
}

/// A file is served by one run at a time.
bool is_connected(sql::Connection& connection, std::int64_t other_run) {
  sql::Server* server = connection.server();
  return server != nullptr && server->is_connected(other_run);
}

}  // namespace

std::optional<Standing> standing_of(sql::Connection& connection, std::int64_t run) {
  std::optional<Standing> standing;
  connection.query("SELECT tended_at, is_connected FROM runs WHERE id = $1", {run},
                   [&](const sql::Row& row) { standing = {wall_time(row.integer(0)), row.integer(1) != 0}; });
  return standing;
}

bool await_others(sql::Connection& connection, std::int64_t self, int epoch) {
  bool is_any = false;
  connection.try_change(
      "UPDATE runs SET is_connected = 0, awaited_since = $2 WHERE is_connected = 1 AND id <> $1",
      {self, epoch}, is_any);
  connection.finish();
  return is_any;
}

int latest_awaited_epoch(sql::Connection& connection) {
  return static_cast<int>(connection.number("SELECT max(awaited_since) FROM runs"));
}

void note_departure(sql::Connection& connection, std::int64_t run) {
  connection.send("UPDATE runs SET is_connected = 0 WHERE id = $1", {run});
}

bool note_departures(sql::Connection& connection, std::int64_t self) {
  bool has_company = false;
  for (const std::int64_t run : listed_as_connected(connection)) {
    if (run == self) continue;
    if (is_connected(connection, run)) {
      has_company = true;
    } else {
      note_departure(connection, run);
    }
  }
  return has_company;
}

bool any_is_connected(sql::Connection& connection) {
  return std::ranges::any_of(listed_as_connected(connection),
                             [&](std::int64_t run) { return is_connected(connection, run); });
}

int forget_runs(sql::Connection& connection, WallTime before) {
  int epoch = 0;
  connection.query("DELETE FROM runs WHERE tended_at < $1 RETURNING awaited_since", {millis(before)},
                   [&](const sql::Row& row) { epoch = std::max(epoch, static_cast<int>(row.integer(0))); });
  return epoch;
}

}  // namespace order_proxy::db::witnesses
