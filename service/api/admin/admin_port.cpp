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
    const admin::Service service{sources_.ledger, sources_.writer,
                                 [this] { return insist_on(sources_.vitals); },
                                 [this] { return insist_on(sources_.config); }};
    std::ranges::move(admin::api_routes(service, queries_), std::back_inserter(routes));
    routes.push_back({"GET", "/metrics", Content::metrics, &scrapes_, [this](const ApiRequest&) {
                        return Response{200,
                                        {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
                                        sources_.metrics.text({ask_loop(sources_.vitals), ask_ledger()})};
                      }});
    return routes;
  }

  template <class Answer>
  [[nodiscard]] std::optional<Answer> ask_loop(const std::function<Answer()>& question) const {
    const auto task = std::make_shared<std::packaged_task<Answer()>>(question);
    std::future<Answer> answer = task->get_future();
    sources_.loop.run_soon([task] { (*task)(); });
    if (answer.wait_for(kPatience) != std::future_status::ready) return std::nullopt;
    return answer.get();
  }

  template <class Answer>
  [[nodiscard]] Answer insist_on(const std::function<Answer()>& question) const {
    if (auto answer = ask_loop(question)) return std::move(*answer);
    throw Rejection(admin::kUnavailable, "the proxy is too busy to report");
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
