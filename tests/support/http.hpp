// A blocking HTTP client for loopback that sends exactly the bytes it is given.
#pragma once

#include <chrono>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

#include "practice_legacy/call.hpp"
#include "support/eventually.hpp"
#include "support/json.hpp"

namespace order_proxy::test {

using practice::Headers;

struct Request {
  std::string method = "GET";
  std::string target = "/";
  Headers headers;
  std::string body;

  // Adds Host, and Content-Length for a body, unless the headers have their own.
  std::string bytes() const;
};

struct Reply {
  int status = 0;  // 0: no whole answer came
  Headers headers;
  std::string body;

  std::optional<std::string> header(std::string_view name) const;
  Json json() const { return Json::parse(body); }
  // The status, and a problem's code with it: "201", "503 not-sent".
  std::string outcome() const;

  friend std::ostream& operator<<(std::ostream& out, const Reply& reply);
};

// To have several requests under way, send each on a connection of its own and receive later.
class Connection {
 public:
  explicit Connection(std::uint16_t port);
  ~Connection() { hang_up(); }
  Connection(Connection&& other) noexcept;

  // False if the connection was refused or the other side has closed it.
  bool send(std::string_view bytes) const;
  bool send(const Request& request) const { return send(request.bytes()); }
  // The next answer, which may be a 100.
  Reply receive(std::chrono::milliseconds limit = kPatience);
  // Waits until an answer has begun, and reads none of it.
  [[nodiscard]] bool has_input() const;
  // Whether the other side closes within the limit.
  bool closes(std::chrono::milliseconds limit = kPatience);
  void hang_up();

 private:
  bool read_until(std::chrono::steady_clock::time_point end);

  int socket_;
  std::string unread_;
  bool closed_ = false;
};

// One request on a new connection.
Reply call(std::uint16_t port, const Request& request, std::chrono::milliseconds limit = kPatience);

std::string percent_encoded(std::string_view text);

// A loopback port that nobody else is given while this lives. It is bound and does not listen, so a
// server that asks for SO_REUSEADDR can take it, again and again, and otherwise it refuses connections.
class ReservedPort {
 public:
  ReservedPort();
  ~ReservedPort();
  ReservedPort(const ReservedPort&) = delete;
  ReservedPort& operator=(const ReservedPort&) = delete;

  std::uint16_t number() const { return number_; }
  std::string address() const { return "127.0.0.1:" + std::to_string(number_); }

 private:
  int socket_;
  std::uint16_t number_;
};

}  // namespace order_proxy::test
