#include "ops/maintenance/resend.hpp"

#include <thread>

#include "db/ledger/rows.hpp"
#include "order_proxy/clock.hpp"

namespace order_proxy::maintenance {

std::int64_t resend(sql::Connection& connection, const reports::WebhookFilter& filter) {
  std::int64_t count = 0;
  reports::for_each_webhook_page(connection, filter, [&](std::span<const Webhook> page) {
    // A service that waits for SQLite's write lock gets its turn.
    if (count > 0) std::this_thread::sleep_for(std::chrono::milliseconds{5});
    sql::Transaction transaction(connection, sql::Access::write);
    db::Subscribers consumers;
    for (const Webhook& webhook : page) {
      consumers.insert(webhook.consumer);
      connection.send(
          "UPDATE webhooks SET delivery = 'waiting', failures = 0, due_at = $3 "
          "WHERE order_id = $1 AND id = $2 RETURNING tries",
          {webhook.order, webhook.id, db::millis(wall_clock())}, [&](const sql::Row& /*row*/) { ++count; });
    }
    for (const ConsumerId& consumer : consumers)
      connection.send("UPDATE subscribers SET is_gone = 0 WHERE consumer = $1 AND is_gone = 1",
                      {consumer.text});
    transaction.commit();
  });
  return count;
}

}  // namespace order_proxy::maintenance
