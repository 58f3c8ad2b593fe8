#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "db/drivers/sql.hpp"
#include "db/reports/filter.hpp"

// Orders as an auditor sees them: without their secrets, so a connection from `db::open_reader` will do.
// Each function is its own transaction, and throws `sql::Error` if that fails.

namespace order_proxy::reports {

struct Page {
  std::vector<Order> orders;    ///< Newest first.
  std::optional<OrderId> next;  ///< The `before` of the next page, if there is one.
};

Page list(sql::Connection& connection, const Filter& filter, std::size_t limit,
          std::optional<OrderId> before = std::nullopt);

std::optional<Order> find_order(sql::Connection& connection, OrderId id);

/// The `before` of the page that leads to the page with this `before`, if any order is newer.
std::optional<OrderId> page_before(sql::Connection& connection, const Filter& filter, std::size_t limit,
                                   OrderId before);

/// How many `list` would give in all.
ByState count(sql::Connection& connection, const Filter& filter);

/// Every match, newest first. No snapshot is held while `visit` runs, which may use the connection.
void for_each_page(sql::Connection& connection, const Filter& filter,
                   const std::function<void(std::span<const Order>)>& visit);

/// For each of these orders, all those under its fence.
std::vector<std::vector<Order>> fences_of(sql::Connection& connection, std::span<const Order> orders);

/// Up to `limit` orders with ids above `last` that have been settled since before this time, oldest first.
/// Each comes as its id and its fence.
std::vector<std::pair<OrderId, FenceName>> expired_after(sql::Connection& connection, WallTime before,
                                                         OrderId last, std::size_t limit);

/// The consumers that have an order and hold this folded text in their folded name, sorted.
std::vector<ConsumerId> consumers_with(sql::Connection& connection, std::string_view part);

}  // namespace order_proxy::reports
