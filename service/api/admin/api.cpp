#include "api/admin/api.hpp"

#include "api/admin/parameters.hpp"
#include "api/admin/rejection.hpp"
#include "db/reports/orders.hpp"
#include "ops/maintenance/resend.hpp"
#include "ops/maintenance/resources.hpp"
#include "ops/reports/forms.hpp"
#include "ops/reports/spreadsheet.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy::admin {
namespace {

using reports::array_of;

constexpr std::int64_t kMostRowsOfCsv = 5000;

Response json_text(std::string body) {
  return {200, {{"Content-Type", "application/json"}}, std::move(body)};
}

Response json(std::initializer_list<Field> members) {
  return json_text(json_object(members));
}

std::string text_or_empty(std::optional<std::int64_t> number) {
  return number ? std::to_string(*number) : "";
}

std::string next_skip(std::int64_t skip, std::int64_t limit, bool has_more) {
  return has_more ? std::to_string(skip + limit) : "";
}

using RowWriter = std::string (*)(std::span<const Field>);

RowWriter take_format(Parameters& parameters) {
  const std::string format = parameters.take("format").value_or("csv");
  if (format == "csv") return csv_row;
  if (format == "spreadsheet") return reports::spreadsheet_row;
  throw std::invalid_argument("format must be csv or spreadsheet");
}

/// One page of a file. The header `Next` leads to the next page, and only the first has the names.
template <class Thing>
Response csv(const std::vector<Thing>& things, RowWriter row, bool is_first, const std::string& next) {
  Response response{200, {{"Content-Type", "text/csv; charset=utf-8"}}};
  if (!next.empty()) response.headers.push_back({"Next", next});
  if (is_first) reports::describe(Thing{}, [&](auto fields) { response.body = csv_header(fields) + "\n"; });
  for (const Thing& thing : things)
    reports::describe(thing, [&](auto fields) { response.body += row(fields) + "\n"; });
  return response;
}

/// The figures of one resource, or of all: the sums, the lowest rate and the longest times.
struct Calling {
  int open_breakers = 0;
  int concurrency_limit = 0;
  double rate_limit = 0;
  Duration deadline{};
  Duration settle{};

