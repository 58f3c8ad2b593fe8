#pragma once

#include <functional>
#include <memory>
#include <string>

#include "net/loop/event_loop.hpp"
#include "order_proxy/message.hpp"
#include "util/memory/account.hpp"

struct ssl_ctx_st;

namespace order_proxy {

struct Incoming {
  std::string method;
  std::string target;
  Headers headers;
  Body body;  ///< The request's memory stays claimed for as long as anybody keeps it.
  Instant arrived;
};

/// The way back to the one client that sent a request. It stays safe to use after that client has gone.
class Responder {
 public:
  virtual ~Responder() = default;

  /// Once for each request. It calls nothing back before it returns.
  /// `body` stands in for the response's own, and is not copied.
  virtual void respond(const Response& response, Body body) = 0;
  void respond(Response response) {
    Body body = std::make_shared<const std::string>(std::move(response.body));
    respond(response, std::move(body));
  }
  /// `notice` runs once if the client closes its side before the response, and at once if the client has
  /// done so already. The client may still be reading.
  virtual void on_hang_up(std::function<void()> notice) = 0;
};

class HttpHandler {
 public:
  virtual ~HttpHandler() = default;

  virtual void handle(Incoming request, std::shared_ptr<Responder> responder) = 0;
  /// Whether the request is a health check, which is served even past the limit on connections.
  [[nodiscard]] virtual bool is_probe(std::string_view target) const = 0;
  /// The response to a request that cannot be read or taken in: 400, 408, 413, 431 or 503.
  virtual Response refusal(int status, std::string detail) = 0;
};

/// HTTP/1.1 on the event loop, for handlers that answer long after they return.
class HttpServer {
 public:
  struct Settings {
    std::size_t max_connections = 0;
    std::size_t max_body = 0;
    Duration read_timeout{};  ///< For a whole request, from its first byte.
    Duration idle_timeout{};
    std::shared_ptr<ssl_ctx_st> tls;
  };

  /// Throws if it cannot listen.
  HttpServer(EventLoop& loop, MemoryAccount& memory, const std::string& host, int port, Settings settings,
             HttpHandler& handler);
  ~HttpServer();

  void configure(Settings settings);
  /// From now on every response closes its connection.
  void drain();
  /// Whether a response is still on its way out.
  [[nodiscard]] bool is_writing() const;
  [[nodiscard]] int port() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace order_proxy
