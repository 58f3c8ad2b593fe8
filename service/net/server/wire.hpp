#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "order_proxy/message.hpp"

// Requests from bytes and responses to bytes. Beast does the parsing, and stays behind this header.

namespace order_proxy {

inline constexpr std::size_t kMaxHeaderBytes = 32U << 10U;
inline constexpr std::size_t kMaxHeaders = 256;

/// What a response must know of its request.
struct Framing {
  bool keep_alive = false;
  bool is_http_1_0 = false;
  bool is_head = false;

  [[nodiscard]] bool carries_body(const Response& response) const {
    return !is_head && response.status != 204;
  }
};

/// Reads one request, from any number of pieces.
class RequestReader {
 public:
  struct Flaw {
    int status = 400;
    std::string detail;
  };

  explicit RequestReader(std::size_t max_body);
  ~RequestReader();

  /// Takes from `bytes` what it can use now. What it leaves must come again, with more after it.
  std::optional<Flaw> read(std::string& bytes);
  [[nodiscard]] bool is_done() const;
  /// About the memory that what it has read takes.
  [[nodiscard]] std::size_t size() const;
  /// True once, if the client waits for `100 Continue`.
  bool take_expectation();
  [[nodiscard]] Framing framing() const;

  std::string method;
  std::string target;
  Headers headers;
  std::string body;

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

std::string serialize(const Response& response, Framing framing);
/// All that comes before the body.
std::string serialize_head(const Response& response, std::size_t body_size, Framing framing);

}  // namespace order_proxy
