#include "db/reports/outages.hpp"

#include <unordered_set>

#include "db/drivers/engine.hpp"
#include "db/ledger/requests.hpp"
#include "db/ledger/rows.hpp"
#include "db/reports/conditions.hpp"
#include "order_proxy/clock.hpp"

namespace order_proxy::reports {
namespace {

constexpr int kMostOutages = 20;

/// An outage whose orders are being counted.
struct Tally {
  OutageReport* report = nullptr;
  WallTime end;
  std::unordered_set<OrderId> turned_away;  ///< The orders that are counted already.
};

// An order may still be turned away for a while after the outage, as by a breaker that has yet to close.
void count_turned_away(sql::Connection& connection, Tally& tally) {
  static const std::string kSelect = fmt::format(
      "SELECT o.id, coalesce(o.state, 'not_sent') FROM ("
      "  SELECT DISTINCT fence, consumer, reference FROM requests WHERE cause IS NOT NULL AND {} "
      "  AND reference <> '' AND resource = $1 AND last_at >= $2 AND first_at <= $3 AND last_at < $4) r "
      "LEFT JOIN fences f ON f.name = r.fence "
      "LEFT JOIN orders o ON o.fence_id = f.id AND o.consumer = r.consumer AND o.reference = r.reference",
      db::kIsTurnedAway);
  const db::Outage& outage = tally.report->outage;
  connection.query(kSelect,
                   {outage.resource.text, db::millis(outage.started_at), db::millis(tally.end),
                    db::millis(tally.end + db::kHoldupLasts)},
                   [&](const sql::Row& row) {
                     ++tally.report->waited[db::read_enum<State>({row, 1})];
                     if (!row.is_null(0)) tally.turned_away.insert(row.integer(0));
                   });
}

// Outages may reach back to the same queued orders, so each order is read once and held against them all. An
// order that got its outcome within a second of its arrival has not waited.
void count_unsettled(sql::Connection& connection, std::vector<Tally>& tallies) {
  const std::string select = fmt::format(
      "SELECT id, state, updated_at, resource FROM orders {} WHERE id >= $1 AND id < $2 AND consumer <> '' "
      "AND NOT (state IN ('confirmed', 'rejected') AND attempts = 1 AND updated_at < created_at + 1000)",
      connection.engine().using_index(""));
  const auto count = [&](const sql::Row& row) {
    const OrderId id = row.integer(0);
    const auto state = db::read_enum<State>({row, 1});
    const bool still_waits = state == State::queued || phase_of(state) == Phase::active;
    const WallTime updated_at = db::wall_time(row.integer(2));
    const std::string_view resource = row.bytes(3);
    for (const auto& [report, end, turned_away] : tallies) {
      const db::Outage& outage = report->outage;
      if (id >= outage.first_order && id < first_order_id(end) && resource == outage.resource.text &&
          (still_waits || updated_at >= outage.started_at) && !turned_away.contains(id))
        ++report->waited[state];
    }
  };
  std::ranges::sort(tallies, {}, [](const Tally& tally) { return tally.report->outage.first_order; });
  OrderId unread = 0;
  for (const Tally& tally : tallies) {
    connection.query(select, {std::max(unread, tally.report->outage.first_order), first_order_id(tally.end)},
                     count);
    unread = std::max(unread, first_order_id(tally.end));
  }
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
  std::vector<Tally> tallies;
  for (OutageReport& report : found) {
    if (report.outage.call == Verb::remove) continue;
    count_turned_away(connection,
                      tallies.emplace_back(Tally{&report, report.outage.ended_at.value_or(wall_clock())}));
  }
  count_unsettled(connection, tallies);
  transaction.commit();
  return found;
}

}  // namespace order_proxy::reports
