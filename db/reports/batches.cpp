#include "db/reports/batches.hpp"

#include "db/drivers/engine.hpp"
#include "db/ledger/columns.hpp"
#include "db/reports/conditions.hpp"

namespace order_proxy::reports {
namespace {

const std::set<State> kFailedStates{State::rejected, State::compensated, State::not_sent, State::stuck};

Conditions conditions_of_batch(const Filter& filter) {
  if (filter != Filter{.consumer = filter.consumer,
                       .batch = filter.batch,
                       .since = filter.since,
                       .until = filter.until,
                       .resource = filter.resource})
    throw std::invalid_argument("batches are found by batch, consumer, resource, since and until only");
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
        batch.orders.at(static_cast<std::size_t>(db::read_enum<State>({row, 0}))) += row.integer(1);
        batch.replayed += row.integer(2);
      });
}

}  // namespace

std::int64_t Batch::failed() const {
  std::int64_t sum = 0;
  for (const State state : kFailedStates) sum += orders.at(static_cast<std::size_t>(state));
  return sum;
}

std::int64_t Batch::under_way() const {
  return total(orders) - failed() - orders.at(static_cast<std::size_t>(State::confirmed));
}

std::vector<Batch> batches(sql::Connection& connection, const Filter& filter, std::int64_t limit,
                           std::int64_t skip) {
  Conditions where = conditions_of_batch(filter);
  where.text += " GROUP BY batch, consumer, resource HAVING max(last_at) > 0";
  if (filter.since) where.add("min(first_at) >= {0}", db::millis(*filter.since));
  if (filter.until) where.add("min(first_at) < {0}", db::millis(*filter.until));

  std::vector<Batch> found;
  sql::Transaction transaction(connection, sql::Access::read);
  connection.run(
      fmt::format("SELECT batch, consumer, min(first_at), max(last_at), resource FROM batch_counters b "
                  "WHERE {} ORDER BY 3 DESC, 1, 2, 5 LIMIT {} OFFSET {}",
                  where.text, limit, skip),
      where.parameters, [&](const sql::Row& row) {
        found.push_back({.name = row.text(0),
                         .consumer = {row.text(1)},
                         .started_at = db::wall_time(row.integer(2)),
                         .ended_at = db::wall_time(row.integer(3)),
                         .resource = {row.text(4)}});
      });
  connection.finish();
  for (Batch& batch : found) send_for_counts(connection, batch);
  transaction.commit();
  return found;
}

void for_each_failure(sql::Connection& connection, const Filter& filter, std::int64_t limit,
                      std::int64_t skip, const std::function<void(const BatchFailure&)>& visit) {
  const Conditions where = conditions_of_batch(filter);
  connection.run(
      fmt::format("SELECT reference, consumer, state, state, resource FROM orders b {0} "
                  "WHERE {1} AND state IN {2} AND state <> 'pending' AND state <> 'confirmed' "
                  "UNION ALL SELECT reference, consumer, state, (SELECT state FROM orders WHERE id = "
                  "b.order_id), resource "
                  "FROM batch_requests b WHERE {1} AND state IN {2} ORDER BY 1, 2, 5 LIMIT {3} OFFSET {4}",
                  connection.engine().using_index("orders_by_state"), where.text, sql_list(kFailedStates),
                  limit, skip),
      where.parameters, [&](const sql::Row& row) {
        BatchFailure failure{{row.text(0)}, {row.text(1)}, db::read_enum<State>({row, 2}), {}, {row.text(4)}};
        db::from_sql({row, 3}, failure.state_now);
        visit(failure);
      });
  connection.finish();
}

}  // namespace order_proxy::reports
