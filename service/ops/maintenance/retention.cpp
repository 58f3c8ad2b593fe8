#include "ops/maintenance/retention.hpp"

#include <utility>

#include "db/ledger/open.hpp"
#include "db/reports/orders.hpp"
#include "ops/logging/log.hpp"
#include "ops/maintenance/amending.hpp"

namespace order_proxy {

using namespace std::chrono_literals;

Retention::Retention(db::Location ledger, db::Writer& writer, Duration period)
    : ledger_(std::move(ledger)),
      writer_(writer),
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
    const WallTime before =
        writer_.run([&](db::Store& store) { return store.timekeeper().cutoff(store.connection(), period); });
    const std::int64_t orders = expire(before, stop);
    if (orders > 0) log::info("expired", {{"orders", orders}});
    for (bool has_more = true; has_more && !stop.stop_requested();)
      has_more =
          writer_.run([&](db::Store& store) { return db::forget_requests(store.connection(), before); });
    is_failing_ = false;
  } catch (const std::runtime_error& error) {
    if (!std::exchange(is_failing_, true)) log::warning("retention_failed", {{"detail", error.what()}});
  }
}

std::int64_t Retention::expire(WallTime before, const std::stop_token& stop) {
  constexpr std::size_t kOrdersAtOnce = 1024;
  const auto reader = db::open_reader(ledger_);
  std::int64_t expired = 0;
  OrderId last = 0;
  while (!stop.stop_requested()) {
    std::vector<maintenance::Change> changes;
    for (const auto& [id, fence] : reports::expired_after(*reader, before, last, kOrdersAtOnce)) {
      last = id;
      changes.push_back({fence, protocol::Expire{before}});
    }
    if (changes.empty()) break;
    expired += std::ranges::count_if(amend(writer_, changes), [](const auto& one) { return !one.refusal; });
  }
  if (expired > 0)
    writer_.run([&](db::Store& store) { db::drop_spent_counters(store.connection(), before); });
  return expired;
}

}  // namespace order_proxy
