#pragma once

#include <map>

#include "api/admin/router.hpp"
#include "db/reports/webhooks.hpp"
#include "ops/maintenance/resolve.hpp"
#include "ops/reports/criteria.hpp"

// From a request to the values of reports and maintenance. Whatever is wrong is thrown as a
// `std::invalid_argument` that names it.

namespace order_proxy::admin {

inline constexpr std::int64_t kMostRows = 200;

/// A query string. Each part is taken out as it is used, so that none can pass unnoticed.
class Parameters {
 public:
  explicit Parameters(std::string_view query);

  std::string take_required(const std::string& name);
  std::optional<std::string> take(const std::string& name);
  std::int64_t take_limit(std::int64_t most = kMostRows);
  std::int64_t take_skip();
  std::optional<OrderId> take_before();
  /// The order and the id of the last webhook on the page before.
  Webhook take_after();

  // Each of these comes last, since it refuses any parameter that is left.
  std::optional<ResourceName> take_resource();
  reports::WebhookFilter take_webhook_filter();
  reports::Filter take_filter();
  void expect_no_more() const;

 private:
  std::map<std::string, std::string> values_;
};

/// The members of the body, which must be a flat JSON object with no others than these. Each value is text.
std::map<std::string, std::string> read_body(const ApiRequest& request,
                                             std::initializer_list<std::string_view> names);
maintenance::Resolution read_resolution(const ApiRequest& request);

}  // namespace order_proxy::admin
