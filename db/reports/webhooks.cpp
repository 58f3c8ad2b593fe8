#include "db/reports/webhooks.hpp"

#include "db/ledger/resources.hpp"
#include "db/ledger/rows.hpp"
#include "db/reports/conditions.hpp"

namespace order_proxy::reports {
namespace {

constexpr std::size_t kPage = 500;

}  // namespace

std::vector<Webhook> webhooks_after(sql::Connection& connection, const WebhookFilter& filter,
                                    const Webhook& last, std::size_t limit) {
  const Filter& of = filter.of;
  Conditions where{"(w.order_id, w.id) > ($1, $2)", {last.order, last.id}};
  if (filter.delivery) where.text += fmt::format(" AND w.delivery = '{}'", name_of(*filter.delivery));
  if (of.consumer) where.add("w.consumer = {0}", of.consumer->text);
  if (of.batch) where.add("w.batch = {0}", *of.batch);
  if (of.since) where.add("w.at >= {0}", db::millis(*of.since));
  if (of.until) where.add("w.at < {0}", db::millis(*of.until));
  if (filter.order) where.add("w.order_id = {0}", *filter.order);
  if (filter.id) where.add("w.id = {0}", *filter.id);
  if (of.resource) where.add("w.resource = {0}", of.resource->text);
  const FenceName fence = db::fence_meant(connection, of.fence.value_or(FenceName{}), of.resource);
  if (of.fence)
    where.add("w.order_id IN (SELECT id FROM orders WHERE fence_id IN " + kFencesOfReference + ")",
              fence.text);

  std::vector<Webhook> page;
  connection.run(fmt::format("SELECT {} FROM webhooks w WHERE {} ORDER BY w.order_id, w.id LIMIT {}",
                             db::kWebhookColumns, where.text, limit),
                 where.parameters, [&](const sql::Row& row) { page.push_back(db::read_webhook(row)); });
  connection.finish();
  return page;
}

void for_each_webhook_page(sql::Connection& connection, const WebhookFilter& filter,
                           const std::function<void(std::span<const Webhook>)>& visit) {
  for (Webhook last;;) {
    const std::vector<Webhook> page = webhooks_after(connection, filter, last, kPage);
    if (!page.empty()) visit(page);
    if (page.size() < kPage) return;
    last = page.back();
  }
}

std::vector<WebhookCounts> count_webhooks(sql::Connection& connection,
                                          const std::optional<ResourceName>& resource) {
  std::vector<WebhookCounts> counts;
  connection.query(
      "SELECT consumer, count(*) - sum(failed), sum(failed) FROM ("
      "  SELECT consumer, resource, 0 AS failed FROM webhooks WHERE due_at IS NOT NULL "
      "  UNION ALL SELECT consumer, resource, 1 FROM webhooks WHERE delivery = 'failed'"
      ") w WHERE $1 IN (resource, '') GROUP BY consumer ORDER BY consumer",
      {resource.value_or(ResourceName{}).text},
      [&](const sql::Row& row) { counts.push_back({{row.text(0)}, row.integer(1), row.integer(2)}); });
  return counts;
}

void send_for_webhooks(sql::Connection& connection, OrderId order, std::vector<Webhook>& webhooks) {
  static const std::string kSelect =
      fmt::format("SELECT {} FROM webhooks w WHERE w.order_id = $1 ORDER BY w.at", db::kWebhookColumns);
  connection.send(kSelect, {order},
                  [&webhooks](const sql::Row& row) { webhooks.push_back(db::read_webhook(row)); });
}

}  // namespace order_proxy::reports
