#pragma once

#include <map>

#include "api/admin/router.hpp"
#include "ops/maintenance/amending.hpp"
#include "ops/reports/webhooks.hpp"

// From a request to the query layer's values. Whatever is wrong is thrown as a `Rejection` that names it.

namespace order_proxy::admin {

/// A query string. Each part is taken out as it is used, so that none can pass unnoticed.
class Parameters {
 public:
  explicit Parameters(std::string_view query);

  std::string take_required(const std::string& name);
  std::size_t take_limit();
  std::optional<OrderId> take_before();
  /// Of the last webhook of the page before, only what orders them.
  Webhook take_after();
  std::optional<Delivery> take_delivery();
  /// All that are left must be criteria.
  reports::Filter take_filter();
  void expect_no_more() const;

 private:
  std::optional<std::string> take(const std::string& name);

  std::map<std::string, std::string> values_;
};

maintenance::Resolution read_resolution(const ApiRequest& request);

}  // namespace order_proxy::admin
