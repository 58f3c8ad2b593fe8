#include "core/simulation/world.hpp"

namespace order_proxy::simulation {

void World::after(Duration delay, std::function<void()> happen) {
  agenda_.emplace(Clock::Alarm{now_ + delay, ++serial_}, std::move(happen));
}

Host* World::step() {
  Instant next = agenda_.empty() ? Instant::max() : agenda_.begin()->first.first;
  Host* chosen = nullptr;
  for (Host* host : hosts_) {
    if (host->next() >= next) continue;
    next = host->next();
    chosen = host;
  }
  Agenda& agenda = chosen != nullptr ? chosen->agenda_ : agenda_;
  now_ = std::max(now_, next);
  agenda.extract(agenda.begin()).mapped()();
  return chosen;
}

void World::write(const std::string& line) {
  *timeline_ += fmt::format("{:8.3f}  {}\n", std::chrono::duration<double>(now_ - Instant{}).count(), line);
}

Host::Host(World& world, int number) : world_(world), number_(number), offset_(world.dice.between(0h, 100h)) {
  world_.hosts_.push_back(this);
}

WallTime Host::wall() const {
  return true_wall(world_.now()) + wall_offset_;
}

Clock::Alarm Host::set(Instant when, std::function<void()> ring) {
  const Alarm alarm{std::max(when, now()), ++world_.serial_};
  if (alive_) agenda_.emplace(alarm, std::move(ring));
  return alarm;
}

void Host::pause(Duration length) {
  paused_until_ = std::max(paused_until_, world_.now() + length);
  stall(length);
}

void Host::die() {
  alive_ = false;
  agenda_.clear();
  std::erase(world_.hosts_, this);
}

Instant Host::next() const {
  return agenda_.empty() ? Instant::max() : std::max(agenda_.begin()->first.first - offset_, paused_until_);
}

WallTime true_wall(Instant now) {
  return std::chrono::sys_days{2030y / 1 / 1} + std::chrono::floor<Duration>(now - Instant{});
}

}  // namespace order_proxy::simulation
