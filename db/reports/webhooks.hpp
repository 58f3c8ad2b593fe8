#pragma once

#include <functional>
#include <optional>

#include "db/ledger/outbox.hpp"
#include "db/reports/filter.hpp"

// The outbox as an operator sees it. Each function throws `sql::Error` if the ledger fails.

namespace order_proxy::reports {

/// Which webhooks are meant: those that meet every part that is set.
struct WebhookFilter {
  std::optional<Delivery> delivery;
  /// Only its consumer, batch, fence, resource and times count. The times are those of the webhook's event.
  Filter of;
  std::optional<OrderId> order;
  std::optional<std::string> id;  ///< Without an order or a fence, every webhook is read to find it.
};

/// Up to `limit` matches that come after `last`, the oldest order's first.
std::vector<Webhook> webhooks_after(sql::Connection& connection, const WebhookFilter& filter,
                                    const Webhook& last, std::size_t limit);

/// Every match, the oldest order's first. No snapshot is held while `visit` runs.
void for_each_webhook_page(sql::Connection& connection, const WebhookFilter& filter,
                           const std::function<void(std::span<const Webhook>)>& visit);

/// One consumer's webhooks that no receiver has taken.
struct WebhookCounts {
  ConsumerId consumer;
  std::int64_t waiting = 0;
  std::int64_t failed = 0;
};
std::vector<WebhookCounts> count_webhooks(sql::Connection& connection,
                                          const std::optional<ResourceName>& resource);

/// Sends the query for an order's webhooks, oldest first. They are there once the connection has finished.
void send_for_webhooks(sql::Connection& connection, OrderId order, std::vector<Webhook>& webhooks);

}  // namespace order_proxy::reports