  void add(const ResourceVitals& one) {
    open_breakers += one.coordinator.open_breakers;
    concurrency_limit += one.coordinator.concurrency_limit;
    if (const double rate = one.coordinator.lowest_rate(); rate != 0)
      rate_limit = rate_limit == 0 ? rate : std::min(rate_limit, rate);
    deadline = std::max(deadline, one.policy.deadline);
    settle = std::max(settle, one.policy.settle);
  }
  [[nodiscard]] std::string object_with(std::vector<Field> fields) const {
    fields.insert(fields.end(), {{"open_breakers", open_breakers},
                                 {"concurrency_limit", concurrency_limit},
                                 {"rate_limit", rate_limit},
                                 {"deadline_ms", deadline.count()},
                                 {"settle_ms", settle.count()}});
    return json_object(fields);
  }
};

Response status(const Service& service, const ApiRequest& request) {
  const Vitals vitals = service.vitals();
  Calling all;
  const std::string resources = json_array(vitals.resources, [&](const auto& entry) {
    Calling one;
    one.add(entry.second);
    all.add(entry.second);
    return one.object_with({{"name", entry.first.text}});
  });
  return json_text(all.object_with({{"now", format_time(wall_clock())},
                                    {"operator", request.caller.name},
                                    {"read_only", request.caller.is_read_only},
                                    {"ledger", RawJson{reports::to_json(reports::gauges(*service.reader()))}},
                                    {"ledger_writable", vitals.ledger_is_writable},
                                    {"jwt_keys_failure", null_if_empty(vitals.jwt_keys_failure)},
                                    {"resources", RawJson{resources}}}));
}

Response list_orders(const Service& service, const ApiRequest& request) {
  Parameters parameters(request.query);
  const std::size_t limit = parameters.take_limit();
  const auto before = parameters.take_before();
  const reports::Filter filter = parameters.take_filter();
  const auto connection = service.reader();
  const reports::Page page = reports::list(*connection, filter, limit, before);
  const auto previous = before ? reports::page_before(*connection, filter, limit, *before) : std::nullopt;
  return json({{"orders", RawJson{array_of(page.orders)}},
               {"next", null_if_empty(text_or_empty(page.next))},
               {"previous", null_if_empty(text_or_empty(previous))}});
}

Response export_orders(const Service& service, const ApiRequest& request) {
  Parameters parameters(request.query);
  const RowWriter row = take_format(parameters);
  const std::size_t limit = parameters.take_limit(kMostRowsOfCsv);
  const auto before = parameters.take_before();
  const reports::Filter filter = parameters.take_filter();
  const reports::Page page = reports::list(*service.reader(), filter, limit, before);

  return csv(page.orders, row, !before, text_or_empty(page.next));
}

Response count_orders(const Service& service, const ApiRequest& request) {
  const reports::Filter filter = Parameters(request.query).take_filter();
  const WallTime now = wall_clock();
  const reports::ByState counts = reports::count(*service.reader(), filter);
  return json({{"at", format_time(now)},
               {"since", null_if_empty(filter.since ? format_time(*filter.since) : "")},
               {"until", null_if_empty(filter.until ? format_time(*filter.until) : "")},
               {"orders", counts.total()},
               {"states", RawJson{reports::to_json(counts)}}});
}

Response show_timelines(const Service& service, const ApiRequest& request) {
  Parameters parameters(request.query);
  const Reference reference{parameters.take_required("reference")};
  const auto resource = parameters.take_resource();
  return json({{"orders", RawJson{array_of(reports::show(*service.reader(), reference, resource))}}});
}

Response show_stats(const Service& service, const ApiRequest& request) {
  const reports::Filter filter = Parameters(request.query).take_filter();
  return json_text(reports::to_json(reports::stats(*service.reader(), filter)));
}

Response list_batches(const Service& service, const ApiRequest& request) {
  Parameters parameters(request.query);
  const std::int64_t limit = parameters.take_limit();
  const std::int64_t skip = parameters.take_skip();
  const reports::Filter filter = parameters.take_filter();
  const reports::BatchPage page = reports::batches(*service.reader(), filter, limit, skip);
  return json({{"batches", RawJson{array_of(page.batches)}},
               {"total", page.total},
               {"next", null_if_empty(next_skip(skip, limit, page.total - skip > limit))}});
}

struct FailurePage {
  std::vector<reports::BatchFailure> failures;
  bool is_first = false;
  std::string next;
};

FailurePage read_failures(const Service& service, Parameters parameters, std::int64_t most_rows) {
  const std::int64_t limit = parameters.take_limit(most_rows);
  const std::int64_t skip = parameters.take_skip();
  const reports::Filter filter{.consumer = ConsumerId{parameters.take_required("consumer")},
                               .batch = parameters.take_required("batch"),
                               .resource = parameters.take_resource()};
  auto failures = reports::failures(*service.reader(), filter, limit + 1, skip);
  const bool has_more = std::ssize(failures) > limit;
  if (has_more) failures.pop_back();
  return {std::move(failures), skip == 0, next_skip(skip, limit, has_more)};
}

Response list_failures(const Service& service, const ApiRequest& request) {
  const FailurePage page = read_failures(service, Parameters(request.query), kMostRows);
  return json({{"failures", RawJson{array_of(page.failures)}}, {"next", null_if_empty(page.next)}});
}

Response export_failures(const Service& service, const ApiRequest& request) {
  Parameters parameters(request.query);
  const RowWriter row = take_format(parameters);
  const FailurePage page = read_failures(service, std::move(parameters), kMostRowsOfCsv);
  return csv(page.failures, row, page.is_first, page.next);
}

Response list_refusals(const Service& service, const ApiRequest& request) {
  const reports::Filter filter = Parameters(request.query).take_filter();
  const reports::Refusals found = reports::refusals(*service.reader(), filter);
  return json({{"refusals", RawJson{array_of(found.latest)}}, {"total", found.total}});
}

Response list_consumers(const Service& service, const ApiRequest& request) {
  Parameters parameters(request.query);
  const std::size_t limit = parameters.take_limit();
  reports::Filter filter;
  reports::narrow(filter, "part", parameters.take_required("part"));
  parameters.expect_no_more();
  std::vector<ConsumerId> found = reports::consumers_with(*service.reader(), *filter.part);
  const std::int64_t total = std::ssize(found);
  found.resize(std::min(limit, found.size()));
  const std::string names = json_array(found, [](const ConsumerId& one) { return json_string(one.text); });
  return json({{"consumers", RawJson{names}}, {"total", total}});
}

Response list_webhooks(const Service& service, const ApiRequest& request) {
  Parameters parameters(request.query);
  const std::size_t limit = parameters.take_limit();
  const Webhook last = parameters.take_after();
  const reports::WebhookFilter filter = parameters.take_webhook_filter();

  const auto reader = service.reader();
  std::vector<Webhook> page = reports::webhooks_after(*reader, filter, last, limit + 1);
  std::string next;
  if (page.size() > limit) {
    page.pop_back();
    next = std::to_string(page.back().order) + "." + page.back().id;
  }
  return json({{"webhooks", RawJson{array_of(page)}},
               {"counts", RawJson{array_of(reports::count_webhooks(*reader, filter.of.resource))}},
               {"next", null_if_empty(next)}});
}

// The operations from here on change the ledger.

Response resend_webhook(const Service& service, const ApiRequest& request) {
  Parameters(request.query).expect_no_more();
  const reports::WebhookFilter filter{.order = parse_count(request.ids.at(0)).value_or(0),
                                      .id = std::string(request.ids.at(1))};
  const auto reader = service.reader();
  // An id that is not UTF-8 would be an error to PostgreSQL.
  if (!is_utf8(*filter.id) || maintenance::resend(*reader, service.writer, filter) == 0)
    throw Rejection(kNotFound, "this order has no webhook with this id");
  return json_text(reports::to_json(reports::webhooks_after(*reader, filter, {}, 1).at(0)));
}

Response resend_webhooks(const Service& service, const ApiRequest& request) {
  const reports::WebhookFilter filter = Parameters(request.query).take_webhook_filter();
  read_body(request, {});
  if (!filter.delivery) throw std::invalid_argument("delivery is required");
  return json({{"webhooks", maintenance::resend(*service.reader(), service.writer, filter)}});
}

/// The orders are of one resource.
maintenance::ResolvedPart resolve_checked(const Service& service, sql::Connection& reader,
                                          std::span<const Order> orders,
                                          const maintenance::Resolution& resolution) {
  Config config = *service.config();
  std::erase_if(config.resources,
                [&](const Resource& one) { return orders.empty() || one.name != orders.front().resource; });
  std::optional<maintenance::Inspector> inspector;
  if (!config.resources.empty() && config.only_resource().policy.has_lookup)
    inspector.emplace(config, Headers{}, maintenance::kTimeToCheck);
  return maintenance::resolve(reader, service.writer, orders, resolution, inspector ? &*inspector : nullptr);
}

Response resolve_order(const Service& service, const ApiRequest& request) {
  Parameters(request.query).expect_no_more();
  const maintenance::Resolution resolution = read_resolution(request);
  const auto reader = service.reader();
  const auto order = reports::find_order(*reader, parse_count(request.ids.at(0)).value_or(0));
  if (!order) throw Rejection(kNotFound, "no order has this id");
  // Otherwise a verdict that was meant for a stuck order would undo that of an operator who was quicker.
  if (order->state == State::confirmed && !resolution.said.seen_version)
    throw Rejection(kRefused, "the order is confirmed, so a verdict needs its version");
  const maintenance::Resolved resolved =
      resolve_checked(service, *reader, {&*order, 1}, resolution).resolved.front();
  if (resolved.refusal) throw Rejection(kRefused, *resolved.refusal);
  return json_text(reports::to_json(resolved.order));
}

Response resolve_page(const Service& service, const ApiRequest& request) {
  Parameters parameters(request.query);
  const std::size_t limit = parameters.take_limit();
  const auto before = parameters.take_before();
  const maintenance::Resolution resolution = read_resolution(request);
  reports::Filter filter = maintenance::stuck_among(parameters.take_filter(), resolution);
  const auto reader = service.reader();
  filter.resource = maintenance::resource_meant(*reader, filter.resource);
  const reports::Page page = reports::list(*reader, filter, limit, before);
  const auto [resolved, gave_up] = resolve_checked(service, *reader, page.orders, resolution);
  const std::string orders = json_array(resolved, [](const auto& one) {
    return reports::to_json(one.order, {{"refusal", null_if_empty(one.refusal.value_or(""))}});
  });
  const auto next = resolved.size() < page.orders.size() ? page.orders[resolved.size()].id + 1 : page.next;
  return json(
      {{"orders", RawJson{orders}}, {"gave_up", gave_up}, {"next", null_if_empty(text_or_empty(next))}});
}

Response pause_calls(const Service& service, const ApiRequest& request) {
  const auto resource = Parameters(request.query).take_resource();
  const std::string reason = read_body(request, {"reason"})["reason"];
  maintenance::check_reason(reason);
  const bool changed = service.writer.run([&](db::Store& store) {
    return maintenance::pause(store.connection(), resource, reason, request.caller.name);
  });
  return json({{"changed", changed}});
}

Response resume_calls(const Service& service, const ApiRequest& request) {
  const auto resource = Parameters(request.query).take_resource();
  read_body(request, {});
  const bool changed = service.writer.run([&](db::Store& store) {
    return maintenance::resume(store.connection(), resource, request.caller.name);
  });
  return json({{"changed", changed}});
}

}  // namespace

