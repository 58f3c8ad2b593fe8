#include "db/reports/orders.hpp"

#include <fmt/format.h>

#include "db/ledger/rows.hpp"
#include "db/migrations/schema.hpp"
#include "db/reports/search.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::reports {
namespace {

constexpr std::size_t kPageOfAWalk = 1000;

}  // namespace

Page list(sql::Connection& connection, const Filter& filter, std::size_t limit,
          std::optional<OrderId> before) {
  sql::Transaction transaction(connection, sql::Access::read);
  Page page = Search(connection, filter).page(limit, before);
  transaction.commit();
  return page;
}

std::optional<Order> find_order(sql::Connection& connection, OrderId id) {
  static const std::string kSelect =
      fmt::format("SELECT {} FROM orders o WHERE o.id = $1", db::kOrderColumns);
  std::optional<Order> order;
  connection.query(kSelect, {id}, [&](const sql::Row& row) { order = db::read_order(row); });
  return order;
}

std::optional<OrderId> page_before(sql::Connection& connection, const Filter& filter, std::size_t limit,
                                   OrderId before) {
  sql::Transaction transaction(connection, sql::Access::read);
  const std::vector<Order> newer = Search(connection, filter).select({.first = before}, limit + 1, true);
  transaction.commit();
  if (newer.empty()) return std::nullopt;
  return newer.size() > limit ? newer[limit].id : Range{}.end;
}

ByState count(sql::Connection& connection, const Filter& filter) {
  sql::Transaction transaction(connection, sql::Access::read);
  const ByState counts = Search(connection, filter).count();
  transaction.commit();
  return counts;
}

void for_each_page(sql::Connection& connection, const Filter& filter,
                   const std::function<void(std::span<const Order>)>& visit) {
  // One search serves every page, since the connection keeps each statement and a search's may be long.
  // The walk goes back in time, so it needs no reference that is newer than the search.
  const Search search(connection, filter);
  std::optional<OrderId> before;
  do {
    sql::Transaction transaction(connection, sql::Access::read);
    const Page page = search.page(kPageOfAWalk, before);
    transaction.commit();
    visit(page.orders);
    before = page.next;
  } while (before);
}

std::vector<std::vector<Order>> fences_of(sql::Connection& connection, std::span<const Order> orders) {
  static const std::string kSelect = fmt::format(
      "SELECT {} FROM orders o WHERE o.fence_id = (SELECT fence_id FROM orders WHERE id = $1) ORDER BY o.id",
      db::kOrderColumns);
  std::vector<std::vector<Order>> fences(orders.size());
  sql::Transaction transaction(connection, sql::Access::read);
  for (std::size_t n = 0; n < orders.size(); ++n) {
    connection.send(kSelect, {orders[n].id},
                    [&, n](const sql::Row& row) { fences[n].push_back(db::read_order(row)); });
  }
  transaction.commit();
  return fences;
}

std::vector<std::pair<OrderId, FenceName>> expired_after(sql::Connection& connection, WallTime before,
                                                         OrderId last, std::size_t limit) {
  // The walk is over events, which tombstones no longer have, so it does not get slower as they pile up.
  static const std::string kSelect = fmt::format(
      "SELECT o.id, (SELECT name FROM fences WHERE id = o.fence_id) FROM events e CROSS JOIN orders o "
      "WHERE e.order_id > $1 AND e.order_id < $2 AND e.number = 1 AND o.id = e.order_id "
      "AND o.updated_at < $3 AND o.state IN {} ORDER BY e.order_id LIMIT $4",
      db::kSettledStates);
  std::vector<std::pair<OrderId, FenceName>> orders;
  connection.query(kSelect,
                   {last, first_order_id(before), db::millis(before), static_cast<std::int64_t>(limit)},
                   [&](const sql::Row& row) { orders.emplace_back(row.integer(0), FenceName{row.text(1)}); });
  return orders;
}

// It steps from one consumer to the next in the index, and so reads no order.
std::vector<ConsumerId> consumers_with(sql::Connection& connection, std::string_view part) {
  std::vector<ConsumerId> found;
  connection.query(
      "WITH RECURSIVE c (name) AS (SELECT min(consumer) FROM orders WHERE consumer > '' UNION ALL "
      "SELECT (SELECT min(consumer) FROM orders WHERE consumer > c.name) FROM c WHERE name IS NOT NULL) "
      "SELECT name FROM c WHERE name IS NOT NULL",
      {}, [&](const sql::Row& row) {
        if (folded(row.bytes(0)).find(part) != std::string::npos) found.push_back({row.text(0)});
      });
  return found;
}

}  // namespace order_proxy::reports
