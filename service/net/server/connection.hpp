#pragma once

#include <utility>  // Asio 1.74 needs it first.

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <list>
#include <optional>
#include <vector>

#include "net/server/port.hpp"
#include "net/server/wire.hpp"

namespace order_proxy {

/// One client. A response is bound to this object, never to a descriptor, so a late one cannot reach another.
class Connection final : public Responder, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Port& port, boost::asio::ip::tcp::socket socket);

  /// A connection over the limit gets a moment to ask for a health check, and else hears that it is.
  void start(bool is_over_limit);
  void close();
  /// Closes a silent connection to make room for a new one, unless its request has come meanwhile.
  bool give_way();
  void refuse_for_memory();
  using Responder::respond;
  void respond(const Response& response, Body body) override;
  void on_hang_up(std::function<void()> notice) override;
  [[nodiscard]] bool is_writing() const { return phase_ == Phase::writing; }

 private:
  enum class Phase { idle, reading, handling, writing, lingering, closed };

  void set_silent(bool is_silent);
  void await_request();
  void refuse_for_limit();
  void receive();
  void on_received(std::size_t count, bool has_ended);
  void read_request();
  void keep_for_later();
  void end_input();
  void count_overhead();
  bool make_room();
  MemoryAccount::Claim end_upload();
  void hand_over();
  void refuse(int status, std::string detail);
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
  bool is_streaming_ = false;  ///< The last read filled its chunk, so more is likely to be there.
  bool input_has_ended_ = false;
  bool drops_input_ = false;  ///< No further request will be read, but the end of the input still counts.
  std::function<void()> notice_hang_up_;
  std::optional<RequestReader> reader_;
  MemoryAccount::Claim upload_;  ///< Of the request being read.
  Body handled_;                 ///< Keeps the claim of the request being handled.
  std::size_t overhead_ = 0;     ///< As last told to the port.
  Instant arrived_;
  Framing framing_;

  std::string outgoing_;
  std::string queued_;                           ///< A response that came while `100 Continue` was going out.
  OutgoingBodies::Entry* large_body_ = nullptr;  ///< It follows the rest of the response.
};

}  // namespace order_proxy
