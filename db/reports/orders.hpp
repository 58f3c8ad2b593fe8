#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "db/drivers/sql.hpp"
#include "db/ledger/sealing.hpp"
#include "db/reports/filter.hpp"
#include "db/reports/webhooks.hpp"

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

struct History {
  Order order;
  std::vector<Event> events;  ///< Oldest first. None once retention has left only a tombstone.
  std::vector<Webhook> webhooks;
  /// By the name of each verdict: why it would be refused now, if it would.
  std::vector<std::pair<std::string_view, std::optional<std::string>>> objections;
  bool is_paused = false;                         ///< Its resource is.
  std::map<int, std::string> sealed_error_texts;  ///< By the number of their event.

  /// Gives each event its `error_text`. Throws if one is damaged.
  void unseal(const db::Keys& keys);
  /// The legacy's ids of the orders that earlier attempts made and that are gone.
  [[nodiscard]] std::vector<std::string> purged_ids() const;
};

/// Every consumer's order under the fence of this reference, oldest first, in one resource or in all.
std::vector<History> show(sql::Connection& connection, const Reference& reference,
                          const std::optional<ResourceName>& resource = std::nullopt);

bool has_error_texts(sql::Connection& connection, OrderId order);

/// The consumers that have an order and hold this folded text in their folded name, sorted.
std::vector<ConsumerId> consumers_with(sql::Connection& connection, std::string_view part);

/// Whether a request started the order afresh with this event. `before` is the state that the order had.
bool is_fresh_start(State before, const Event& event);

/// Sends the query for an order's events. They have all been visited once the connection has finished.
void send_for_events(sql::Connection& connection, OrderId order, std::function<void(Event)> visit);

}  // namespace order_proxy::reports
