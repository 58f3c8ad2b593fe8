#include "db/ledger/outbox.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "db/ledger/columns.hpp"

namespace order_proxy::db {
namespace {

using sql::Row;

constexpr Duration kSubscriptionLasts = 10 * kRenewalInterval;
constexpr Duration kLongestOverdue = std::chrono::days{7};
constexpr std::int64_t kTidiedAtOnce = 500;

constexpr std::array kColumnsOfWebhooks = {
    column<&Webhook::order>("order_id"),    column<&Webhook::id>("id"),
    column<&Webhook::consumer>("consumer"), column<&Webhook::reference>("reference"),
    column<&Webhook::state>("state"),       column<&Webhook::at>("at"),
    column<&Webhook::attempt>("attempt"),   nullable<&Webhook::legacy_id>("legacy_id"),
    nullable<&Webhook::batch>("batch"),     column<&Webhook::delivery>("delivery"),
    column<&Webhook::tries>("tries"),       column<&Webhook::failures>("failures"),
    nullable<&Webhook::due_at>("due_at"),   column<&Webhook::updated_at>("updated_at"),
    nullable<&Webhook::result>("result"),   column<&Webhook::resource>("resource"),
};

const std::string kSelectDue = fmt::format(
    "SELECT {} FROM webhooks w WHERE w.consumer = $1 AND w.due_at <= $2 ORDER BY w.due_at LIMIT $3",
    kWebhookColumns);

/// The time is part of it, since an order's events are numbered afresh after retention or a restore.
std::string id_of(const Event& event) {
  const Digest digest = plain_digest(fmt::format("{} {} {}", event.order, event.number, millis(event.at)));
  return "msg_" + to_hex(bytes_of(digest));
}

/// Applies `change` to some of the webhooks for which `condition` holds, and says whether more may be left.
/// It looks before it writes, so that an outbox with nothing to do never takes the write lock.
bool tidy(sql::Connection& connection, std::string_view change, std::string_view condition,
          std::initializer_list<sql::Value> parameters) {
  const std::string some =
      fmt::format("SELECT order_id, id FROM webhooks WHERE {} LIMIT {}", condition, kTidiedAtOnce);
  std::int64_t found = 0;
  connection.query(some, parameters, [&](const Row& /*row*/) { ++found; });
  if (found == 0) return false;
  sql::Transaction transaction(connection, sql::Access::write);
  connection.send(fmt::format("{} WHERE (order_id, id) IN ({}) AND {}", change, some, condition), parameters);
  transaction.commit();
  return found == kTidiedAtOnce;
}

}  // namespace

void find_subscribers(sql::Connection& connection, std::span<const Commit> commits,
                      Subscribers& subscribers) {
  const auto has_news = [](const Commit& commit) {
    return std::ranges::any_of(commit.writes.events, is_news);
  };
  if (std::ranges::none_of(commits, has_news)) return;
  connection.send("SELECT consumer FROM subscribers", {},
                  [&subscribers](const Row& row) { subscribers.insert({row.text(0)}); });
}

void write_webhooks(sql::Connection& connection, const Commit& commit, const Subscribers& subscribers) {
  for (const Event& event : commit.writes.events) {
    if (!is_news(event)) continue;
    const Order* order = commit.after->find(event.order);
    if (order == nullptr || !subscribers.contains(order->consumer)) continue;
    connection.send(
        "INSERT INTO webhooks VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 'waiting', 0, 0, $6, $6, NULL, "
        "$10)",
        {event.order, id_of(event), order->consumer.text, order->reference.text, name_of(event.state),
         millis(event.at), event.attempt,
         shows_legacy_id(event.state, Channel::webhook) ? sql::text_or_null(event.legacy_id) : nullptr,
         sql::text_or_null(order->batch), order->resource.text});
  }
}

void renew_subscriptions(sql::Connection& connection, const Subscribers& consumers, WallTime now) {
  for (const ConsumerId& consumer : consumers) {
    connection.send(
        "INSERT INTO subscribers (consumer, renewed_at) VALUES ($1, $2) "
        "ON CONFLICT (consumer) DO UPDATE SET renewed_at = excluded.renewed_at",
        {consumer.text, millis(now)});
  }
}

std::string list_webhook_columns() {
  return names_of(kColumnsOfWebhooks, "w.");
}

Webhook read_webhook(const Row& row) {
  Webhook webhook;
  read_columns(kColumnsOfWebhooks, row, webhook);
  return webhook;
}

std::vector<Webhook> due_webhooks(sql::Connection& connection, const std::map<ConsumerId, int>& most,
                                  WallTime now) {
  std::vector<Webhook> due;
  for (const auto& [consumer, limit] : most) {
    connection.send(kSelectDue, {consumer.text, millis(now), limit},
                    [&](const Row& row) { due.push_back(read_webhook(row)); });
  }
  connection.finish();
  return due;
}

std::vector<bool> change_webhooks(sql::Connection& connection, std::span<const WebhookChange> changes,
                                  const std::map<ConsumerId, ReceiverHealth>& healths) {
  // Writers that lock rows in one order cannot deadlock.
  std::vector<std::size_t> in_order(changes.size());
  std::iota(in_order.begin(), in_order.end(), 0);
  std::ranges::sort(in_order, {},
                    [&](std::size_t n) { return std::tie(changes[n].webhook.order, changes[n].webhook.id); });

  std::vector<bool> made(changes.size());
  sql::Transaction transaction(connection, sql::Access::write);
  for (const std::size_t n : in_order) {
    const Webhook& webhook = changes[n].webhook;
    connection.send(
        "UPDATE webhooks SET delivery = $4, tries = $5, failures = $6, due_at = $7, updated_at = $8, "
        "result = $9 WHERE order_id = $1 AND id = $2 AND due_at = $3 RETURNING tries",
        {webhook.order, webhook.id, millis(changes[n].was_due_at), name_of(webhook.delivery), webhook.tries,
         webhook.failures,
         webhook.delivery == Delivery::waiting ? sql::Value{millis(webhook.due_at)} : nullptr,
         millis(webhook.updated_at), sql::text_or_null(webhook.result)},
        [&made, n](const Row& /*row*/) { made[n] = true; });
  }
  for (const auto& [consumer, health] : healths) {
    if (health.failure) {
      connection.send(
          "UPDATE subscribers SET failing_since = coalesce(failing_since, $2), failure = $3, is_gone = $4 "
          "WHERE consumer = $1",
          {consumer.text, millis(health.at), *health.failure, health.is_gone ? 1 : 0});
    } else {
      connection.send(
          "UPDATE subscribers SET failing_since = NULL, failure = NULL, is_gone = NULL WHERE consumer = $1 "
          "AND failure IS NOT NULL",
          {consumer.text});
    }
  }
  transaction.commit();
  return made;
}

std::int64_t make_due(sql::Connection& connection, std::span<const Webhook> webhooks, WallTime now) {
  std::int64_t count = 0;
  Subscribers consumers;
  sql::Transaction transaction(connection, sql::Access::write);
  for (const Webhook& webhook : webhooks) {
    consumers.insert(webhook.consumer);
    connection.send(
        "UPDATE webhooks SET delivery = 'waiting', failures = 0, due_at = $3 "
        "WHERE order_id = $1 AND id = $2 RETURNING tries",
        {webhook.order, webhook.id, millis(now)}, [&](const Row& /*row*/) { ++count; });
  }
  for (const ConsumerId& consumer : consumers)
    connection.send("UPDATE subscribers SET is_gone = 0 WHERE consumer = $1 AND is_gone = 1",
                    {consumer.text});
  transaction.commit();
  return count;
}

bool is_receiver_gone(sql::Connection& connection, const ConsumerId& consumer) {
  return connection.number("SELECT is_gone FROM subscribers WHERE consumer = $1", {consumer.text}) == 1;
}

bool outbox_is_unused(sql::Connection& connection) {
  bool is_unused = true;
  connection.query("SELECT 1 FROM subscribers UNION ALL SELECT 1 FROM webhooks LIMIT 1", {},
                   [&](const Row& /*row*/) { is_unused = false; });
  return is_unused;
}

bool tidy_outbox(sql::Connection& connection, WallTime now, WallTime keep_from) {
  const std::int64_t lapsed_at = millis(now - kSubscriptionLasts);
  bool has_lapsed = false;
  connection.query("SELECT 1 FROM subscribers WHERE renewed_at < $1", {lapsed_at},
                   [&](const Row& /*row*/) { has_lapsed = true; });
  if (has_lapsed) connection.query("DELETE FROM subscribers WHERE renewed_at < $1", {lapsed_at});

  const bool more_overdue =
      tidy(connection,
           "UPDATE webhooks SET delivery = 'failed', due_at = NULL, updated_at = $2, "
           "result = 'it was overdue for a week'",
           "due_at < $1 AND updated_at < $2", {millis(now - kLongestOverdue), millis(now)});
  const bool more_ended =
      tidy(connection, "DELETE FROM webhooks", "order_id < $1 AND due_at IS NULL AND updated_at < $2",
           {first_order_id(std::max(keep_from, WallTime{})), millis(keep_from)});
  return more_overdue || more_ended;
}

}  // namespace order_proxy::db
