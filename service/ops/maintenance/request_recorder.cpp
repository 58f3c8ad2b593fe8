#include "ops/maintenance/request_recorder.hpp"

#include <utility>

#include "core/protocol/reference.hpp"
#include "db/ledger/rows.hpp"
#include "db/reports/gauges.hpp"
#include "ops/logging/log.hpp"
#include "order_proxy/clock.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy {
namespace {

constexpr Duration kWriteInterval{250};
/// These bound the memory while the ledger cannot be written.
constexpr std::size_t kMostEntries = 100'000;
constexpr std::size_t kMostConsumers = 1000;

/// Fills in how the request ended for its batch. False if it is not one of the batch's orders, or is
/// certainly counted by an attempt of its own.
bool fill_outcome(db::BatchEntry& entry, const Reply& reply, int status) {
  return std::visit(
      Match{[&](const Forwarded& forwarded) {
              entry.replayed = forwarded.replayed;
              entry.state = is_success(status) ? State::confirmed : State::rejected;
              return forwarded.replayed || !is_success(status);
            },
            [&](const Standing& standing) {
              entry.replayed = true;
              if (is_settled(standing.state)) entry.state = standing.state;
              return true;
            },
            [&](const Problem& problem) {
              // After any other problem, the request has waited for an order whose outcome is yet to come.
              if (problem.code != Code::deadline_exceeded && problem.code != Code::legacy_failed)
                entry.state =
                    status >= 500 || problem.code == Code::queue_full ? State::not_sent : State::rejected;
              return true;
            },
            [](Gone) { return false; }},
      reply);
}

/// Leaves out the entries of orders whose latest attempt is of the same batch.
std::vector<db::BatchEntry> without_own_attempts(sql::Connection& connection,
                                                 std::vector<db::BatchEntry> entries) {
  // A request may have been refused for a text that no database would take.
  std::erase_if(entries, [](const db::BatchEntry& entry) {
    return protocol::flaw_of_reference(entry.reference.text) || !is_utf8(entry.reference.text) ||
           !is_utf8(entry.consumer.text) || !is_utf8(entry.batch);
  });
  for (db::BatchEntry& entry : entries) {
    entry.fence = protocol::fence_of(entry.reference);
    connection.send(
        "SELECT o.id, o.reference, o.batch FROM fences f JOIN orders o ON o.fence_id = f.id "
        "WHERE f.name = $1 AND o.consumer = $2",
        {entry.fence.text, entry.consumer.text}, [&entry](const sql::Row& row) {
          if (row.bytes(1) != entry.reference.text) return;
          entry.order = row.integer(0);
          if (row.bytes(2) == entry.batch) entry.batch.clear();
        });
  }
  connection.finish();
  std::erase_if(entries, [](const db::BatchEntry& entry) { return entry.batch.empty(); });
  return entries;
}

/// Whether the ledger has a holdup that these orders, which got through, would end or mark as passed.
bool passes_a_holdup(sql::Connection& connection, const std::map<ConsumerId, WallTime>& passed) {
  bool passes = false;
  if (passed.empty()) return false;
  connection.query("SELECT consumer, last_at, passed_at FROM holdups", {}, [&](const sql::Row& row) {
    passes = passes || passed.contains({row.text(0)}) || row.integer(2) < row.integer(1);
  });
  return passes;
}

}  // namespace

RequestRecorder::RequestRecorder(db::Store store)
    : store_(std::move(store)),
      writer_(db::draw_writer(store_.connection())),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void RequestRecorder::recorded(const Order& order, const Event& event) {
  const std::lock_guard lock(mutex_);
  if (event.what == EventType::accepted && !order.batch.empty() && notes_.accepted.size() < kMostEntries)
    notes_.accepted.insert(event.request_id);
  if (!event.meaning) return;

  const bool is_post = event.call == Verb::post;
  const bool keeps_it_queued = event.state == State::queued && is_inconclusive(*event.meaning);
  if (keeps_it_queued || (is_post && event.meaning == Meaning::unsent)) {
    hold_up(order.consumer,
            event.status != 0 ? "the legacy answered " + std::to_string(event.status) : event.detail, 0);
  } else if (is_post && (takes_order(*event.meaning) || event.state == State::rejected)) {
    for (const ConsumerId& consumer : {order.consumer, ConsumerId{}}) {
      notes_.holdups.erase(consumer);
      if (notes_.passed.size() < kMostEntries) notes_.passed[consumer] = event.at;
    }
  }
}

void RequestRecorder::answered(const Request& request, const Reply& reply, int status) {
  // A request with no consumer or no reference was refused for its form, and names no order.
  if (request.kind != Request::Kind::place || request.consumer.text.empty() || request.reference.text.empty())
    return;
  const std::lock_guard lock(mutex_);
  const auto* problem = std::get_if<Problem>(&reply);
  if (problem != nullptr && (problem->code == Code::not_sent || problem->code == Code::queue_full)) {
    notes_.counters.count({std::chrono::floor<std::chrono::minutes>(wall_clock()), db::measure::kTurnedAway});
    hold_up(request.consumer, problem->detail, 1);
  }
  if (request.batch.empty() || notes_.accepted.erase(request.id) > 0 || notes_.entries.size() >= kMostEntries)
    return;
  db::BatchEntry entry{.batch = request.batch,
                       .consumer = request.consumer,
                       .reference = request.reference,
                       .at = wall_clock()};
  if (fill_outcome(entry, reply, status)) notes_.entries.push_back(std::move(entry));
}

