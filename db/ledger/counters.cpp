#include "db/ledger/counters.hpp"

#include <random>

#include "db/drivers/engine.hpp"
#include "db/ledger/rows.hpp"

namespace order_proxy::db {
namespace {

using namespace std::chrono_literals;

/// Finest around the deadlines and windows that people choose.
constexpr auto kLatencySteps = std::to_array<Duration>(
    {10ms, 25ms, 50ms, 100ms, 250ms, 500ms, 1s,  2s,   3s,   5s,   7500ms, 10s,   15s,
     20s,  25s,  30s,  40s,   50s,   1min,  90s, 2min, 3min, 4min, 5min,   10min, 30min});

Duration step_of(Duration took) {
  const auto* step = std::ranges::lower_bound(kLatencySteps, took);
  return step != kLatencySteps.end() ? *step : std::chrono::ceil<std::chrono::hours>(took);
}

WallTime minute_of(OrderId id) {
  return std::chrono::floor<std::chrono::minutes>(wall_time(id >> kOrderIdShift));
}

}  // namespace

void Counters::count(const Order& order, std::int64_t sign) {
  if (order.is_import() || order.progress.events == 0) return;
  counts_[{minute_of(order.id), name_of(order.state), {}, order.resource}] += sign;
}

void Counters::count(const ResourceName& resource, const Event& event, std::int64_t sign) {
  const auto add = [&](std::string_view measure, Duration within = {}) {
    counts_[{minute_of(event.order), measure, within, resource}] += sign;
  };
  if (event.what == EventType::overdue) add(measure::kOverdue);
  if (event.what == EventType::recovered) add(measure::kRecovered);
  if (event.what == EventType::purged && event.meaning != Meaning::absent) add(measure::kPurged);
  if (event.call != Verb::post && event.call != Verb::remove) return;

  const bool is_post = event.call == Verb::post;
  // An answer that may be a gateway's says nothing of how long the legacy took.
  if (event.what == EventType::unanswered || may_be_a_gateways(event.status)) {
    add(measure::kUnanswered);
  } else if (event.what == EventType::answered) {
    add(is_post ? measure::kPostAnswers : measure::kDeleteAnswers, step_of(event.took.value_or(0ms)));
  } else if (is_post && event.what == EventType::sent) {
    add(measure::kPosts);
  } else if (is_post && event.what == EventType::unsent) {
    add(measure::kUnsentPosts);
  }
}

void Counters::write(sql::Connection& connection, std::int64_t writer) const {
  for (const auto& [key, total] : counts_) {
    if (total == 0) continue;
    connection.send(
        "INSERT INTO counters VALUES ($1, $2, $3, $4, $5, $6) "
        "ON CONFLICT (minute, measure, within_ms, writer, resource) DO UPDATE SET total = counters.total + "
        "excluded.total",
        {millis(key.minute), key.measure, key.within.count(), writer, key.resource.text, total});
  }
}

Duration step_before(Duration step) {
  const auto* found = std::ranges::lower_bound(kLatencySteps, step);
  return found == kLatencySteps.begin() ? 0ms : std::max<Duration>(*(found - 1), step - 1h);
}

std::int64_t draw_writer(const sql::Connection& connection) {
  return connection.engine().is_shared() ? std::random_device()() % 1024 : 0;
}

void drop_spent_counters(sql::Connection& connection, WallTime before) {
  connection.query(
      "DELETE FROM counters WHERE (minute, measure, within_ms, resource) IN ("
      "SELECT minute, measure, within_ms, resource FROM counters WHERE minute < $1 "
      "GROUP BY minute, measure, within_ms, resource HAVING sum(total) = 0)",
      {millis(before)});
}

}  // namespace order_proxy::db
