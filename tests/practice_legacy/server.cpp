#include "practice_legacy/server.hpp"

#include <utility>

#include <fmt/core.h>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <future>
#include <list>
#include <map>
#include <thread>

namespace order_proxy::practice {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::awaitable;
using asio::use_awaitable;
using asio::ip::tcp;

using Delay = std::shared_ptr<asio::steady_timer>;  // null for none

// Every operation throws once the caller has gone.
class Connection {
 public:
  Connection(tcp::socket socket, asio::ssl::context* tls) : socket_(std::move(socket)) {
    if (tls != nullptr) tls_.emplace(socket_, *tls);
  }

  awaitable<void> handshake() {
    socket_.set_option(tcp::no_delay(true));
    if (tls_) co_await tls_->async_handshake(asio::ssl::stream_base::server, use_awaitable);
  }

  awaitable<Call> receive() {
    http::request_parser<http::string_body> parser;
    parser.header_limit(1 << 20);
    parser.body_limit(1 << 30);
    while (!parser.is_done()) {
      boost::system::error_code error = http::error::need_more;
      if (buffer_.size() > 0) buffer_.consume(parser.put(buffer_.data(), error));
      if (error == http::error::need_more) {
        co_await fill();
      } else if (error) {
        throw boost::system::system_error(error);
      }
    }
    auto& request = parser.get();
    keep_alive_ = request.keep_alive();
    Call call{.method = std::string(request.method_string()),
              .target = std::string(request.target()),
              .body = std::move(request.body()),
              .at = std::chrono::steady_clock::now()};
    for (const auto& field : request) call.headers.emplace_back(field.name_string(), field.value());
    co_return call;
  }

  awaitable<void> send(std::string bytes) {
    if (tls_) {
      co_await asio::async_write(*tls_, asio::buffer(bytes), use_awaitable);
    } else {
      co_await asio::async_write(socket_, asio::buffer(bytes), use_awaitable);
    }
  }

  awaitable<void> fill() {
    const auto room = buffer_.prepare(8192);
    if (tls_) {
      buffer_.commit(co_await tls_->async_read_some(room, use_awaitable));
    } else {
      buffer_.commit(co_await socket_.async_read_some(room, use_awaitable));
    }
  }

  bool keep_alive() const { return keep_alive_; }
  void close() { socket_.close(); }

 private:
  tcp::socket socket_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  boost::beast::flat_buffer buffer_;
  bool keep_alive_ = true;
};

Answer failure(int status) {
  return {status, fmt::format(R"({{"error":"a practice {}"}})", status)};
}

// The bytes that reach the caller.
std::string on_the_wire(Answer answer, const Fault& fault) {
  if (fault.lose == Loss::answer) return {};
  if (fault.body) answer.body = *fault.body;
  answer.headers.insert(answer.headers.end(), fault.headers.begin(), fault.headers.end());
  if (answer.status == 204) {
    answer.body.clear();
  } else {
    if (!find_header(answer.headers, "Content-Type")) {
      answer.headers.emplace_back("Content-Type", "application/json");
    }
    answer.headers.emplace_back("Content-Length", std::to_string(answer.body.size()));
  }
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n", answer.status,
                                 std::string_view(http::obsolete_reason(http::int_to_status(answer.status))));
  if (fault.lose == Loss::headers) return head + "Content-Ty";
  for (const auto& [name, value] : answer.headers) head += fmt::format("{}: {}\r\n", name, value);
  if (fault.lose == Loss::body) answer.body.resize(answer.body.size() / 2);
  return head + "\r\n" + answer.body;
}

std::optional<asio::ssl::context> tls_context(const std::optional<Tls>& tls) {
  if (!tls) return std::nullopt;
  asio::ssl::context context(asio::ssl::context::tls_server);
  context.use_certificate_chain_file(tls->certificate);
  context.use_private_key_file(tls->key, asio::ssl::context::pem);
  if (!tls->client_ca.empty()) {
    context.load_verify_file(tls->client_ca);
    context.set_verify_mode(asio::ssl::verify_peer | asio::ssl::verify_fail_if_no_peer_cert);
    // OpenSSL resumes no session with a client certificate unless the context has a name.
    constexpr std::array<unsigned char, 1> kName{1};
    SSL_CTX_set_session_id_context(context.native_handle(), kName.data(), kName.size());
  }
  return context;
}

}  // namespace

class Server::Loop {
 public:
  Loop(const Options& options, Handlers handlers)
      : handlers_(std::move(handlers)), tls_(tls_context(options.tls)) {
    const tcp::endpoint wanted(asio::ip::make_address(options.host), options.port);
    reservation_.open(wanted.protocol());
    reservation_.set_option(tcp::socket::reuse_address(true));
    reservation_.bind(wanted);
    endpoint_ = reservation_.local_endpoint();
    come_up();
    thread_ = std::thread([this] {
      const auto busy = asio::make_work_guard(io_);
      io_.run();
    });
  }

