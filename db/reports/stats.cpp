#include "db/reports/stats.hpp"

#include <cmath>

#include "db/ledger/counters.hpp"
#include "db/ledger/resources.hpp"
#include "db/ledger/rows.hpp"
#include "db/reports/batches.hpp"
#include "db/reports/conditions.hpp"
#include "db/reports/history.hpp"
#include "db/reports/orders.hpp"
#include "order_proxy/clock.hpp"

namespace order_proxy::reports {
namespace {

using namespace std::chrono_literals;
using std::chrono::minutes;

constexpr std::int64_t kAll = std::numeric_limits<std::int64_t>::max();
constexpr int kMostPeriods = 120;
constexpr int kSettleMargin = 3;
constexpr Duration kLeastSettle = 1min;

Duration period_for(Duration span) {
  for (const Duration period : std::to_array<Duration>({1min, 5min, 15min, 1h, 3h, 6h, 12h})) {
    if (span <= period * kMostPeriods) return period;
  }
  return std::chrono::ceil<std::chrono::days>(span / kMostPeriods);
}

class Sums {
 public:
  /// The orders that match, as they stand now.
  void add_orders(sql::Connection& connection, const Filter& filter) {
    add_each(
        connection, filter, [](const Order&) { return true; },
        [](const Order&, const Event&) { return true; });
  }

  /// The orders of the filter's batch as they ended for that batch, with the calls that it made.
  void add_batch(sql::Connection& connection, const Filter& filter) {
    std::map<db::Customer, Batch> by_consumer;
    for (const Batch& batch :
         batches(connection, {.consumer = filter.consumer, .batch = filter.batch}, kAll).batches)
      by_consumer[{batch.resource, batch.consumer}] = batch;
    const auto is_own = [&](const Order& order) { return order.batch == filter.batch; };
    add_each(connection, filter, is_own, [&](const Order& order, const Event& event) {
      const Batch& batch = by_consumer[{order.resource, order.consumer}];
      return event.at >= batch.started_at && (is_own(order) || event.at <= batch.ended_at);
    });

    Conditions where;
    where.add("batch = {0}", *filter.batch);
    if (filter.consumer) where.add("consumer = {0}", filter.consumer->text);
    if (filter.resource) where.add("resource = {0}", filter.resource->text);
    if (filter.since) where.add("last_at >= {0}", db::millis(*filter.since));
    if (filter.until) where.add("last_at < {0}", db::millis(*filter.until));
    connection.run("SELECT last_at, state, replayed FROM batch_requests WHERE " + where.text,
                   where.parameters, [&](const sql::Row& row) {
                     add({std::chrono::floor<minutes>(db::wall_time(row.integer(0))), row.bytes(1)}, 1);
                     stats_.replayed += row.integer(2);
                   });
    connection.finish();
  }

  /// The orders that were created within the filter's times, and the requests that were turned away then.
  void add_times(sql::Connection& connection, const Filter& filter) {
    const WallTime since = filter.since.value_or(WallTime{});
    const WallTime until = filter.until.value_or(WallTime::max());
    const WallTime whole_since = std::chrono::ceil<minutes>(since);
    const WallTime whole_until = std::max<WallTime>(whole_since, std::chrono::floor<minutes>(until));

    Conditions where;
    where.add("minute >= {0}", db::millis(std::chrono::floor<minutes>(since)));
    if (filter.until) where.add("minute < {0}", db::millis(until));
    if (filter.resource) where.add("resource = {0}", filter.resource->text);
    connection.run("SELECT minute, measure, within_ms, total FROM counters WHERE " + where.text,
                   where.parameters, [&](const sql::Row& row) {
                     const db::Counters::Key key{db::wall_time(row.integer(0)), row.bytes(1),
                                                 Duration{row.integer(2)}};
                     // Requests are counted by the minute only, so the minutes at both ends count whole.
                     if (key.measure == db::measure::kTurnedAway) {
                       stats_.turned_away += row.integer(3);
                     } else if (key.minute >= whole_since && key.minute < whole_until) {
                       add(key, row.integer(3));
                     }
                   });
    connection.finish();

    // In a minute that the times cut through, the orders themselves are read.
    if (since < whole_since)
      add_orders(connection,
                 {.since = since, .until = std::min(whole_since, until), .resource = filter.resource});
    if (filter.until && whole_until < until)
      add_orders(connection, {.since = whole_until, .until = until, .resource = filter.resource});
    stats_.outages = outages(connection, filter);
  }