std::vector<Route> api_routes(const Service& service, Workers& workers) {
  const auto to = [&](const char* method, const char* path,
                      Response (*operation)(const Service&, const ApiRequest&)) {
    return Route{method, path, Access::Content::orders, &workers, std::bind_front(operation, service)};
  };
  return {
      to("GET", "/api/status", status),
      to("GET", "/api/orders", list_orders),
      to("GET", "/api/orders.csv", export_orders),
      to("GET", "/api/counts", count_orders),
      to("GET", "/api/timelines", show_timelines),
      to("GET", "/api/stats", show_stats),
      to("GET", "/api/batches", list_batches),
      to("GET", "/api/batches/failures", list_failures),
      to("GET", "/api/batches/failures.csv", export_failures),
      to("GET", "/api/refusals", list_refusals),
      to("GET", "/api/consumers", list_consumers),
      to("GET", "/api/webhooks", list_webhooks),
      to("POST", "/api/webhooks/resend", resend_webhooks),
      to("POST", "/api/orders/*/webhooks/*/resend", resend_webhook),
      to("POST", "/api/orders/*/resolve", resolve_order),
      to("POST", "/api/resolve", resolve_page),
      to("POST", "/api/pause", pause_calls),
      to("POST", "/api/resume", resume_calls),
  };
}

}  // namespace order_proxy::admin
