#include "api/admin/admin_port.hpp"

#include <fmt/format.h>

#include <future>

#include "api/admin/api.hpp"
#include "api/admin/console.hpp"
#include "api/admin/rejection.hpp"
#include "net/pistache/server.hpp"

namespace order_proxy {
namespace {

using admin::ApiRequest;
using admin::Rejection;
using admin::Route;
using Content = admin::Access::Content;

/// For the loop, and for the ledger. Both together stay well inside a scrape's time-out.
constexpr Duration kPatience = std::chrono::seconds{2};

}  // namespace

class AdminPort::Parts {
 public:
  Parts(const std::string& address, const admin::Access& access, Sources sources)
      : sources_(std::move(sources)),
        server_(address, admin::kMaxBody,
                [this, access](const ExchangePtr& exchange) { admin::route(exchange, routes_, access); }) {}

  [[nodiscard]] int port() const { return server_.port(); }

 private:
  std::vector<Route> routes() {
    std::vector<Route> routes = admin::console_routes();
    const auto api = [&](const char* method, const char* path, auto operation) {
      routes.push_back(
          {method, path, Content::orders, &queries_, [this, operation](const ApiRequest& request) {
             return Response{
                 200, {{"Content-Type", "application/json"}}, operation(sources_.ledger, request)};
           }});
    };
    api("GET", "/api/status", [this](const db::Location& ledger, const ApiRequest&) {
      if (const auto vitals = ask_loop()) return admin::status(ledger, *vitals);
      throw Rejection(Rejection::Code::unavailable, "the service is too busy to report");
    });
    api("GET", "/api/orders", admin::list_orders);
    api("GET", "/api/timelines", admin::show_timelines);
    api("GET", "/api/stats", admin::show_stats);
    api("GET", "/api/webhooks", admin::list_webhooks);
    api("POST", "/api/orders/*/webhooks/*/resend", admin::resend_webhook);
    api("POST", "/api/orders/*/resolve", admin::resolve_order);
    api("POST", "/api/resolve", admin::resolve_page);

    routes.push_back({"GET", "/metrics", Content::no_orders, &scrapes_, [this](const ApiRequest&) {
                        return Response{200,
                                        {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
                                        sources_.metrics.text({ask_loop(), ask_ledger()})};
                      }});
    return routes;
  }

  [[nodiscard]] std::optional<Vitals> ask_loop() const {
    const auto task = std::make_shared<std::packaged_task<Vitals()>>(sources_.vitals);
    std::future<Vitals> vitals = task->get_future();
    sources_.loop.run_soon([task] { (*task)(); });
    if (vitals.wait_for(kPatience) != std::future_status::ready) return std::nullopt;
    return vitals.get();
  }

  /// A ledger that hangs keeps one read waiting, and holds up the first scrape only.
  std::optional<reports::Gauges> ask_ledger() {
    const bool is_fresh = !gauges_.valid();
    if (is_fresh) {
      gauges_ = std::async(std::launch::async,
                           [this] { return reports::gauges(*db::open_reader(sources_.ledger)); });
    }
    if (gauges_.wait_for(is_fresh ? kPatience : Duration{}) != std::future_status::ready) return std::nullopt;
    try {
      return gauges_.get();
    } catch (const std::exception&) {
      return std::nullopt;  // The scrape says so, and /api/status gives the cause.
    }
  }

  Sources sources_;
  std::future<reports::Gauges> gauges_;
  std::vector<Route> routes_ = routes();
  admin::Workers scrapes_{1, 16};  ///< Apart, so that a scrape never queues behind an audit.
  admin::Workers queries_{2, 32};
  PistacheServer server_;
};

AdminPort::AdminPort(const std::string& address, const admin::Access& access, Sources sources) try
    : parts_(std::make_unique<Parts>(address, access, std::move(sources))) {
} catch (const std::exception& error) {
  throw std::runtime_error(fmt::format("--admin-listen: cannot listen on {}: {}", address, error.what()));
}

AdminPort::~AdminPort() = default;

int AdminPort::port() const {
  return parts_->port();
}

}  // namespace order_proxy
