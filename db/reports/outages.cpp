#include "db/reports/outages.hpp"

#include "db/drivers/engine.hpp"
#include "db/ledger/requests.hpp"
#include "db/ledger/rows.hpp"
#include "db/reports/conditions.hpp"
#include "order_proxy/clock.hpp"

namespace order_proxy::reports {
namespace {

constexpr int kMostOutages = 20;

// An order that got its outcome within a second of its arrival has not waited. An order may still be turned
// away for a while after the outage, as by a breaker that has yet to close.
void send_for_waited(sql::Connection& connection, OutageReport& report) {
  const db::Outage& outage = report.outage;
  const WallTime end = outage.ended_at.value_or(wall_clock());
  connection.send(
      fmt::format("SELECT state, count(*) FROM ("
                  "  SELECT consumer, reference, state FROM orders {} "
                  "  WHERE id >= $1 AND id < $2 AND resource = $4 AND consumer <> '' "
                  "  AND (updated_at >= $3 OR state = 'queued' OR state IN {}) "
                  "  AND NOT (state IN ('confirmed', 'rejected') AND attempts = 1 AND updated_at < "
                  "created_at + 1000) "
                  "  UNION SELECT consumer, reference, coalesce(("
                  "    SELECT o.state FROM fences f JOIN orders o ON o.fence_id = f.id "
                  "    WHERE f.name = r.fence AND o.consumer = r.consumer AND o.reference = r.reference), "
                  "'not_sent') "
                  "  FROM requests r WHERE cause IS NOT NULL AND {} AND reference <> '' AND resource = $4 "
                  "  AND last_at >= $3 AND first_at <= $5 AND last_at < $6"
                  ") w GROUP BY state",
                  connection.engine().using_index(""), db::kActiveStates, db::kIsTurnedAway),
      {outage.first_order, first_order_id(end), db::millis(outage.started_at), outage.resource.text,
       db::millis(end), db::millis(end + db::kHoldupLasts)},
      [&report](const sql::Row& row) {
        report.waited.at(static_cast<std::size_t>(db::read_enum<State>({row, 0}))) = row.integer(1);
      });
}

}  // namespace

std::vector<db::Outage> present_outages(sql::Connection& connection) {
  const std::array<sql::Value, 1> now{db::millis(wall_clock())};
  return db::read_outages(connection, "ended_at IS NULL AND lapses_at >= $1", now, kMostOutages);
}

std::vector<OutageReport> outages(sql::Connection& connection, const Filter& filter) {
  Conditions where;
  if (filter.resource) where.add("resource = {0}", filter.resource->text);
  if (filter.since) where.add("coalesce(ended_at, lapses_at) >= {0}", db::millis(*filter.since));
  if (filter.until) where.add("started_at < {0}", db::millis(*filter.until));

  std::vector<OutageReport> found;
  sql::Transaction transaction(connection, sql::Access::read);
  for (const db::Outage& outage : db::read_outages(connection, where.text, where.parameters, kMostOutages)) {
    if (!outage.ended_at || outage.ended_at >= filter.since) found.push_back({outage});
  }
  for (OutageReport& report : found) {
    if (report.outage.call != Verb::remove) send_for_waited(connection, report);
  }
  transaction.commit();
  return found;
}

}  // namespace order_proxy::reports