  ~Loop() {
    io_.stop();
    thread_.join();
  }

  std::uint16_t port() const { return endpoint_.port(); }

  void on_thread(const std::function<void()>& action) {
    std::packaged_task<void()> task(action);
    auto done = task.get_future();
    asio::post(io_, [task = std::move(task)]() mutable { task(); });
    done.get();
  }

  void release(const std::optional<std::string>& reference) {
    std::erase_if(held_, [&](const auto& held) {
      if (reference && held.first != *reference) return false;
      held.second->expires_at({});
      return true;
    });
  }

  void go_down() {
    acceptor_.close();
    for (const auto& [number, connection] : connections_) {
      if (const auto open = connection.lock()) open->close();
    }
  }

  void come_up() {
    acceptor_ = tcp::acceptor(io_, endpoint_);
    asio::co_spawn(io_, accept(), asio::detached);
  }

 private:
  awaitable<void> accept() {
    while (true) {
      boost::system::error_code error;
      tcp::socket socket = co_await acceptor_.async_accept(asio::redirect_error(use_awaitable, error));
      if (error == asio::error::operation_aborted || !acceptor_.is_open()) co_return;
      if (error) {
        co_await end_of(begin_delay(std::chrono::milliseconds(50), ""));  // out of descriptors
        continue;
      }
      const int number = ++connections_seen_;
      auto connection = std::make_shared<Connection>(std::move(socket), tls_ ? &*tls_ : nullptr);
      connections_[number] = connection;
      asio::co_spawn(io_, converse(std::move(connection), number),
                     [this, number](const std::exception_ptr&) { connections_.erase(number); });
    }
  }

  awaitable<void> converse(std::shared_ptr<Connection> connection, int number) {
    co_await connection->handshake();
    while (connection->keep_alive()) {
      Call call = co_await connection->receive();
      call.connection = number;
      const Fault fault = handlers_.arrived(call);
      // Not left to the work, which may start after the caller has its answer and a test has released it.
      const Delay before = begin_delay(fault.before, call.reference);
      Answer answer;
      if (fault.gateway != 0 || fault.lose == Loss::connection) {
        asio::co_spawn(io_, work_alone(call, fault, before), asio::detached);
        if (fault.lose == Loss::connection) co_return;
        answer = failure(fault.gateway);
      } else {
        answer = co_await work(call, fault, before);
      }
      while (fault.lose == Loss::silence) co_await connection->fill();
      co_await connection->send(on_the_wire(std::move(answer), fault));
      if (fault.lose != Loss::none) co_return;
    }
  }

  awaitable<Answer> work(Call call, Fault fault, Delay before) {
    co_await end_of(std::move(before));
    Answer answer = fault.refuse != 0 ? failure(fault.refuse) : handlers_.perform(call);
    co_await end_of(begin_delay(fault.after, call.reference));
    if (fault.status != 0) answer = failure(fault.status);
    co_return answer;
  }

  awaitable<void> work_alone(Call call, Fault fault, Delay before) {
    co_await work(std::move(call), std::move(fault), std::move(before));
  }

  Delay begin_delay(std::chrono::milliseconds length, const std::string& reference) {
    if (length.count() == 0) return nullptr;
    if (length != kHeld) return std::make_shared<asio::steady_timer>(io_, length);
    const auto never = asio::steady_timer::time_point::max();
    return held_.emplace_back(reference, std::make_shared<asio::steady_timer>(io_, never)).second;
  }

  static awaitable<void> end_of(Delay delay) {
    boost::system::error_code released;
    if (delay) co_await delay->async_wait(asio::redirect_error(use_awaitable, released));
  }

  Handlers handlers_;
  std::optional<asio::ssl::context> tls_;
  asio::io_context io_{1};
  std::list<std::pair<std::string, Delay>> held_;  // by reference
  tcp::socket reservation_{io_};  // bound but never listening: it keeps the port through an outage
  tcp::acceptor acceptor_{io_};
  tcp::endpoint endpoint_;
  std::map<int, std::weak_ptr<Connection>> connections_;
  int connections_seen_ = 0;
  std::thread thread_;
};

Server::Server(const Options& options, Handlers handlers)
    : loop_(std::make_unique<Loop>(options, std::move(handlers))) {}

Server::~Server() = default;

std::uint16_t Server::port() const {
  return loop_->port();
}

void Server::release(const std::optional<std::string>& reference) {
  loop_->on_thread([&] { loop_->release(reference); });
}

void Server::go_down() {
  loop_->on_thread([&] { loop_->go_down(); });
}

void Server::come_up() {
  loop_->on_thread([&] { loop_->come_up(); });
}

}  // namespace order_proxy::practice
