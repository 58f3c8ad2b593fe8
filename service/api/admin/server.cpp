#include "api/admin/server.hpp"

#include <fmt/format.h>
#include <pistache/endpoint.h>
#include <pistache/peer.h>
#include <pistache/router.h>

#include <deque>

#include "api/admin/rejection.hpp"
#include "util/http/headers.hpp"

// Pistache accepts, reads and routes. It is kept from two things:
//
// - A client's own bytes. Its parser spins on a split chunk, takes the rest of a refused body for a request,
//   and throws on ordinary headers. It gets a request line that is made here, from a screened request.
// - Writing. It queues writes by descriptor number, so when a client hangs up the next one may get the
//   answer, and it spins while a client does not read. Each `Exchange` writes its own answer.

namespace order_proxy::admin {
namespace {

namespace Http = Pistache::Http;
namespace Rest = Pistache::Rest;
using PeerPtr = std::shared_ptr<Pistache::Tcp::Peer>;

constexpr const char* kExchange = "exchange";
/// Each takes two of the descriptors that the order port leaves free.
constexpr std::size_t kMostListenedTo = 32;
constexpr std::chrono::seconds kTimeToAsk{10};

std::shared_ptr<Exchange> exchange_of(const PeerPtr& peer) {
  return std::static_pointer_cast<Exchange>(peer->getData(kExchange));
}

class Screen final : public Http::Handler {
 public:
  HTTP_PROTOTYPE(Screen)

  explicit Screen(std::shared_ptr<Rest::Router> router) : router_(std::move(router)) {}

  void onRequest(const Http::Request& request, Http::ResponseWriter writer) override {
    router_->route(request, std::move(writer));
  }

 private:
  void onConnection(const PeerPtr& peer) override {
    peer->putData(ParserData, std::make_shared<Http::RequestParser>(kMaxHeaderBytes));
    peer->putData(kExchange, std::make_shared<Exchange>(peer->fd()));
    // When its time is up, an idle peer is closed. Any other would be written a 408.
    peer->setIdle(true);

    // The oldest makes room, so that silent clients cannot keep a scrape out.
    std::erase_if(peers_, [](const auto& known) { return known.expired(); });
    peers_.push_back(peer);
    if (peers_.size() <= kMostListenedTo) return;
    if (const PeerPtr oldest = peers_.front().lock()) exchange_of(oldest)->stop_listening();
    peers_.pop_front();
  }

  void onInput(const char* bytes, std::size_t size, const PeerPtr& peer) override {
    const auto exchange = exchange_of(peer);
    if (!exchange->receive({bytes, size})) return;
    exchange->attempt([&] {
      // Routes are found by path alone, since the router would write its own 405.
      const std::string line = fmt::format("GET {} HTTP/1.1\r\n\r\n", exchange->path());
      const auto parser = getParser(peer);
      parser->feed(line.data(), line.size());
      parser->parse();
      onRequest(parser->request, Http::ResponseWriter(Http::Version::Http11, transport(), this, peer));
    });
  }

  std::shared_ptr<Rest::Router> router_;
  std::deque<std::weak_ptr<Pistache::Tcp::Peer>> peers_;
};

Rest::Route::Handler guarded(const Access& access, const Route& route) {
  return [access, route](const Rest::Request& request, const Http::ResponseWriter& writer) {
    const auto exchange = exchange_of(writer.peer());
    access.check(exchange->headers(), route.content);
    if (exchange->method() != route.method) {
      throw Rejection(Rejection::Code::method_not_allowed, "this path takes " + route.method,
                      {{"Allow", route.method == "GET" ? "GET, HEAD" : route.method}});
    }
    for (const std::string_view segment : split(route.path, '/')) {
      const std::string name(segment);
      if (name.starts_with(':')) exchange->segments[name] = request.param(name).as<std::string>();
    }
    route.handle(exchange);
    return Rest::Route::Result::Ok;
  };
}

std::shared_ptr<Rest::Router> router_for(const Access& access, const std::vector<Route>& routes) {
  auto router = std::make_shared<Rest::Router>();
  for (const Route& route : routes) router->get(route.path, guarded(access, route));
  router->addNotFoundHandler([](const Rest::Request&, const Http::ResponseWriter&) -> Rest::Route::Result {
    throw Rejection(Rejection::Code::not_found,
                    "the admin port has /, /metrics and /api/; orders go to --listen");
  });
  return router;
}

}  // namespace

struct Server::Parts {
  Http::Endpoint endpoint;
};

Server::Server(const std::string& address, const Access& access, const std::vector<Route>& routes) try
    : parts_(new Parts{Http::Endpoint(Pistache::Address(address))}) {
  using Pistache::Tcp::Options;
  parts_->endpoint.init(Http::Endpoint::options()
                            .threads(1)
                            .threadsName("admin")
                            .flags(Options::ReuseAddr | Options::CloseOnExec)
                            .keepaliveTimeout(kTimeToAsk));
  parts_->endpoint.setHandler(std::make_shared<Screen>(router_for(access, routes)));
  parts_->endpoint.serveThreaded();
} catch (const std::exception& error) {
  throw std::runtime_error(fmt::format("--admin-listen: cannot listen on {}: {}", address, error.what()));
}

Server::~Server() = default;

int Server::port() const {
  return parts_->endpoint.getPort();
}

}  // namespace order_proxy::admin
