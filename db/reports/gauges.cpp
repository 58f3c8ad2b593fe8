#include "db/reports/gauges.hpp"

#include <fmt/format.h>

#include "db/drivers/engine.hpp"
#include "db/ledger/resources.hpp"
#include "db/ledger/rows.hpp"

namespace order_proxy::reports {
namespace {

/// The column `active` alone would also take in a settled order with an open call or a second look.
const std::string kActive = fmt::format("active = 1 AND state IN {}", db::kActiveStates);
const std::string kStuck = fmt::format("state = 'stuck' AND {}", db::kInIndexOfStates);
const std::string kQueued = fmt::format("state = 'queued' AND {}", db::kInIndexOfStates);

// An order that is tried again after a week has not been unsettled for a week: its wait starts with the
// event after its last settled one. Only the first thousand are looked at, since a queue may hold millions.
void send_for_oldest(sql::Connection& connection, const ResourceName& resource, std::string_view orders,
                     std::optional<WallTime>& oldest) {
  connection.send(fmt::format("SELECT min((SELECT at FROM events WHERE order_id = o.id AND number = 1 + ("
                              "  SELECT coalesce(max(number), 0) FROM events WHERE order_id = o.id"
                              "  AND state IN {}))) "
                              "FROM (SELECT id FROM orders o WHERE resource = $1 AND {} LIMIT 1000) o",
                              db::kSettledStates, orders),
                  {resource.text}, [&oldest](const sql::Row& row) {
                    if (!row.is_null(0)) oldest = db::wall_time(row.integer(0));
                  });
}

void send_for_failing_receivers(sql::Connection& connection, std::vector<FailingReceiver>& receivers) {
  connection.send(
      "SELECT s.*, (SELECT count(*) FROM webhooks w WHERE w.consumer = s.consumer AND w.due_at IS NOT NULL) "
      "AS waiting FROM subscribers s WHERE failure IS NOT NULL ORDER BY consumer",
      {}, [&receivers](const sql::Row& row) {
        const FailingReceiver receiver{{row["consumer"].text()},
                                       row["failure"].text(),
                                       row["is_gone"].integer() == 1,
                                       db::wall_time(row["failing_since"].integer()),
                                       row["waiting"].integer()};
        if (receiver.waiting > 0) receivers.push_back(receiver);
      });
}

std::map<ResourceName, OrderGauges> gauges_by_resource(sql::Connection& connection) {
  std::map<ResourceName, OrderGauges> all;
  connection.send(
      fmt::format("SELECT resource, trouble, count(*) FROM orders o WHERE {} GROUP BY resource, trouble",
                  kStuck),
      {}, [&](const sql::Row& row) {
        if (const auto stuck_reason = named<StuckReason>(row.bytes(1)))
          all[{row.text(0)}].stuck[*stuck_reason] = row.integer(2);
      });
  connection.send(fmt::format("SELECT resource, count(*) FROM orders o {} WHERE {} GROUP BY resource",
                              connection.engine().using_index("orders_active"), kActive),
                  {}, [&](const sql::Row& row) { all[{row.text(0)}].active = row.integer(1); });
  connection.query("SELECT resource, CAST(sum(orders) AS BIGINT) FROM backlogs GROUP BY resource", {},
                   [&](const sql::Row& row) { all[{row.text(0)}].backlog = row.integer(1); });

  const bool was_served = !db::served_resources(connection).empty();
  for (const db::ResourceRow& row : db::read_resources(connection)) {
    if (row.is_served != was_served && !all.contains(row.name)) continue;
    OrderGauges& one = all[row.name];
    one.pause = row.pause;
    one.awaits_import = row.awaits_import;
    if (one.active > 0)
      send_for_oldest(connection, row.name, kActive + " ORDER BY fence_id", one.oldest_active);
    if (!one.stuck.empty()) send_for_oldest(connection, row.name, kStuck + " ORDER BY id", one.oldest_stuck);
    if (one.backlog > 0) send_for_oldest(connection, row.name, kQueued + " ORDER BY id", one.oldest_queued);
    for (const std::string_view name : kNames<StuckReason>) one.stuck.try_emplace(*named<StuckReason>(name));
  }
  connection.finish();
  return all;
}

void add_to(OrderGauges& total, const OrderGauges& one) {
  for (const auto& [stuck_reason, orders] : one.stuck) total.stuck[stuck_reason] += orders;
  total.active += one.active;
  total.backlog += one.backlog;
  for (const auto oldest :
       {&OrderGauges::oldest_active, &OrderGauges::oldest_stuck, &OrderGauges::oldest_queued}) {
    if (one.*oldest && (!(total.*oldest) || one.*oldest < total.*oldest)) total.*oldest = one.*oldest;
  }
  total.awaits_import = total.awaits_import || one.awaits_import;
  if (!total.pause) total.pause = one.pause;
}

}  // namespace

Gauges gauges(sql::Connection& connection) {
  Gauges now;
  sql::Transaction transaction(connection, sql::Access::read);
  now.resources = gauges_by_resource(connection);
  for (const auto& [name, one] : now.resources) add_to(now, one);
  connection.send("SELECT count(*) FROM webhooks WHERE due_at IS NOT NULL", {},
                  [&](const sql::Row& row) { now.webhooks_waiting = row.integer(0); });
  connection.send("SELECT count(*) FROM webhooks WHERE delivery = 'failed'", {},
                  [&](const sql::Row& row) { now.webhooks_failed = row.integer(0); });
  connection.send(
      "SELECT consumer, count(*), resource FROM orders WHERE awaits_credential IS NOT NULL "
      "GROUP BY consumer, resource ORDER BY 2 DESC, 1, 3",
      {}, [&](const sql::Row& row) {
        now.awaited_credentials.push_back({{row.text(0)}, row.integer(1), {row.text(2)}});
      });
  now.holdups = holdups(connection);
  now.outages = present_outages(connection);
  send_for_failing_receivers(connection, now.failing_receivers);
  now.log_bytes = connection.engine().size_of_log(connection);
  transaction.commit();
  return now;
}

}  // namespace order_proxy::reports
