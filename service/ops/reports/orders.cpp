#include "ops/reports/orders.hpp"

#include <fmt/format.h>

#include <limits>

#include "core/protocol/reference.hpp"
#include "db/ledger/rows.hpp"
#include "ops/reports/conditions.hpp"

namespace order_proxy::reports {
namespace {

constexpr std::size_t kPageOfAWalk = 1000;

bool has_own_index(State state) {
  return state != State::pending && state != State::confirmed;
}

/// SQLite keeps no statistics here, so it is told which index leaves the fewest rows to look at.
std::string_view way_in(const Filter& filter, std::optional<State> state) {
  if (filter.fence) return "INDEXED BY orders_by_fence";
  if (filter.key || filter.legacy_id) return "NOT INDEXED";
  if (state == State::pending) return "INDEXED BY orders_active";
  if (state && has_own_index(*state)) return "INDEXED BY orders_by_state";
  if (filter.batch) return "INDEXED BY orders_by_batch";
  return filter.consumer ? "INDEXED BY orders_by_consumer" : "NOT INDEXED";
}

Conditions conditions_of(const Filter& filter, std::optional<State> state, std::optional<OrderId> before) {
  Conditions where;
  const OrderId end = before.value_or(std::numeric_limits<OrderId>::max());
  where.add("o.id < {0}", filter.until ? std::min(end, first_order_id(*filter.until)) : end);
  if (filter.since) where.add("o.id >= {0}", first_order_id(*filter.since));
  // A partial index is used only by a statement that spells out its condition.
  if (state) where.text += fmt::format(" AND o.state = '{}'", name_of(*state));
  if (state && has_own_index(*state)) where.text += fmt::format(" AND {}", db::kInIndexOfStates);
  if (state == State::pending) where.text += " AND o.active = 1";

  if (filter.stuck_reason) where.add("o.trouble = {0}", name_of(*filter.stuck_reason));
  if (filter.consumer) where.add("o.consumer = {0}", filter.consumer->text);
  if (filter.batch) where.add("o.batch = {0}", *filter.batch);
  if (filter.fence) where.add("o.fence_id = (SELECT id FROM fences WHERE name = {0})", filter.fence->text);
  if (filter.key) {
    where.add("o.id IN (SELECT order_id FROM bindings WHERE key = {0})", sql::Blob{bytes_of(*filter.key)});
  }
  if (filter.legacy_id) {
    where.add(
        "o.id IN (SELECT id FROM orders WHERE legacy_id = {0} UNION ALL "
        "SELECT order_id FROM events WHERE state = 'compensating' AND legacy_id = {0})",
        *filter.legacy_id);
  }
  return where;
}

/// One statement per state, since only then does an index give the newest first.
std::vector<Order> select(sql::Connection& connection, const Filter& filter, std::size_t limit,
                          std::optional<OrderId> before) {
  std::vector<std::optional<State>> states(filter.states.begin(), filter.states.end());
  if (states.empty()) states.push_back(filter.stuck_reason ? std::optional(State::stuck) : std::nullopt);

  std::vector<Order> orders;
  for (const auto state : states) {
    Conditions where = conditions_of(filter, state, before);
    where.parameters.emplace_back(static_cast<std::int64_t>(limit));
    connection.run(
        fmt::format("SELECT {} FROM orders o {} WHERE {} ORDER BY o.id DESC LIMIT ${}", db::kOrderColumns,
                    connection.dialect() == sql::Dialect::sqlite ? way_in(filter, state) : "", where.text,
                    where.parameters.size()),
        where.parameters, [&](const sql::Row& row) { orders.push_back(db::read_order(row)); });
  }
  connection.finish();
  std::ranges::sort(orders, std::greater{}, &Order::id);
  return orders;
}

}  // namespace

Page list(sql::Connection& connection, const Filter& filter, std::size_t limit,
          std::optional<OrderId> before) {
  sql::Transaction transaction(connection, sql::Access::read);
  Page page{select(connection, filter, limit + 1, before)};
  transaction.commit();
  if (page.orders.size() > limit) {
    page.next = page.orders[limit].id + 1;
    page.orders.resize(limit);
  }
  return page;
}

void for_each_page(sql::Connection& connection, const Filter& filter,
                   const std::function<void(std::span<const Order>)>& visit) {
  std::optional<OrderId> before;
  do {
    const Page page = list(connection, filter, kPageOfAWalk, before);
    visit(page.orders);
    before = page.next;
  } while (before);
}

std::vector<std::string> History::purged_ids() const {
  std::vector<std::string> ids;
  for (const Event& event : events) {
    if (event.what == EventType::purged && !event.legacy_id.empty()) ids.push_back(event.legacy_id);
  }
  return ids;
}

std::vector<History> show(sql::Connection& connection, const Reference& reference) {
  sql::Transaction transaction(connection, sql::Access::read);
  const Filter filter{.fence = protocol::fence_of(reference)};
  std::vector<History> histories;
  for (Order& order : select(connection, filter, std::numeric_limits<int>::max(), std::nullopt)) {
    histories.push_back({std::move(order)});
  }
  std::ranges::reverse(histories);
  for (History& history : histories) {
    send_for_events(connection, history.order.id,
                    [&history](Event event) { history.events.push_back(std::move(event)); });
    send_for_webhooks(connection, history.order.id, history.webhooks);
  }
  connection.finish();
  transaction.commit();
  return histories;
}

void send_for_events(sql::Connection& connection, OrderId order, std::function<void(Event)> visit) {
  static const std::string kSelect =
      fmt::format("SELECT {} FROM events WHERE order_id = $1 ORDER BY number", db::kEventColumns);
  connection.send(kSelect, {order},
                  [visit = std::move(visit)](const sql::Row& row) { visit(db::read_event(row)); });
}

}  // namespace order_proxy::reports
