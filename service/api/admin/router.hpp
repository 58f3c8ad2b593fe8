#pragma once

#include <functional>
#include <string>
#include <vector>

#include "api/admin/access.hpp"
#include "api/admin/workers.hpp"
#include "net/pistache/exchange.hpp"

namespace order_proxy::admin {

inline constexpr std::size_t kMaxBody = 16U << 10U;

/// A request that has found its route and may use it. It borrows from its exchange.
struct ApiRequest {
  std::vector<std::string_view> ids;  ///< What each `*` in the route's path stood for.
  std::string_view query;
  const Headers& headers;
  const std::string& body;
  Caller caller;
};

struct Route {
  std::string method;
  std::string path;  ///< A segment `*` stands for any.
  Access::Content content = Access::Content::orders;
  Workers* workers = nullptr;  ///< Where `respond` runs. Without any, it must not wait for anything.
  std::function<Response(const ApiRequest&)> respond;  ///< It may throw a `Rejection`.
};

/// Answers the exchange by its route, now or from a worker, or else with an error.
void route(const ExchangePtr& exchange, const std::vector<Route>& routes, const Access& access);

}  // namespace order_proxy::admin
