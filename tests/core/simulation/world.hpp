#pragma once

#include <fmt/core.h>

#include <functional>
#include <initializer_list>
#include <map>
#include <random>
#include <vector>

#include "order_proxy/clock.hpp"

namespace order_proxy::simulation {

using namespace std::chrono_literals;

/// The only source of chance. It uses no distribution of the library's, since those differ between builds.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  std::uint64_t bits() { return random_(); }
  int below(std::int64_t bound) { return static_cast<int>(random_() % static_cast<std::uint64_t>(bound)); }
  bool chance(double rate) { return below(1'000'000) < rate * 1'000'000; }
  Duration between(Duration least, Duration most) {
    return least + Duration{below((most - least).count() + 1)};
  }
  template <class Value>
  Value one_of(std::initializer_list<Value> values) {
    return std::data(values)[below(std::ssize(values))];
  }

 private:
  std::mt19937_64 random_;
};

using Agenda = std::map<Clock::Alarm, std::function<void()>>;
class Host;

/// Virtual time, and everything that is due to happen in it.
class World {
 public:
  World(std::uint64_t seed, std::string* timeline) : dice(seed), timeline_(timeline) {}

  Dice dice;
  bool calm = false;  ///< No more faults.

  [[nodiscard]] Instant now() const { return now_; }
  bool strikes(double rate) { return !calm && rate > 0 && dice.chance(rate); }
  void after(Duration delay, std::function<void()> happen);
  /// Moves time to the next thing that is due, and does it. Returns the host that it ran on, if any.
  Host* step();

  [[nodiscard]] bool is_narrated() const { return timeline_ != nullptr; }
  template <class... Args>
  void note(fmt::format_string<Args...> format, Args&&... args) {
    if (is_narrated()) write(fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  friend class Host;
  void write(const std::string& line);

  std::string* timeline_;
  Instant now_;
  std::uint64_t serial_ = 0;
  Agenda agenda_;
  std::vector<Host*> hosts_;
};

/// The event loop of one process, from its start to its death. Its clocks agree with nobody else's.
class Host final : public Clock {
 public:
  Host(World& world, int number);

  [[nodiscard]] Instant now() const override { return world_.now() + offset_; }
  [[nodiscard]] WallTime wall() const override;
  Alarm set(Instant when, std::function<void()> ring) override;
  void cancel(Alarm alarm) override { agenda_.erase(alarm); }

  /// Does nothing if the process is dead by then.
  void deliver(Duration delay, std::function<void()> arrive) { set(now() + delay, std::move(arrive)); }
  void pause(Duration length);
  void step_wall_clock(Duration by) { wall_offset_ += by; }
  void die();
  /// The process is paused, or its ledger is slow or failing, for this long.
  void stall(Duration length) { stalled_until_ = std::max(stalled_until_, world_.now() + length); }

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] bool is_alive() const { return alive_; }
  [[nodiscard]] Instant paused_until() const { return paused_until_; }
  [[nodiscard]] Instant stalled_until() const { return stalled_until_; }

 private:
  friend class World;
  [[nodiscard]] Instant next() const;

  World& world_;
  int number_;
  Duration offset_;
  Duration wall_offset_{};
  Instant paused_until_;
  Instant stalled_until_ = Instant::min();
  bool alive_ = true;
  Agenda agenda_;
};

/// What a wall clock shows that has never been stepped.
WallTime true_wall(Instant now);

}  // namespace order_proxy::simulation
