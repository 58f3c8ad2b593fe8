#include "net/server/http_server.hpp"

#include <fmt/format.h>

#include "net/server/connection.hpp"

#include <boost/asio/io_context.hpp>

namespace order_proxy {
namespace {

using boost::asio::ip::tcp;
using boost::system::error_code;

/// How many connections over the limit may be hearing so at one time. Further ones wait in the backlog.
constexpr std::size_t kRefusalsAtOnce = 16;
constexpr Duration kAcceptPause{20};

}  // namespace

class HttpServer::Listener {
 public:
  Listener(EventLoop& loop, MemoryAccount& memory, const std::string& host, int number, Settings settings,
           HttpHandler& handler)
      : port{loop, memory, handler, std::move(settings)}, acceptor(loop.context()), pause_(loop) {
    try {
      const tcp::endpoint address = *tcp::resolver(loop.context())
                                         .resolve(host, std::to_string(number), tcp::resolver::passive)
                                         .begin();
      acceptor = tcp::acceptor(loop.context(), address);
      acceptor.set_option(tcp::no_delay(true));  // Accepted sockets inherit it.
    } catch (const boost::system::system_error& error) {
      throw std::runtime_error(
          fmt::format("cannot listen on {}:{}: {}", host, number, error.code().message()));
    }
    accept();
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  Port port;
  tcp::acceptor acceptor;

 private:
  void accept() {
    if (port.over_limit >= kRefusalsAtOnce) return accept_later();
    acceptor.async_accept([this](error_code error, tcp::socket socket) {
      if (error == boost::asio::error::operation_aborted) return;
      // Out of descriptors, the listener stays readable: trying again at once would spin.
      if (error) return accept_later();

      const auto connection = std::make_shared<Connection>(port, std::move(socket));
      port.connections.emplace(connection.get(), connection);
      connection->start(!port.make_room_for_connection());
      accept();
    });
  }

  void accept_later() {
    pause_.after(kAcceptPause, [this] { accept(); });
  }

  Timer pause_;
};

HttpServer::HttpServer(EventLoop& loop, MemoryAccount& memory, const std::string& host, int port,
                       Settings settings, HttpHandler& handler)
    : listener_(std::make_unique<Listener>(loop, memory, host, port, std::move(settings), handler)) {}

HttpServer::~HttpServer() = default;

void HttpServer::configure(Settings settings) {
  listener_->port.settings = std::move(settings);
}

void HttpServer::drain() {
  listener_->port.draining = true;
}

bool HttpServer::is_writing() const {
  return std::ranges::any_of(listener_->port.connections,
                             [](const auto& entry) { return entry.first->is_writing(); });
}

int HttpServer::port() const {
  return listener_->acceptor.local_endpoint().port();
}

}  // namespace order_proxy
