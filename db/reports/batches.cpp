#include "db/reports/batches.hpp"

#include "db/drivers/engine.hpp"
#include "db/ledger/columns.hpp"
#include "db/reports/conditions.hpp"
#include "db/reports/history.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::reports {
namespace {

const std::set<State> kFailedStates{State::rejected, State::compensated, State::not_sent, State::stuck};

Conditions conditions_of_batch(const Filter& filter) {
  if (filter != Filter{.consumer = filter.consumer,
                       .batch = filter.batch,
                       .since = filter.since,
                       .until = filter.until,
                       .part = filter.part,
                       .resource = filter.resource})
    throw std::invalid_argument("batches are found by batch, part, consumer, resource, since and until only");
  Conditions where;
  if (filter.batch) where.add("b.batch = {0}", *filter.batch);
  if (filter.consumer) where.add("b.consumer = {0}", filter.consumer->text);
  if (filter.resource) where.add("b.resource = {0}", filter.resource->text);
  return where;
}

void send_for_counts(sql::Connection& connection, Batch& batch) {
  connection.send(
      "SELECT state, CAST(sum(orders) AS BIGINT), 0 FROM batch_counters "
      "WHERE batch = $1 AND consumer = $2 AND resource = $3 GROUP BY state "
      "UNION ALL SELECT state, count(*), CAST(sum(replayed) AS BIGINT) FROM batch_requests "
      "WHERE batch = $1 AND consumer = $2 AND resource = $3 GROUP BY state",
      {batch.name, batch.consumer.text, batch.resource.text}, [&batch](const sql::Row& row) {
        batch.orders[db::read_enum<State>({row, 0})] += row.integer(1);
        batch.replayed += row.integer(2);
      });
}

/// Takes in the order's events one by one, oldest first. `before` is the state that the order had.
void explain(BatchFailure& failure, State before, const Event& event) {
  using enum EventType;
  if (is_fresh_start(before, event)) failure.result = failure.ending = std::nullopt;
  const bool is_result = event.what == answered || event.what == unanswered || event.what == unsent;
  // A lookup tries to place an order only before its POST.
  if (is_result && (event.call == Verb::post || (event.call == Verb::lookup && before == State::queued))) {
    failure.result = event;
    failure.ending.reset();
    failure.status = event.status;
    failure.cause = name_of(event.meaning.value_or(Meaning::unknown));
  } else if (std::ranges::count(std::array{stuck, gave_up, cancelled, lapsed, withdrawn}, event.what) > 0 ||
             (event.what == resolved && !event.operator_name.empty())) {
    failure.ending = event;
  }
}

}  // namespace

std::int64_t Batch::failed() const {
  std::int64_t sum = 0;
  for (const State state : kFailedStates) sum += orders[state];
  return sum;
}

std::int64_t Batch::under_way() const {
  return orders.total() - failed() - orders[State::confirmed];
}

BatchPage batches(sql::Connection& connection, const Filter& filter, std::int64_t limit, std::int64_t skip) {
  Conditions where = conditions_of_batch(filter);
  where.text += " GROUP BY batch, consumer, resource HAVING max(last_at) > 0";
  if (filter.since) where.add("min(first_at) >= {0}", db::millis(*filter.since));
  if (filter.until) where.add("min(first_at) < {0}", db::millis(*filter.until));

  BatchPage page;
  sql::Transaction transaction(connection, sql::Access::read);
  connection.run(
      fmt::format("SELECT batch, consumer, min(first_at), max(last_at), resource FROM batch_counters b "
                  "WHERE {} ORDER BY 3 DESC, 1, 2, 5",
                  where.text),
      where.parameters, [&](const sql::Row& row) {
        if (filter.part && folded(row.bytes(0)).find(*filter.part) == std::string::npos) return;
        if (++page.total <= skip || std::ssize(page.batches) == limit) return;
        page.batches.push_back({.name = row.text(0),
                                .consumer = {row.text(1)},
                                .started_at = db::wall_time(row.integer(2)),
                                .ended_at = db::wall_time(row.integer(3)),
                                .resource = {row.text(4)}});
      });
  connection.finish();
  for (Batch& batch : page.batches) send_for_counts(connection, batch);
  transaction.commit();
  return page;
}

// A request that was turned away has met no order, but a later one may have placed it. After a final refusal,
// an order under the same reference is another order.
std::vector<BatchFailure> failures(sql::Connection& connection, const Filter& filter, std::int64_t limit,
                                   std::int64_t skip) {
  struct Trail {
    OrderId order = 0;
    std::optional<WallTime> until;
    State state = State::not_sent;
  };
  const Conditions where = conditions_of_batch(filter);
  std::vector<BatchFailure> found;
  std::vector<Trail> trails;
  sql::Transaction transaction(connection, sql::Access::read);
  connection.run(
      fmt::format(
          "SELECT reference, consumer, resource, '' AS body, state, state AS state_now, id AS order_id, "
          "  NULL AS ended_at, NULL AS status, NULL AS cause, NULL AS detail "
          "FROM orders b {0} WHERE {1} AND state IN {2} AND state <> 'pending' AND state <> 'confirmed' "
          "UNION ALL SELECT reference, consumer, resource, body, state, ("
          "  SELECT o.state FROM fences f JOIN orders o ON o.fence_id = f.id "
          "  WHERE f.name = b.fence AND o.consumer = b.consumer AND o.reference = b.reference "
          "  AND (o.id = b.order_id OR b.state = 'not_sent')), order_id, ended_at, status, cause, detail "
          "FROM batch_requests b WHERE {1} AND state IN {2} ORDER BY 1, 2, 3, 4 LIMIT {3} OFFSET {4}",
          connection.engine().using_index("orders_by_state"), where.text, sql_list(kFailedStates), limit,
          skip),
      where.parameters, [&](const sql::Row& row) {
        BatchFailure& failure =
            found.emplace_back(BatchFailure{.reference = {row["reference"].text()},
                                            .consumer = {row["consumer"].text()},
                                            .state = db::read_enum<State>(row["state"]),
                                            .resource = {row["resource"].text()},
                                            .status = static_cast<int>(row["status"].integer()),
                                            .cause = row["cause"].text(),
                                            .refusal = row["detail"].text()});
        db::from_sql(row["state_now"], failure.state_now);
        Trail& trail = trails.emplace_back(Trail{failure.cause.empty() ? row["order_id"].integer() : 0});
        db::from_sql(row["ended_at"], trail.until);
      });
  connection.finish();
  for (std::size_t n = 0; n < found.size(); ++n) {
    if (trails[n].order == 0) continue;
    send_for_events(connection, trails[n].order,
                    [&failure = found[n], &trail = trails[n]](const Event& event) {
                      if (event.at <= trail.until.value_or(WallTime::max()))
                        explain(failure, trail.state, event);
                      trail.state = event.state;
                    });
  }
  transaction.commit();
  return found;
}

}  // namespace order_proxy::reports
