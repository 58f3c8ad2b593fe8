#pragma once

#include <functional>
#include <memory>
#include <string>

#include "net/pistache/exchange.hpp"

namespace Pistache::Http {
class Endpoint;
}

namespace order_proxy {

/// Pistache, behind the guards that it needs. It listens from construction, on two threads of its own.
class PistacheServer {
 public:
  /// Gets each request once it is whole or has shown a flaw. It runs on the server's one thread, so it hands
  /// anything slow to another.
  using Handle = std::function<void(const ExchangePtr&)>;

  /// `address` is HOST:PORT.
  PistacheServer(const std::string& address, std::size_t max_body, const Handle& handle);
  ~PistacheServer();

  [[nodiscard]] int port() const;

 private:
  std::unique_ptr<Pistache::Http::Endpoint> endpoint_;
};

}  // namespace order_proxy
