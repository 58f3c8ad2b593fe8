#include "db/history/timekeeper.hpp"

#include "db/ledger/resources.hpp"
#include "db/ledger/rows.hpp"
#include "order_proxy/clock.hpp"

namespace order_proxy::db {
namespace {

/// A smaller difference between the wall clock and the steady clock is drift.
constexpr Duration kSmallestStep = std::chrono::seconds{1};

// The last column says whether the resource has been paused or resumed since the last beat.
constexpr std::string_view kSelectClocks =
    "SELECT r.name, c.time, r.paused_for, r.was_paused, "
    "r.was_paused - CASE WHEN r.pause IS NULL THEN 0 ELSE 1 END FROM clock c CROSS JOIN resources r "
    "WHERE r.name = 'order' OR r.paused_for > 0 OR r.was_paused = 1 OR r.pause IS NOT NULL";

void take_clock(const sql::Row& row, Timekeeper::Clocks& clocks) {
  clocks[{row.text(0)}] = {wall_time(row.integer(1)), Duration{row.integer(2)}, row.integer(3) != 0};
}

}  // namespace

Timekeeper::Reading Timekeeper::expected() const {
  const Reading& last = last_.value();
  const auto passed = std::chrono::floor<Duration>(std::chrono::steady_clock::now() - last.steady);
  return {last.steady + passed, last.wall + passed, last.ledger + passed};
}

WallTime Timekeeper::time(const ResourceName& resource) const {
  const std::lock_guard lock(mutex_);
  const auto own = clocks_.find(resource);
  const Stored clock = own != clocks_.end() ? own->second : Stored{clocks_.at(kDefaultResource).time};
  return (clock.is_paused ? clock.time : std::max(clock.time, expected().ledger)) - clock.paused_for;
}

void Timekeeper::send_for_times(sql::Connection& connection, std::map<ResourceName, WallTime>& times) {
  connection.send("SELECT r.name, c.time - r.paused_for FROM clock c CROSS JOIN resources r", {},
                  [&times](const sql::Row& row) { times[{row.text(0)}] = wall_time(row.integer(1)); });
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
  has_pause_changed_ = false;
  connection.send(kSelectClocks, {}, [this](const sql::Row& row) {
    const std::lock_guard lock(mutex_);
    take_clock(row, clocks_);
    has_pause_changed_ = has_pause_changed_ || row.integer(4) != 0;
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
  lock_resources(connection);
  WallTime stored = interval.now;
  Duration passed{};
  connection.query("SELECT time FROM clock WHERE id = 1", {}, [&](const sql::Row& row) {
    stored = wall_time(row.integer(0));
    passed = std::clamp(interval.now - interval.last_beat.value_or(interval.now), {}, interval.at_most);
  });

  Reading now{std::chrono::steady_clock::now(), wall_clock(), stored + passed};
  if (last_) {
    const Reading steady = expected();
    now = {steady.steady, wall_clock(), std::max(stored, steady.ledger)};
    if (const Duration step = now.wall - steady.wall; step > kSmallestStep) {
      connection.send(
          "INSERT INTO clock_steps VALUES ($1, $2) "
          "ON CONFLICT (at) DO UPDATE SET forward_ms = clock_steps.forward_ms + excluded.forward_ms",
          {millis(now.ledger), step.count()});
    }
  } else if (interval.last_beat) {
    // No process measured these pauses, so all the time without one is taken to be part of them.
    connection.send(
        "UPDATE resources SET was_paused = 1 WHERE name IN (SELECT resource FROM pauses WHERE at >= $1)",
        {millis(*interval.last_beat)});
  }

  connection.send(
      "UPDATE resources SET paused_for = paused_for + was_paused * $1, "
      "was_paused = CASE WHEN pause IS NULL THEN 0 ELSE 1 END WHERE was_paused = 1 OR pause IS NOT NULL",
      {(now.ledger - stored).count()});
  connection.send("INSERT INTO clock VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET time = excluded.time",
                  {millis(now.ledger)});
  Tick tick{now};
  connection.query(kSelectClocks, {}, [&](const sql::Row& row) { take_clock(row, tick.clocks); });
  return tick;
}

void Timekeeper::written(const Tick& tick) {
  const std::lock_guard lock(mutex_);
  last_ = tick.reading;
  clocks_ = tick.clocks;
  has_pause_changed_ = false;
}

}  // namespace order_proxy::db
