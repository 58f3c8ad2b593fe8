#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "db/drivers/sql.hpp"
#include "db/ledger/sealing.hpp"
#include "db/reports/webhooks.hpp"

// What has happened to an order: its events, its webhooks, and the legacy's error texts. The texts are read
// sealed, so a connection from `db::open_reader` will do. A query that fails throws `sql::Error`.

namespace order_proxy::reports {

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
/// It reads them in a transaction of its own.
std::vector<History> show(sql::Connection& connection, const Reference& reference,
                          const std::optional<ResourceName>& resource = std::nullopt);

bool has_error_texts(sql::Connection& connection, OrderId order);

/// Whether a request started the order afresh with this event. `before` is the state that the order had.
bool is_fresh_start(State before, const Event& event);

/// Sends the query for an order's events. They have all been visited once the connection has finished.
void send_for_events(sql::Connection& connection, OrderId order, std::function<void(Event)> visit);

}  // namespace order_proxy::reports
