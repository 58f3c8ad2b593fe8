#pragma once

#include <mutex>
#include <optional>

#include <map>
#include "db/drivers/sql.hpp"
#include "order_proxy/values.hpp"

namespace order_proxy::db {

/// Keeps the ledger's own clock, which a step of the wall clock does not move. A running process advances it
/// by its steady clock, and stores it with each beat. Only the time in which nobody served the ledger is
/// taken from the wall clock. Each resource goes by that clock less the time of its own pauses.
class Timekeeper {
 public:
  /// This process's clocks at one moment, and what the ledger's clock showed then.
  struct Reading {
    Instant steady;
    WallTime wall;
    WallTime ledger;
  };
  /// The clock of one resource, as a beat has stored it.
  struct Stored {
    WallTime time;
    Duration paused_for{};   ///< How much of `time` has passed in pauses.
    bool is_paused = false;  ///< At the last beat.
  };
  using Clocks = std::map<ResourceName, Stored>;
  struct Tick {
    Reading reading;
    Clocks clocks;
  };
  /// What a beat knows of the time since the beat before it, whoever wrote that.
  struct Interval {
    WallTime now;                       ///< By the wall clock of the ledger's host.
    std::optional<WallTime> last_beat;  ///< By the same clock.
    Duration at_most = kForever;        ///< Another replica is beating, so a longer interval is a step.
  };

  /// `Ledger::time`. Any thread may ask, once there has been a beat.
  [[nodiscard]] WallTime time(const ResourceName& resource) const;
  /// For a process that does not beat: fills `times` by the next `finish`, as of the last beat, if there was
  /// one.
  static void send_for_times(sql::Connection& connection, std::map<ResourceName, WallTime>& times);
  /// What was last written before this moment is older than `age`, however the wall clock has stepped.
  WallTime cutoff(sql::Connection& connection, Duration age) const;

  /// Learns by the next `finish` of the pauses that other processes have recorded.
  void follow(sql::Connection& connection);
  /// Whether the last beat is older than `age`, or there has been a step, a pause or a resume since.
  [[nodiscard]] bool needs_beat(Duration age) const;
  /// The ledger's clock at this process's last beat.
  [[nodiscard]] std::optional<WallTime> last_beat() const;

  /// Within a beat: stores the ledger's clock.
  [[nodiscard]] Tick write(sql::Connection& connection, const Interval& interval) const;
  /// Once that beat has been committed.
  void written(const Tick& tick);

 private:
  /// What this process's clocks would show now if the wall clock had not stepped since the last beat.
  [[nodiscard]] Reading expected() const;

  mutable std::mutex mutex_;  ///< Held by `time`, and for each change of what `time` reads.
  std::optional<Reading> last_;
  Clocks clocks_;  ///< Of `order`, and of each resource that has ever been paused.
  bool has_pause_changed_ = false;
};

}  // namespace order_proxy::db
