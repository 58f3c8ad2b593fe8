#include "db/ledger/heartbeat.hpp"

#include <fmt/core.h>

#include "core/protocol/takeover.hpp"
#include "db/ledger/rows.hpp"
#include "db/migrations/schema.hpp"
#include "order_proxy/clock.hpp"
#include "util/text/units.hpp"

namespace order_proxy::db {
namespace {

constexpr Duration kShortestInterval{10};
constexpr Duration kLongestInterval = std::chrono::seconds{10};

/// The key of an advisory lock that each replica's session shares, so that the last to leave can tell.
constexpr std::string_view kServingLock = "CAST(CAST('facts' AS regclass) AS BIGINT)";

bool is_postgresql(const sql::Connection& connection) {
  return connection.dialect() == sql::Dialect::postgresql;
}

/// Replicas' clocks differ, so they all use the database's.
WallTime ledger_clock(sql::Connection& connection) {
  WallTime now = wall_clock();
  if (is_postgresql(connection)) {
    connection.query("SELECT CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)", {},
                     [&](const sql::Row& row) { now = wall_time(row.integer(0)); });
  }
  return now;
}

/// The name of a file of PostgreSQL's log starts with its timeline. SQLite has none.
std::optional<std::string> current_timeline(sql::Connection& connection) {
  std::optional<std::string> timeline;
  if (is_postgresql(connection)) {
    connection.query("SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)", {},
                     [&](const sql::Row& row) { timeline = row.text(0); });
  }
  return timeline;
}

/// The time of the last beat, if there was one. Its row stays locked, so that of several replicas only the
/// first finds a gap.
std::optional<WallTime> lock_last_beat(sql::Connection& connection) {
  std::optional<WallTime> last;
  connection.query(
      "INSERT INTO facts VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = facts.value RETURNING "
      "value",
      {fact::kTendedAt, sql::Blob{}}, [&](const sql::Row& row) {
        if (const auto number = parse_count(row.bytes(0))) last = wall_time(*number);
      });
  return last;
}

}  // namespace

Duration Heartbeat::interval() const {
  return std::clamp(settings_.longest_outage / 10, kShortestInterval, kLongestInterval);
}

// The steady clock may stand still while a machine is suspended, so the wall clock is asked too.
bool Heartbeat::is_overdue(const sql::Connection& connection) const {
  return !last_ || last_->session != connection.session() ||
         std::chrono::steady_clock::now() - last_->at > 2 * interval() ||
         wall_clock() - last_->wall > 2 * interval();
}

Heartbeat::Beat Heartbeat::write(sql::Connection& connection) const {
  Beat beat{.at = std::chrono::steady_clock::now(), .wall = wall_clock(), .session = connection.session()};
  const auto tended_at = lock_last_beat(connection);
  // A session that takes the lock again holds it twice, so `mark_shut_down` releases all.
  if (is_postgresql(connection))
    connection.send(fmt::format("SELECT pg_advisory_lock_shared({})", kServingLock));

  const WallTime now = ledger_clock(connection);
  const auto timeline = current_timeline(connection);
  const auto last_timeline = read_fact(connection, fact::kTimeline);
  const protocol::Absence absence{
      .untended_for = now - tended_at.value_or(now),
      .is_on_another_timeline = timeline && last_timeline && timeline != last_timeline,
      .was_shut_down = read_fact(connection, fact::kShutDown).has_value()};

  if (protocol::history_may_be_missing(absence, settings_.longest_outage)) {
    const auto epoch = read_number(connection, fact::kEpoch).value_or(0) + 1;
    beat.gap = {absence.untended_for, absence.is_on_another_timeline,
                protocol::needs_import_after(absence, settings_.has_lookup), static_cast<int>(epoch)};
    write_fact(connection, fact::kEpoch, std::to_string(epoch));
    write_fact(connection, fact::kBrokenEpoch, std::to_string(epoch));
    if (beat.gap->needs_import) hold_until_import(connection);
  }
  write_fact(connection, fact::kTendedAt, std::to_string(millis(now)));
  if (timeline != last_timeline) write_fact(connection, fact::kTimeline, timeline);
  if (absence.was_shut_down) write_fact(connection, fact::kShutDown, std::nullopt);
  return beat;
}

void Heartbeat::written(const Beat& beat) {
  last_ = beat;
  if (beat.gap) settings_.on_gap(*beat.gap);
}

void mark_tended(sql::Connection& connection) {
  write_fact(connection, fact::kTendedAt, std::to_string(millis(ledger_clock(connection))));
  write_fact(connection, fact::kTimeline, std::nullopt);
}

bool is_served_by_no_other(sql::Connection& connection) {
  bool is_alone = true;
  if (is_postgresql(connection)) {
    connection.query(fmt::format("SELECT pg_try_advisory_xact_lock({})", kServingLock), {},
                     [&](const sql::Row& row) { is_alone = row.integer(0) != 0; });
  }
  return is_alone;
}

void mark_shut_down(sql::Connection& connection) {
  if (is_postgresql(connection)) connection.send("SELECT pg_advisory_unlock_all()");
  if (is_served_by_no_other(connection)) write_fact(connection, fact::kShutDown, "yes");
}

void hold_until_import(sql::Connection& connection) {
  write_fact(connection, fact::kAwaitsImport, "yes");
  write_fact(connection, fact::kNeverImported, std::nullopt);
}

bool is_being_tended(sql::Connection& connection) {
  const auto tended_at = read_number(connection, fact::kTendedAt);
  return tended_at && !read_fact(connection, fact::kShutDown) &&
         ledger_clock(connection) - wall_time(*tended_at) < 3 * kLongestInterval;
}

}  // namespace order_proxy::db