void RequestRecorder::breaker_changed(const ConsumerId& consumer, bool open) {
  const std::lock_guard lock(mutex_);
  if (open) hold_up(consumer, "calls to the legacy keep failing, so the breaker has opened", 0);
}

void RequestRecorder::hold_up(const ConsumerId& consumer, std::string_view cause, int requests) {
  if (notes_.holdups.size() >= kMostConsumers && !notes_.holdups.contains(consumer)) return;
  const WallTime now = wall_clock();
  Holdup& holdup = notes_.holdups.try_emplace(consumer, Holdup{.first_at = now}).first->second;
  holdup.cause = cause;
  holdup.requests += requests;
  holdup.last_at = now;
}

void RequestRecorder::run(const std::stop_token& stop) {
  std::condition_variable_any stopping;
  std::optional<Notes> unwritten;
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    stopping.wait_for(lock, stop, kWriteInterval, [] { return false; });
    const bool is_retry = unwritten.has_value();
    if (is_retry && stop.stop_requested()) return;
    if (!is_retry) unwritten = std::exchange(notes_, {});
    lock.unlock();
    try {
      write(*unwritten);
      unwritten.reset();
    } catch (const sql::Error& error) {
      if (!is_retry) log::warning("requests_not_recorded", {{"detail", error.what()}});
    }
  }
}

void RequestRecorder::write(const Notes& notes) {
  sql::Connection& connection = store_.connection();
  const std::vector<db::BatchEntry> entries =
      notes.entries.empty() ? notes.entries : without_own_attempts(connection, notes.entries);
  if (entries.empty() && notes.holdups.empty() && notes.counters.counts().empty() &&
      !passes_a_holdup(connection, notes.passed))
    return;

  const bool is_sqlite = connection.dialect() == sql::Dialect::sqlite;
  if (is_sqlite) connection.run_script("PRAGMA synchronous = NORMAL");
  sql::Transaction transaction(connection, sql::Access::write);
  // The lock keeps the recorders of two replicas from deadlocking on one another's rows.
  if (!is_sqlite) {
    connection.send("SET LOCAL synchronous_commit = off");
    connection.send("LOCK TABLE holdups IN EXCLUSIVE MODE");
  }
  notes.counters.write(connection, writer_);
  db::BatchChanges batches;
  for (const db::BatchEntry& entry : entries) batches.add(entry);
  batches.write(connection, writer_);

  connection.send("DELETE FROM holdups WHERE last_at < $1",
                  {db::millis(wall_clock() - reports::kHoldupLasts)});
  for (const auto& [consumer, at] : notes.passed)
    connection.send("DELETE FROM holdups WHERE consumer = $1 AND last_at <= $2",
                    {consumer.text, db::millis(at)});
  for (const auto& [consumer, holdup] : notes.holdups) {
    connection.send(
        "INSERT INTO holdups AS h VALUES ($1, $2, $3, $4, $5, 0) ON CONFLICT (consumer) DO UPDATE SET cause "
        "= excluded.cause, requests = h.requests + excluded.requests, last_at = excluded.last_at",
        {consumer.text, as_utf8(holdup.cause), holdup.requests, db::millis(holdup.first_at),
         db::millis(holdup.last_at)});
  }
  if (const auto any = notes.passed.find({}); any != notes.passed.end())
    connection.send("UPDATE holdups SET passed_at = $1 WHERE passed_at < last_at", {db::millis(any->second)});
  transaction.commit();
}

void forget_requests(sql::Connection& connection, WallTime before, const std::stop_token& stop) {
  // It looks before it writes, and removes a little at a time, so that no order waits long for the ledger.
  const auto remove = [&](std::string_view table, std::string_view key, std::string_view which) {
    const std::string some = fmt::format("SELECT {} FROM {} {} LIMIT 1000", key, table, which);
    while (!stop.stop_requested()) {
      bool found = false;
      connection.query(some, {db::millis(before)}, [&](const sql::Row& /*row*/) { found = true; });
      if (!found) return;
      connection.query(fmt::format("DELETE FROM {} WHERE ({}) IN ({})", table, key, some),
                       {db::millis(before)});
      std::this_thread::sleep_for(Duration{5});
    }
  };
  remove("batch_entries", "batch, consumer, reference",
         "WHERE batch IN (SELECT batch FROM batch_counters WHERE first_at < $1) AND at < $1");
  remove("batch_counters", "batch, consumer",
         "GROUP BY batch, consumer HAVING sum(orders) = 0 AND max(last_at) < $1");
  remove("counters", "minute, measure",
         fmt::format("WHERE minute < $1 AND measure = '{}'", db::measure::kTurnedAway));
}

}  // namespace order_proxy
