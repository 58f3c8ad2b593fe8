#include "db/reports/requests.hpp"

#include "core/protocol/advice.hpp"
#include "db/drivers/engine.hpp"
#include "db/ledger/resources.hpp"
#include "db/ledger/rows.hpp"
#include "db/reports/conditions.hpp"
#include "order_proxy/clock.hpp"

namespace order_proxy::reports {
namespace {

/// Once another consumer's order has got through, the legacy is up. A holdup then stays only while it recurs.
constexpr Duration kLastsOncePassed = std::chrono::seconds{10};
constexpr std::size_t kMostHoldups = 1000;

std::vector<Holdup> latest_turned_away(sql::Connection& connection, WallTime since) {
  static const std::string kSelect = fmt::format(
      "SELECT consumer, detail, times, first_at, last_at, resource FROM (SELECT * FROM requests "
      "WHERE cause IS NOT NULL AND last_at > $1 ORDER BY last_at DESC LIMIT 20000) r "
      "WHERE {} AND detail <> $2 ORDER BY last_at DESC",
      db::kIsTurnedAway);
  std::vector<Holdup> rows;
  connection.query(kSelect, {db::millis(since), std::string_view(protocol::kPausedDetail)},
                   [&](const sql::Row& row) {
                     rows.push_back({{row.text(0)},
                                     row.text(1),
                                     row.integer(2),
                                     db::wall_time(row.integer(3)),
                                     db::wall_time(row.integer(4)),
                                     {row.text(5)}});
                   });
  return rows;
}

/// When an order of each of these consumers last reached the legacy. The empty consumer stands for any. It
/// goes by the consumers' confirmed orders, and by the answers to the ledger's newest orders.
std::map<db::Customer, WallTime> last_passes(sql::Connection& connection, std::span<const Holdup> rows) {
  std::map<db::Customer, WallTime> passes;
  const auto take = [&passes](const sql::Row& row) {
    for (const ConsumerId& consumer : {ConsumerId{row.text(0)}, ConsumerId{}}) {
      WallTime& pass = passes[{{row.text(2)}, consumer}];
      pass = std::max(pass, db::wall_time(row.integer(1)));
    }
  };
  for (const Holdup& row : rows) {
    if (row.consumer.text.empty() || passes.size() > kMostHoldups ||
        !passes.try_emplace({row.resource, row.consumer}).second)
      continue;
    connection.send(
        "SELECT consumer, updated_at, resource FROM orders WHERE consumer = $1 AND resource = $2 "
        "AND state = 'confirmed' ORDER BY updated_at DESC LIMIT 1",
        {row.consumer.text, row.resource.text}, take);
  }
  connection.query(
      "SELECT consumer, updated_at, resource FROM ("
      "  SELECT consumer, state, updated_at, resource FROM orders ORDER BY id DESC LIMIT 1000"
      ") o WHERE state IN ('confirmed', 'unclaimed', 'rejected') AND consumer <> ''",
      {}, take);
  return passes;
}

}  // namespace

std::vector<Holdup> holdups(sql::Connection& connection) {
  const WallTime now = wall_clock();
  const std::vector<Holdup> rows = latest_turned_away(connection, now - db::kHoldupLasts);
  if (rows.empty()) return {};
  std::map<db::Customer, WallTime> passes = last_passes(connection, rows);

  std::vector<Holdup> found;
  std::map<db::Customer, std::size_t> places;
  for (const Holdup& row : rows) {
    const db::Customer customer{row.resource, row.consumer};
    if (row.last_at <= passes[customer]) continue;
    if (const auto place = places.find(customer); place != places.end()) {
      Holdup& holdup = found[place->second];
      holdup.requests += row.requests;
      holdup.first_at = std::min(holdup.first_at, row.first_at);
    } else if (found.size() < kMostHoldups &&
               row.last_at > std::min(passes[{row.resource, {}}], now - kLastsOncePassed)) {
      places[customer] = found.size();
      found.push_back(row);
    }
  }
  return found;
}

Refusals refusals(sql::Connection& connection, const Filter& filter) {
  if (filter != Filter{.fence = filter.fence, .part = filter.part, .resource = filter.resource})
    throw std::invalid_argument("refusals are found by reference, part and resource only");
  Conditions where{"cause IS NOT NULL AND times > 0"};
  if (filter.resource) where.add("resource = {0}", filter.resource->text);
  const FenceName fence = db::fence_meant(connection, filter.fence.value_or(FenceName{}), filter.resource);
  if (filter.fence) where.add("fence IN (SELECT prefix || {0} FROM resources)", fence.text);
  if (filter.part) {
    where.add(fmt::format("{}(substr(fence, (SELECT length(prefix) + 1 FROM resources WHERE name = "
                          "r.resource)), {{0}}) > 0",
                          connection.engine().position_function()),
              *filter.part);
  }
  Refusals found;
  connection.run(
      fmt::format(
          "SELECT r.*, count(*) OVER () AS total FROM requests r WHERE {} ORDER BY last_at DESC LIMIT 50",
          where.text),
      where.parameters, [&](const sql::Row& row) {
        found.total = row["total"].integer();
        found.latest.push_back({.batch = row["batch"].text(),
                                .consumer = {row["consumer"].text()},
                                .reference = {row["reference"].text()},
                                .status = static_cast<int>(row["status"].integer()),
                                .cause = row["cause"].text(),
                                .detail = row["detail"].text(),
                                .times = static_cast<int>(row["times"].integer()),
                                .last_at = db::wall_time(row["last_at"].integer()),
                                .resource = {row["resource"].text()}});
      });
  connection.finish();
  return found;
}

}  // namespace order_proxy::reports
