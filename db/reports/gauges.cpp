#include "db/reports/gauges.hpp"

#include <fmt/format.h>

#include "db/drivers/engine.hpp"
#include "db/ledger/rows.hpp"
#include "db/migrations/schema.hpp"

namespace order_proxy::reports {
namespace {

/// The column `active` alone would also take in a settled order with an open call or a second look.
const std::string kActive = fmt::format("active = 1 AND state IN {}", db::kActiveStates);
const std::string kStuck = fmt::format("state = 'stuck' AND {}", db::kInIndexOfStates);
const std::string kQueued = fmt::format("state = 'queued' AND {}", db::kInIndexOfStates);

// An order that is tried again after a week has not been unsettled for a week: its wait starts with the
// event after its last settled one. Only the first thousand are looked at, since a queue may hold millions.
void send_for_oldest(sql::Connection& connection, std::string_view orders, std::optional<WallTime>& oldest) {
  connection.send(fmt::format("SELECT min((SELECT at FROM events WHERE order_id = o.id AND number = 1 + ("
                              "  SELECT coalesce(max(number), 0) FROM events WHERE order_id = o.id"
                              "  AND state IN {}))) "
                              "FROM (SELECT id FROM orders o WHERE {} LIMIT 1000) o",
                              db::kSettledStates, orders),
                  {}, [&oldest](const sql::Row& row) {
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

}  // namespace

Gauges gauges(sql::Connection& connection) {
  Gauges now;
  for (const std::string_view name : kNames<StuckReason>) now.stuck[*named<StuckReason>(name)] = 0;

  sql::Transaction transaction(connection, sql::Access::read);
  connection.send(fmt::format("SELECT trouble, count(*) FROM orders o WHERE {} GROUP BY trouble", kStuck), {},
                  [&](const sql::Row& row) {
                    if (const auto stuck_reason = named<StuckReason>(row.bytes(0)))
                      now.stuck[*stuck_reason] = row.integer(1);
                  });
  connection.send(fmt::format("SELECT count(*) FROM orders o WHERE {}", kActive), {},
                  [&](const sql::Row& row) { now.active = row.integer(0); });
  connection.send("SELECT CAST(sum(orders) AS BIGINT) FROM backlogs", {},
                  [&](const sql::Row& row) { now.backlog = row.integer(0); });
  connection.send("SELECT count(*) FROM webhooks WHERE due_at IS NOT NULL", {},
                  [&](const sql::Row& row) { now.webhooks_waiting = row.integer(0); });
  connection.send("SELECT count(*) FROM webhooks WHERE delivery = 'failed'", {},
                  [&](const sql::Row& row) { now.webhooks_failed = row.integer(0); });
  send_for_oldest(connection, fmt::format("{} ORDER BY fence_id", kActive), now.oldest_active);
  send_for_oldest(connection, fmt::format("{} ORDER BY id", kStuck), now.oldest_stuck);
  send_for_oldest(connection, fmt::format("{} ORDER BY id", kQueued), now.oldest_queued);
  connection.send(
      "SELECT consumer, count(*) FROM orders WHERE awaits_credential IS NOT NULL GROUP BY consumer ORDER BY "
      "2 DESC, 1",
      {}, [&](const sql::Row& row) { now.awaited_credentials.push_back({{row.text(0)}, row.integer(1)}); });
  now.holdups = holdups(connection);
  send_for_failing_receivers(connection, now.failing_receivers);
  now.pause = db::read_fact(connection, db::fact::kPaused);
  now.awaits_import = db::read_fact(connection, db::fact::kAwaitsImport).has_value();
  now.log_bytes = connection.engine().size_of_log(connection);
  transaction.commit();
  return now;
}

}  // namespace order_proxy::reports
