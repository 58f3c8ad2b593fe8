#include "db/ledger/batches.hpp"

#include "db/ledger/columns.hpp"

namespace order_proxy::db {
namespace {

/// A later cancellation, second look or erasure does not make a batch take longer.
bool is_work_of_its_batch(const Event& event, const Order* before) {
  const bool was_confirmed = before != nullptr && (before->state == State::confirmed ||
                                                   before->cancellation() == Cancellation::of_confirmed);
  return !was_confirmed && (event.changed_state || !is_settled(event.state));
}

/// One commit may both end an attempt and begin the next batch's.
State end_of_attempt(const Order& before, const Commit& commit) {
  if (is_settled(before.state)) return before.state;
  const auto end = std::ranges::find_if(commit.writes.events, [&](const Event& event) {
    return event.order == before.id && is_settled(event.state);
  });
  return end != commit.writes.events.end() ? end->state : before.state;
}

}  // namespace

void BatchChanges::Count::extend_to(WallTime time) {
  first_at = std::min(first_at, time);
  last_at = std::max(last_at, time);
}

void BatchChanges::add(const Commit& commit) {
  for (const Order& before : commit.before->orders) {
    if (before.batch.empty()) continue;
    --count_of(before).orders;
    const Order* after = commit.after->find(before.id);
    if (after == nullptr || after->batch == before.batch ||
        std::ranges::count(commit.writes.forgotten, before.id) > 0)
      continue;
    requests_.add({.batch = before.batch,
                   .consumer = before.consumer,
                   .reference = before.reference,
                   .fence = commit.after->name,
                   .order = before.id,
                   .state = end_of_attempt(before, commit),
                   .first_at = before.updated_at,
                   .last_at = before.updated_at,
                   .resource = before.resource});
  }
  for (const Order& after : commit.after->orders) {
    if (after.batch.empty()) continue;
    ++count_of(after).orders;
    // At every move and not only the first, since another replica may be recording a refusal just now.
    const Order* before = commit.before->find(after.id);
    if (before == nullptr || before->batch != after.batch || before->state != after.state)
      requests_.remove(after);
  }
  for (const Event& event : commit.writes.events) {
    const Order* order = commit.after->find(event.order);
    if (order != nullptr && !order->batch.empty() &&
        is_work_of_its_batch(event, commit.before->find(event.order)))
      count_of(*order).extend_to(event.at);
  }
}

void BatchChanges::add(RecordedRequest request) {
  // Requests are counted when they are read. This row only records when the batch was at work.
  if (!request.batch.empty())
    counts_[{request.batch, request.consumer, request.resource, State::confirmed}].extend_to(request.last_at);
  requests_.add(std::move(request));
}

void BatchChanges::write(sql::Connection& connection, std::int64_t writer) const {
  for (const auto& [key, count] : counts_) {
    if (count.orders == 0 && count.last_at == WallTime{}) continue;
    const auto& [batch, consumer, resource, state] = key;
    connection.send(
        "INSERT INTO batch_counters AS c VALUES ($1, $2, $3, $4, $5, $6, $7, $8) "
        "ON CONFLICT (batch, consumer, resource, state, writer) "
        "DO UPDATE SET orders = c.orders + excluded.orders, "
        "first_at = CASE WHEN c.first_at < excluded.first_at THEN c.first_at ELSE excluded.first_at END, "
        "last_at = CASE WHEN c.last_at > excluded.last_at THEN c.last_at ELSE excluded.last_at END",
        {batch, consumer.text, resource.text, name_of(state), writer, count.orders, millis(count.first_at),
         millis(count.last_at)});
  }
  requests_.write(connection);
}

}  // namespace order_proxy::db
