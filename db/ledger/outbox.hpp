#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "db/drivers/sql.hpp"
#include "order_proxy/ledger.hpp"

// Webhooks in the ledger. A function that says nothing else runs within its caller's transaction.

namespace order_proxy {

enum class Delivery { waiting, delivered, failed };
template <>
inline constexpr auto kNames<Delivery> = std::to_array<std::string_view>({"waiting", "delivered", "failed"});

/// The news that an order has entered a state, and how far it has come.
struct Webhook {
  OrderId order = 0;
  std::string id;
  ConsumerId consumer;
  Reference reference;
  State state = State::confirmed;
  WallTime at{};
  int attempt = 0;
  std::string legacy_id;
  std::string batch;

  Delivery delivery = Delivery::waiting;
  int tries = 0;
  int failures = 0;   ///< Since it was written or sent again.
  WallTime due_at{};  ///< While it is waiting.
  WallTime updated_at{};
  std::string result;  ///< Of the last try, in words that hold no secret.
  ResourceName resource = kDefaultResource;

  [[nodiscard]] std::string type() const { return "order." + std::string(name_of(state)); }
};

/// Whether a consumer that gets webhooks is told of this event.
inline bool is_news(const Event& event) {
  return event.changed_state && event.what != EventType::imported && event.what != EventType::withdrawn &&
         (is_settled(event.state) || event.state == State::stuck);
}

}  // namespace order_proxy

namespace order_proxy::db {

using Subscribers = std::set<ConsumerId>;

/// Fills `subscribers` by the next `finish`. Costs nothing unless one of the commits brings news.
void find_subscribers(sql::Connection& connection, std::span<const Commit> commits, Subscribers& subscribers);
void write_webhooks(sql::Connection& connection, const Commit& commit, const Subscribers& subscribers);

/// A subscription lapses unless some service renews it, so replicas whose settings differ lose nothing.
inline constexpr Duration kRenewalInterval = std::chrono::minutes{1};
void renew_subscriptions(sql::Connection& connection, const Subscribers& consumers, WallTime now);

std::string list_webhook_columns();
/// The columns that `read_webhook` expects first, of the table `webhooks` under the name `w`.
inline const std::string kWebhookColumns = list_webhook_columns();
Webhook read_webhook(const sql::Row& row);

/// For each consumer, up to so many of those that have been due longest. It needs no transaction.
std::vector<Webhook> due_webhooks(sql::Connection& connection, const std::map<ConsumerId, int>& most,
                                  WallTime now);

/// Replaces how far a webhook has come, if it is still due at `was_due_at`.
struct WebhookChange {
  Webhook webhook;
  WallTime was_due_at{};
};
/// How each consumer's receiver took its last try.
struct ReceiverHealth {
  std::optional<std::string> failure;
  bool is_gone = false;
  WallTime at{};
};
/// Says of each change whether it was made, in a transaction of its own.
std::vector<bool> change_webhooks(sql::Connection& connection, std::span<const WebhookChange> changes,
                                  const std::map<ConsumerId, ReceiverHealth>& healths = {});

/// Starts the schedule of each webhook afresh, and takes back any note that its receiver is gone. It is a
/// transaction of its own, and returns how many of the webhooks still existed.
std::int64_t make_due(sql::Connection& connection, std::span<const Webhook> webhooks, WallTime now);
/// Whether the ledger notes that the consumer's receiver has answered 410.
bool is_receiver_gone(sql::Connection& connection, const ConsumerId& consumer);

/// Whether there is no subscription and no webhook.
bool outbox_is_unused(sql::Connection& connection);

/// Ends lapsed subscriptions, fails webhooks that nobody has found time for in a week, and removes those that
/// ended before `keep_from`. It works in short transactions of its own; true means that more is left.
bool tidy_outbox(sql::Connection& connection, WallTime now, WallTime keep_from);

}  // namespace order_proxy::db
