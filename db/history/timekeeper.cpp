#include "db/history/timekeeper.hpp"

#include "db/ledger/rows.hpp"
#include "db/migrations/schema.hpp"
#include "order_proxy/clock.hpp"

namespace order_proxy::db {
namespace {

/// A smaller difference between the wall clock and the steady clock is drift.
constexpr Duration kSmallestStep = std::chrono::seconds{1};

bool was_paused_since(sql::Connection& connection, WallTime since) {
  return connection.number("SELECT 1 FROM pauses WHERE at >= $1 LIMIT 1", {millis(since)}) != 0;
}

Timekeeper::Stored stored_in(const sql::Row& row) {
  return {wall_time(row.integer(0)), Duration{row.integer(1)}, row.integer(2) != 0};
}

}  // namespace

Timekeeper::Reading Timekeeper::expected() const {
  const Reading& last = last_.value();
  const auto passed = std::chrono::floor<Duration>(std::chrono::steady_clock::now() - last.steady);
  return {last.steady + passed, last.wall + passed, last.ledger + passed};
}

WallTime Timekeeper::time() const {
  const std::lock_guard lock(mutex_);
  return (stored_.is_paused ? stored_.time : std::max(stored_.time, expected().ledger)) - stored_.paused_for;
}

void Timekeeper::send_for_time(sql::Connection& connection, std::optional<WallTime>& time) {
  connection.send("SELECT time - paused_for FROM clock WHERE id = 1", {},
                  [&time](const sql::Row& row) { time = wall_time(row.integer(0)); });
}

// Rows carry the wall clock's time, so each step forward has made the rows before it look older by as much.
// Once the step itself is older than `age`, so are those rows.
WallTime Timekeeper::cutoff(sql::Connection& connection, Duration age) const {
  const Reading now = expected();
  WallTime cutoff = std::min(wall_clock(), now.wall) - age;
  connection.query("SELECT forward_ms FROM clock_steps WHERE at > $1", {millis(now.ledger - age)},
                   [&](const sql::Row& row) { cutoff -= Duration{row.integer(0)}; });
  return std::max(cutoff, WallTime{});
}

void Timekeeper::follow(sql::Connection& connection) {
  connection.send(
      "SELECT time, paused_for, is_paused, (SELECT count(*) FROM facts WHERE name = $1) FROM clock "
      "WHERE id = 1",
      {fact::kPaused}, [this](const sql::Row& row) {
        const std::lock_guard lock(mutex_);
        stored_ = stored_in(row);
        has_pause_changed_ = stored_.is_paused != (row.integer(3) != 0);
      });
}

// The steady clock may stand still while a machine is suspended. That looks like a step forward.
bool Timekeeper::needs_beat(Duration age) const {
  if (!last_ || has_pause_changed_) return true;
  const Reading now = expected();
  return now.steady - last_->steady > age || std::chrono::abs(wall_clock() - now.wall) > kSmallestStep;
}

std::optional<WallTime> Timekeeper::last_beat() const {
  return last_ ? std::optional(last_->ledger) : std::nullopt;
}

Timekeeper::Tick Timekeeper::write(sql::Connection& connection, const Interval& interval) const {
  Stored stored{.time = interval.now};
  Duration passed{};
  connection.query(
      "SELECT time, paused_for, is_paused FROM clock WHERE id = 1", {}, [&](const sql::Row& row) {
        stored = stored_in(row);
        passed = std::clamp(interval.now - interval.last_beat.value_or(interval.now), {}, interval.at_most);
      });

  Reading now{std::chrono::steady_clock::now(), wall_clock(), stored.time + passed};
  if (last_) {
    const Reading steady = expected();
    now = {steady.steady, wall_clock(), std::max(stored.time, steady.ledger)};
    if (const Duration step = now.wall - steady.wall; step > kSmallestStep) {
      connection.send(
          "INSERT INTO clock_steps VALUES ($1, $2) "
          "ON CONFLICT (at) DO UPDATE SET forward_ms = clock_steps.forward_ms + excluded.forward_ms",
          {millis(now.ledger), step.count()});
    }
  } else if (interval.last_beat && was_paused_since(connection, *interval.last_beat)) {
    // No process measured this pause, so all the time without one is taken to be part of it.
    stored.is_paused = true;
  }

  if (stored.is_paused) stored.paused_for += now.ledger - stored.time;
  stored.time = now.ledger;
  stored.is_paused = read_fact(connection, fact::kPaused).has_value();
  connection.send(
      "INSERT INTO clock VALUES (1, $1, $2, $3) ON CONFLICT (id) "
      "DO UPDATE SET time = excluded.time, paused_for = excluded.paused_for, is_paused = excluded.is_paused",
      {millis(stored.time), stored.paused_for.count(), stored.is_paused ? 1 : 0});
  return {now, stored};
}

void Timekeeper::written(const Tick& tick) {
  const std::lock_guard lock(mutex_);
  last_ = tick.reading;
  stored_ = tick.stored;
  has_pause_changed_ = false;
}

}  // namespace order_proxy::db