  Stats finish(const Filter& filter) && {
    const auto is_zero = [](const auto& entry) { return entry.second == decltype(entry.second){}; };
    std::erase_if(stats_.post_latency.steps, is_zero);
    std::erase_if(stats_.delete_latency.steps, is_zero);
    std::erase_if(by_minute_, is_zero);
    stats_.period = 1min;
    if (!by_minute_.empty()) fold_into_periods(filter);
    return std::move(stats_);
  }

 private:
  void add_each(sql::Connection& connection, const Filter& filter, const auto& counts_order,
                const auto& counts_event) {
    for_each_page(connection, filter, [&](std::span<const Order> orders) {
      db::Counters counters;
      sql::Transaction transaction(connection, sql::Access::read);
      for (const Order& order : orders) {
        if (counts_order(order)) counters.count(order);
        send_for_events(connection, order.id, [&](const Event& event) {
          if (counts_event(order, event)) counters.count(order.resource, event);
        });
      }
      connection.finish();
      transaction.commit();
      for (const auto& [key, total] : counters.counts()) add(key, total);
    });
  }

  void add(const db::Counters::Key& key, std::int64_t total) {
    namespace measure = db::measure;
    if (key.measure == measure::kPostAnswers) {
      stats_.post_latency.steps[key.within] += total;
    } else if (key.measure == measure::kDeleteAnswers) {
      stats_.delete_latency.steps[key.within] += total;
    } else if (key.measure == measure::kPosts) {
      stats_.posts += total;
    } else if (key.measure == measure::kUnsentPosts) {
      stats_.unsent_posts += total;
    } else if (key.measure == measure::kOverdue) {
      stats_.overdue += total;
    } else if (key.measure == measure::kUnanswered) {
      stats_.unanswered += total;
    } else if (key.measure == measure::kRecovered) {
      stats_.recovered += total;
    } else if (key.measure == measure::kPurged) {
      stats_.purged += total;
    } else if (const auto state = named<State>(key.measure)) {
      stats_.orders[*state] += total;
      // The counters mostly come in the order of their minutes.
      by_minute_.try_emplace(by_minute_.end(), key.minute)->second[*state] += total;
    }
  }

  /// A range that was asked for is shown whole, and else the range in which there are orders.
  void fold_into_periods(const Filter& filter) {
    const WallTime first = std::min(filter.since.value_or(WallTime::max()), by_minute_.begin()->first);
    const WallTime asked_last = filter.until.value_or(filter.since ? wall_clock() : WallTime{}) - 1ms;
    const WallTime last = std::max(asked_last, by_minute_.rbegin()->first);
    stats_.period = period_for(last - first);
    const WallTime start = first - first.time_since_epoch() % stats_.period;
    for (WallTime time = start; time <= last; time += stats_.period) stats_.over_time.push_back({time});
    for (const auto& [minute, orders] : by_minute_) {
      ByState& sums = stats_.over_time.at((minute - start) / stats_.period).orders;
      std::ranges::transform(sums, orders, sums.begin(), std::plus{});
    }
  }

  Stats stats_;
  std::map<WallTime, ByState> by_minute_;
};

}  // namespace

std::int64_t Latency::answers() const {
  std::int64_t sum = 0;
  for (const auto& [step, count] : steps) sum += count;
  return sum;
}

std::optional<Duration> Latency::within(double share) const {
  auto wanted = static_cast<std::int64_t>(std::ceil(share * static_cast<double>(answers())));
  for (const auto& [step, count] : steps) {
    wanted -= count;
    if (wanted <= 0) return step;
  }
  return std::nullopt;
}

double Stats::timeout_rate() const {
  return posts == 0 ? 0 : static_cast<double>(overdue) / static_cast<double>(posts);
}

std::int64_t Stats::unanswered_posts() const {
  const std::int64_t in_time = orders[State::pending];
  return std::max<std::int64_t>(posts - unsent_posts - post_latency.answers() - in_time, 0);
}

std::optional<Duration> Stats::suggested_settle() const {
  const std::optional<Duration> slowest = std::max(post_latency.within(1), delete_latency.within(1));
  if (!slowest) return std::nullopt;
  return std::max<Duration>(std::chrono::ceil<minutes>(*slowest * kSettleMargin), kLeastSettle);
}

Stats stats(sql::Connection& connection, const Filter& filter) {
  Sums sums;
  const Filter times{.since = filter.since, .until = filter.until, .resource = filter.resource};
  const Filter batch{.consumer = filter.consumer,
                     .batch = filter.batch,
                     .since = filter.since,
                     .until = filter.until,
                     .resource = filter.resource};
  if (filter == times) {
    sums.add_times(connection, filter);
  } else if (filter.batch && filter == batch) {
    sums.add_batch(connection, filter);
  } else {
    sums.add_orders(connection, filter);
  }
  return std::move(sums).finish(filter);
}

}  // namespace order_proxy::reports
