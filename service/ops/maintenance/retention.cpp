#include "ops/maintenance/retention.hpp"

#include <utility>

#include "ops/logging/log.hpp"
#include "ops/maintenance/request_recorder.hpp"
#include "ops/maintenance/upkeep.hpp"
#include "order_proxy/clock.hpp"

namespace order_proxy {

using namespace std::chrono_literals;

Retention::Retention(db::Store store, Duration period)
    : store_(std::move(store)),
      period_(period),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Retention::configure(Duration period) {
  const std::lock_guard lock(mutex_);
  period_ = period;
  changed_.notify_one();
}

void Retention::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const Duration period = period_;
    lock.unlock();
    sweep(period, stop);
    lock.lock();
    changed_.wait_for(lock, stop, std::clamp<Duration>(period / 10, 250ms, 1min),
                      [&] { return period_ != period; });
  }
}

void Retention::sweep(Duration period, const std::stop_token& stop) {
  try {
    const WallTime before = std::max(wall_clock() - period, WallTime{});
    const std::int64_t orders = maintenance::expire(store_, before, stop);
    if (orders > 0) log::info("expired", {{"orders", orders}});
    forget_requests(store_.connection(), before, stop);
    is_failing_ = false;
  } catch (const sql::Error& error) {
    if (!std::exchange(is_failing_, true)) log::warning("retention_failed", {{"detail", error.what()}});
  }
}

}  // namespace order_proxy
