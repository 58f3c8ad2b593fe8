#include "db/ledger/requests.hpp"

#include "db/drivers/engine.hpp"
#include "db/ledger/columns.hpp"
#include "db/ledger/store.hpp"
#include "order_proxy/request.hpp"

namespace order_proxy::db {
namespace {

// A batch's order that was placed stays placed, whatever a repeat is told. A row that has rested for longer
// than a holdup lasts starts counting anew.
const std::string kUpsertRequest = fmt::format(
    "INSERT INTO requests AS r VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15) "
    "ON CONFLICT (batch, consumer, reference, body, resource) DO UPDATE SET order_id = excluded.order_id, "
    "state = excluded.state, replayed = excluded.replayed, status = excluded.status, cause = excluded.cause, "
    "detail = excluded.detail, last_at = excluded.last_at, "
    "times = excluded.times + CASE WHEN {0} THEN r.times ELSE 0 END, "
    "first_at = CASE WHEN {0} THEN r.first_at ELSE excluded.first_at END "
    "WHERE coalesce(r.state, '') <> 'confirmed'",
    fmt::format("r.last_at > excluded.first_at - {}", kHoldupLasts.count()));

bool has_cause(const RecordedRequest& request, std::initializer_list<Code> codes) {
  return std::ranges::any_of(codes, [&](Code code) { return request.cause == name_of(code); });
}

bool stands(State state) {
  return state == State::confirmed || !is_settled(state);
}

/// Ties each request of a batch to its order. If the order's latest attempt is that batch's own, the order
/// counts for the batch already, and the request is taken out of it.
void find_orders(sql::Connection& connection, std::span<RecordedRequest> requests) {
  for (RecordedRequest& request : requests) {
    if (request.batch.empty() || !request.body.empty()) continue;
    connection.send(
        "SELECT o.id, o.reference, o.batch, o.state, o.created_at "
        "FROM fences f JOIN orders o ON o.fence_id = f.id "
        "WHERE f.name = $1 AND o.consumer = $2",
        {request.fence.text, request.consumer.text}, [&request](const sql::Row& row) {
          if (row.bytes(1) != request.reference.text) return;
          // After a final refusal, the order under the reference is another than the request's.
          const bool is_another = !request.cause.empty() && request.state == State::rejected;
          if (!is_another) request.order = row.integer(0);
          if (row.bytes(2) != request.batch) return;
          // If that order is the batch's too, the batch has sent two orders under one reference. But an order
          // that came after the refusal is the refused one, sent again.
          if (is_another && stands(read_enum<State>({row, 3})) && row.integer(4) <= millis(request.last_at)) {
            request.body = request.digest;
          } else {
            request.batch.clear();
          }
        });
  }
  connection.finish();
}

}  // namespace

void RequestChanges::add(RecordedRequest request) {
  auto& row = rows_[{request.batch, request.consumer, request.reference, request.body, request.resource}];
  if (row && row->state == State::confirmed) return;
  if (row) {
    request.times += row->times;
    request.first_at = row->first_at;
  }
  row = std::move(request);
}

void RequestChanges::remove(const Order& order) {
  rows_[{order.batch, order.consumer, order.reference, "", order.resource}].reset();
}

void RequestChanges::write(sql::Connection& connection) const {
  for (const auto& [key, row] : rows_) {
    const auto& [batch, consumer, reference, body, resource] = key;
    if (!row) {
      connection.send(
          "DELETE FROM requests WHERE batch = $1 AND consumer = $2 AND reference = $3 AND body = $4 "
          "AND resource = $5",
          {batch, consumer.text, reference.text, body, resource.text});
      continue;
    }
    connection.send(
        kUpsertRequest,
        {batch, consumer.text, reference.text, body, resource.text, row->fence.text,
         row->order != 0 ? to_sql(row->order) : nullptr, to_sql(row->state), to_sql(row->replayed),
         row->status != 0 ? to_sql(row->status) : nullptr, sql::text_or_null(row->cause),
         sql::text_or_null(row->detail), row->times, millis(row->first_at), millis(row->last_at)});
  }
}

void record_requests(Store& store, std::vector<RecordedRequest> requests) {
  sql::Connection& connection = store.connection();
  connection.engine().write_without_sync(connection, [&] {
    find_orders(connection, requests);
    Counters counters;
    BatchChanges batches;
    for (RecordedRequest& request : requests) {
      const bool is_turned_away = request.times > 0 && has_cause(request, {Code::not_sent, Code::queue_full});
      if (is_turned_away)
        counters.count({std::chrono::floor<std::chrono::minutes>(request.last_at),
                        measure::kTurnedAway,
                        {},
                        request.resource});
      // A batch's row goes once the batch gets the order through. A row without the batch still tells of the
      // wait.
      if (is_turned_away && !request.batch.empty()) {
        RecordedRequest wait = request;
        wait.batch.clear();
        wait.times = 0;
        batches.add(std::move(wait));
      }
      if (!request.batch.empty() || !request.cause.empty()) batches.add(std::move(request));
    }
    counters.write(connection, store.writer_number());
    batches.write(connection, store.writer_number());
  });
}

bool forget_requests(sql::Connection& connection, WallTime before) {
  // It looks before it writes, so that a ledger with nothing to forget is not written.
  const auto remove = [&](std::string_view table, std::string_view key, std::string_view which) {
    const std::string some = fmt::format("SELECT {} FROM {} {} LIMIT 1000", key, table, which);
    bool found = false;
    connection.query(some, {millis(before)}, [&](const sql::Row& /*row*/) { found = true; });
    if (found)
      connection.query(fmt::format("DELETE FROM {} WHERE ({}) IN ({})", table, key, some), {millis(before)});
    return found;
  };
  const std::string_view key = "batch, consumer, reference, body, resource";
  return remove("requests", key, "WHERE cause IS NOT NULL AND last_at < $1") ||
         remove("requests", key,
                "WHERE batch IN (SELECT batch FROM batch_counters WHERE first_at < $1) AND last_at < $1") ||
         remove("batch_counters", "batch, consumer, resource",
                "GROUP BY batch, consumer, resource HAVING sum(orders) = 0 AND max(last_at) < $1") ||
         remove("outages", "resource, number", "WHERE lapses_at < $1") ||
         remove("counters", "minute, measure",
                fmt::format("WHERE minute < $1 AND measure = '{}'", measure::kTurnedAway));
}

}  // namespace order_proxy::db
