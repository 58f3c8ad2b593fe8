#pragma once

#include <utility>  // Asio 1.74 needs it first.

#include <atomic>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "net/server/http_server.hpp"
#include "net/server/outgoing_bodies.hpp"
#include "net/server/wire.hpp"

namespace order_proxy {

class Connection;

/// What the connections of one server share.
struct Port {
  EventLoop& loop;
  HttpHandler& handler;
  HttpServer::Settings settings;
  bool draining = false;
  std::map<Connection*, std::shared_ptr<Connection>> connections;
  /// Those within the limit that have sent nothing of a next request, the oldest first.
  std::list<Connection*> silent;
  /// Bytes of requests. The last holder of a body may be another thread, or outlive the server.
  std::shared_ptr<std::atomic<std::size_t>> buffered = std::make_shared<std::atomic<std::size_t>>(0);
  OutgoingBodies outgoing;
};

/// One client. A response is bound to this object, never to a descriptor, so a late one cannot reach another.
class Connection final : public Responder, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Port& port, boost::asio::ip::tcp::socket socket);

  /// A connection over the limit gets a moment to ask for a health check, and else hears that it is.
  void start(bool is_over_limit);
  void close();
  /// Closes a silent connection to make room for a new one, unless its request has come meanwhile.
  bool give_way();
  using Responder::respond;
  void respond(const Response& response, Body body) override;
  [[nodiscard]] bool is_writing() const { return phase_ == Phase::writing; }

 private:
  enum class Phase { idle, reading, handling, writing, lingering, closed };

  void set_silent(bool is_silent);
  void await_request();
  void refuse_for_limit();
  void receive();
  void on_received(std::size_t count, bool has_ended);
  void read_request();
  bool make_room();
  void release_upload();
  void hand_over();
  void refuse(int status, std::string detail);
  void make_room_for_response();
  void transmit(std::string bytes);
  void transmit_large_body();
  void release_large_body();
  void on_transmitted();
  void close_after(Duration time);
  template <class Use>
  void with_stream(Use use);

  Port& port_;
  boost::asio::ip::tcp::socket socket_;
  std::shared_ptr<ssl_ctx_st> tls_context_;
  std::unique_ptr<boost::asio::ssl::stream<boost::asio::ip::tcp::socket&>> tls_;
  std::optional<Timer> timer_;  ///< Until it is closed, since it may outlive the loop's clock.
  Phase phase_ = Phase::idle;
  bool is_over_limit_ = false;
  std::optional<std::list<Connection*>::iterator> place_among_silent_;

  std::vector<char> chunk_;
  std::string unread_;
  bool receiving_ = false;
  bool input_has_ended_ = false;
  std::optional<RequestReader> reader_;
  std::size_t upload_ = 0;  ///< What the request being read has added to `Port::buffered`.
  Instant arrived_;
  Framing framing_;

  std::string outgoing_;
  std::string queued_;                           ///< A response that came while `100 Continue` was going out.
  OutgoingBodies::Entry* large_body_ = nullptr;  ///< It follows the rest of the response.
};

}  // namespace order_proxy
