#pragma once

#include <functional>
#include <memory>
#include <string>

#include "net/loop/event_loop.hpp"
#include "order_proxy/legacy.hpp"
#include "util/memory/account.hpp"

namespace order_proxy {

/// HTTP/1.1 with pooled connections, on the event loop. It transmits a request at most once, unless it is
/// a GET: no retry, no redirect, and no second try on a keep-alive connection that turns out to be dead.
class HttpClient {
 public:
  struct Options {
    Duration connect_timeout = std::chrono::seconds{10};
    std::size_t max_answer = 10U << 20U;
    /// If set, a large answer waits in its socket until it has a claim here, which lasts as long as it is
    /// kept.
    MemoryAccount* memory = nullptr;
    bool drops_bodies = false;  ///< Only the status and the headers of an answer are wanted.
    std::string ca;             ///< PEM. If empty, the system's authorities are trusted.
    std::string certificate;    ///< PEM, to show to the server.
    Secret private_key;
    Secret proxy;  ///< A URL. The proxy variables of the environment are ignored.
  };

  struct Outgoing {
    std::string method;
    std::string url;
    Headers headers;
    Body body;
    Duration timeout{};
    Instant send_by = Instant::max();
  };

  HttpClient(EventLoop& loop, Options options);
  ~HttpClient();

  /// For the requests that follow.
  void configure(Options options);
  /// `done` runs once, on the loop, after this has returned. It does not run once the client is gone.
  void send(Outgoing request, std::function<void(CallResult)> done);

 private:
  class Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace order_proxy
