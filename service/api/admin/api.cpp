#include "api/admin/api.hpp"

#include <limits>

#include "api/admin/parameters.hpp"
#include "api/admin/rejection.hpp"
#include "ops/maintenance/resend.hpp"
#include "ops/reports/forms.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy::admin {
namespace {

Order order_with(sql::Connection& connection, std::string_view id_text) {
  const OrderId id = parse_count(id_text).value_or(0);
  if (id < std::numeric_limits<OrderId>::max()) {
    const reports::Page page = reports::list(connection, {}, 1, id + 1);
    if (!page.orders.empty() && page.orders.front().id == id) return page.orders.front();
  }
  throw Rejection(Rejection::Code::not_found, "no order has this id");
}

}  // namespace

std::string status(const db::Location& ledger, const Vitals& vitals) {
  return json_object({{"ledger", RawJson{reports::to_json(reports::gauges(*db::open_reader(ledger)))}},
                      {"ledger_writable", vitals.ledger_is_writable},
                      {"open_breakers", vitals.coordinator.open_breakers},
                      {"concurrency_limit", vitals.coordinator.concurrency_limit},
                      {"rate_limit", vitals.coordinator.lowest_rate()},
                      {"deadline_ms", vitals.policy.deadline.count()},
                      {"settle_ms", vitals.policy.settle.count()}});
}

std::string list_orders(const db::Location& ledger, const ApiRequest& request) {
  Parameters parameters(request.query);
  const std::size_t limit = parameters.take_limit();
  const auto before = parameters.take_before();
  const reports::Filter filter = parameters.take_filter();
  return reports::to_json(reports::list(*db::open_reader(ledger), filter, limit, before));
}

std::string show_timelines(const db::Location& ledger, const ApiRequest& request) {
  Parameters parameters(request.query);
  const Reference reference{parameters.take_required("reference")};
  parameters.expect_no_more();
  return json_object(
      {{"orders", RawJson{reports::array_of(reports::show(*db::open_reader(ledger), reference))}}});
}

std::string show_stats(const db::Location& ledger, const ApiRequest& request) {
  const reports::Filter filter = Parameters(request.query).take_filter();
  return reports::to_json(reports::stats(*db::open_reader(ledger), filter));
}

std::string list_webhooks(const db::Location& ledger, const ApiRequest& request) {
  Parameters parameters(request.query);
  const std::size_t limit = parameters.take_limit();
  const Webhook last = parameters.take_after();
  const reports::WebhookFilter filter{.delivery = parameters.take_delivery()};
  parameters.expect_no_more();

  std::vector<Webhook> page = reports::webhooks_after(*db::open_reader(ledger), filter, last, limit + 1);
  std::string next;
  if (page.size() > limit) {
    page.pop_back();
    next = std::to_string(page.back().order) + "." + page.back().id;
  }
  return json_object({{"webhooks", RawJson{reports::array_of(page)}}, {"next", null_if_empty(next)}});
}

std::string resend_webhook(const db::Location& ledger, const ApiRequest& request) {
  Parameters(request.query).expect_no_more();
  const reports::WebhookFilter filter{.order = parse_count(request.ids.at(0)).value_or(0),
                                      .id = std::string(request.ids.at(1))};
  db::Store store = db::open_store(ledger, db::IfMissing::refuse);
  // An id that is not UTF-8 would be an error to PostgreSQL.
  if (!is_utf8(*filter.id) || maintenance::resend(store.connection(), filter) == 0)
    throw Rejection(Rejection::Code::not_found, "this order has no webhook with this id");
  return reports::to_json(reports::webhooks_after(store.connection(), filter, {}, 1).at(0));
}

std::string resolve_order(const db::Location& ledger, const ApiRequest& request) {
  Parameters(request.query).expect_no_more();
  const maintenance::Resolution resolution = read_resolution(request);
  db::Store store = db::open_store(ledger, db::IfMissing::refuse);
  const Order order = order_with(store.connection(), request.ids.at(0));
  const maintenance::Resolved resolved = maintenance::resolve(store, {&order, 1}, resolution).front();
  if (resolved.refusal) throw Rejection(Rejection::Code::refused, *resolved.refusal);
  return reports::to_json(resolved.order);
}

std::string resolve_page(const db::Location& ledger, const ApiRequest& request) {
  Parameters parameters(request.query);
  const std::size_t limit = parameters.take_limit();
  const auto before = parameters.take_before();
  const maintenance::Resolution resolution = read_resolution(request);
  const reports::Filter filter = maintenance::stuck_among(parameters.take_filter(), resolution);
  db::Store store = db::open_store(ledger, db::IfMissing::refuse);
  const reports::Page page = reports::list(store.connection(), filter, limit, before);
  return json_object({{"orders", RawJson{json_array(maintenance::resolve(store, page.orders, resolution),
                                                    [](const auto& one) {
                                                      return reports::to_json(one.order, one.refusal);
                                                    })}},
                      {"next", null_if_empty(page.next ? std::to_string(*page.next) : "")}});
}

}  // namespace order_proxy::admin
