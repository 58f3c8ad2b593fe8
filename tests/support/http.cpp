#include "support/http.hpp"

#include <utility>

#include <curl/curl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <ostream>

namespace order_proxy::test {
namespace {

namespace http = boost::beast::http;
using std::chrono::steady_clock;

sockaddr_in loopback(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int new_socket(int level, int option) {
  const int created = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (created < 0) throw std::system_error(errno, std::generic_category(), "socket");
  const int on = 1;
  setsockopt(created, level, option, &on, sizeof on);
  return created;
}

}  // namespace

std::string Request::bytes() const {
  const auto has = [this](std::string_view name) { return practice::find_header(headers, name).has_value(); };
  std::string text = fmt::format("{} {} HTTP/1.1\r\n", method, target);
  if (!has("Host")) text += "Host: 127.0.0.1\r\n";
  for (const auto& [name, value] : headers) text += fmt::format("{}: {}\r\n", name, value);
  if ((method == "POST" || !body.empty()) && !has("Content-Length") && !has("Transfer-Encoding")) {
    text += fmt::format("Content-Length: {}\r\n", body.size());
  }
  return text + "\r\n" + body;
}

std::optional<std::string> Reply::header(std::string_view name) const {
  return practice::find_header(headers, name);
}

std::string Reply::outcome() const {
  const bool problem = header("Content-Type").value_or("").starts_with("application/problem+json");
  return problem ? fmt::format("{} {}", status, json()["code"].text()) : std::to_string(status);
}

std::ostream& operator<<(std::ostream& out, const Reply& reply) {
  if (reply.status == 0) return out << "no answer";
  out << reply.status << "\n";
  for (const auto& [name, value] : reply.headers) out << name << ": " << value << "\n";
  return out << "\n" << reply.body.substr(0, 2000);
}

Connection::Connection(std::uint16_t port) : socket_(new_socket(IPPROTO_TCP, TCP_NODELAY)) {
  const timeval limit{.tv_sec = kPatience.count()};
  setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  const sockaddr_in address = loopback(port);
  closed_ = connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0;
}

Connection::Connection(Connection&& other) noexcept
    : socket_(std::exchange(other.socket_, -1)), unread_(std::move(other.unread_)), closed_(other.closed_) {}

bool Connection::send(std::string_view bytes) const {
  while (!closed_ && !bytes.empty()) {
    const ssize_t sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) return false;
    bytes.remove_prefix(sent);
  }
  return !closed_;
}

bool Connection::read_until(steady_clock::time_point end) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(end - steady_clock::now());
  pollfd wanted{.fd = socket_, .events = POLLIN};
  if (closed_ || poll(&wanted, 1, std::max(0, static_cast<int>(left.count()))) != 1) return false;
  std::array<char, 65536> chunk;
  const ssize_t size = recv(socket_, chunk.data(), chunk.size(), 0);
  closed_ = size <= 0;
  if (!closed_) unread_.append(chunk.data(), size);
  return !closed_;
}

Reply Connection::receive(std::chrono::milliseconds limit) {
  const auto end = steady_clock::now() + limit;
  http::response_parser<http::string_body> parser;
  parser.header_limit(1 << 20);
  parser.body_limit(1 << 30);
  // Nothing is consumed until the answer is whole, so a wait that ran out can be taken up again.
  std::size_t used = 0;
  while (!parser.is_done()) {
    boost::system::error_code error = http::error::need_more;
    if (used < unread_.size()) used += parser.put(boost::asio::buffer(unread_) + used, error);
    if (error == http::error::need_more) {
      if (read_until(end)) continue;
      if (!closed_ || !parser.is_header_done()) return {};
      parser.put_eof(error);
    }
    if (error) return {};
  }
  unread_.erase(0, used);
  Reply reply{.status = static_cast<int>(parser.get().result_int()), .body = std::move(parser.get().body())};
  for (const auto& field : parser.get()) reply.headers.emplace_back(field.name_string(), field.value());
  return reply;
}

bool Connection::has_input() const {
  pollfd wanted{.fd = socket_, .events = POLLIN};
  return poll(&wanted, 1, std::chrono::milliseconds(kPatience).count()) == 1;
}

bool Connection::closes(std::chrono::milliseconds limit) {
  const auto end = steady_clock::now() + limit;
  while (read_until(end)) {
  }
  return closed_;
}

void Connection::hang_up() {
  if (socket_ >= 0) close(std::exchange(socket_, -1));
  closed_ = true;
}

Reply call(std::uint16_t port, const Request& request, std::chrono::milliseconds limit) {
  Connection connection(port);
  // A server may refuse a request before it has read all of it, so a failed send can still be answered.
  connection.send(request);
  return connection.receive(limit);
}

std::string percent_encoded(std::string_view text) {
  const std::unique_ptr<char, decltype(&curl_free)> encoded(
      curl_easy_escape(nullptr, std::string(text).c_str(), static_cast<int>(text.size())), curl_free);
  return encoded.get();
}

ReservedPort::ReservedPort() : socket_(new_socket(SOL_SOCKET, SO_REUSEADDR)) {
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(socket_, generic, size) != 0 || getsockname(socket_, generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "bind");
  }
  number_ = ntohs(address.sin_port);
}

ReservedPort::~ReservedPort() {
  close(socket_);
}

}  // namespace order_proxy::test
