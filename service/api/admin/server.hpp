#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "api/admin/access.hpp"
#include "api/admin/exchange.hpp"

namespace order_proxy::admin {

using ExchangePtr = std::shared_ptr<const Exchange>;

struct Route {
  std::string method;
  std::string path;  ///< A segment such as `:id` stands for any.
  Access::Content content = Access::Content::orders;
  /// Runs on the server's one thread, so it hands anything slow to another. It may throw a `Rejection`.
  std::function<void(const ExchangePtr&)> handle;
};

/// Pistache, behind the guards that it needs. It listens from construction, on two threads of its own.
class Server {
 public:
  /// `address` is HOST:PORT.
  Server(const std::string& address, const Access& access, const std::vector<Route>& routes);
  ~Server();

  [[nodiscard]] int port() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace order_proxy::admin
