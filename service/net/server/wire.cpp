#include "net/server/wire.hpp"

#include <utility>  // Asio 1.74 needs it first.

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

namespace order_proxy {

namespace http = boost::beast::http;
using boost::beast::error_code;
using boost::beast::string_view;  // std::string_view only before Boost 1.81

namespace {

/// A client that takes the proxy for a forward proxy sends a whole URL, which a server must accept (RFC
/// 9112).
std::string origin_form(std::string_view target) {
  const std::size_t scheme = target.find("://");
  if (target.starts_with('/') || scheme == std::string_view::npos) return std::string(target);
  const std::string_view rest =
      target.substr(std::min(target.find_first_of("/?", scheme + 3), target.size()));
  return (rest.starts_with('/') ? "" : "/") + std::string(rest);
}

/// Formatted once a second, since every response needs it.
const std::string& date_line() {
  thread_local std::time_t second = 0;
  thread_local std::string line;
  const std::time_t now = std::time(nullptr);
  if (std::exchange(second, now) != now)
    line = fmt::format("Date: {:%a, %d %b %Y %T} GMT\r\n", fmt::gmtime(now));
  return line;
}

}  // namespace

class RequestReader::Parser final : public http::basic_parser<true> {
 public:
  Parser(RequestReader& reader, std::size_t most) : max_body(most), reader_(reader) {
    header_limit(kMaxHeaderBytes);
    body_limit(max_body);
    eager(true);
  }

  std::size_t max_body;
  Framing framing;
  bool expects_continue = false;
  std::size_t header_bytes = 0;

 private:
  void on_request_impl(http::verb verb, string_view method, string_view target, int version,
                       error_code& /*error*/) override {
    reader_.method = method;
    reader_.target = origin_form(target);
    reader_.headers.reserve(8);
    framing = {.is_http_1_0 = version == 10, .is_head = verb == http::verb::head};
  }

  void on_field_impl(http::field field, string_view name, string_view value, error_code& error) override {
    header_bytes += name.size() + value.size() + 4;
    if (header_bytes > kMaxHeaderBytes || reader_.headers.size() == kMaxHeaders)
      error = http::error::header_limit;
    if (head_is_whole_) return;  // A trailer must not pass for a header.
    if (field == http::field::transfer_encoding && !boost::beast::iequals(value, "chunked")) {
      error = http::error::bad_transfer_encoding;
    }
    if (field == http::field::expect) expects_continue = !framing.is_http_1_0;
    reader_.headers.push_back({std::string(name), std::string(value)});
  }

  void on_header_impl(error_code& error) override {
    head_is_whole_ = true;
    if (content_length().value_or(0) > max_body) error = http::error::body_limit;
  }

  // The body grows as it comes: a length that is only announced takes no memory. A string's own growth would
  // overshoot that length.
  std::size_t on_body_impl(string_view bytes, error_code& /*error*/) override {
    std::string& body = reader_.body;
    if (const std::size_t size = body.size() + bytes.size(); size > body.capacity()) {
      std::string larger;
      larger.reserve(std::min<std::size_t>(2 * size, content_length().value_or(max_body)));
      body = std::move(larger.append(body));
    }
    body += bytes;
    return bytes.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t /*left*/, string_view bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }

  void on_response_impl(int /*status*/, string_view /*reason*/, int /*version*/,
                        error_code& /*error*/) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, error_code& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, string_view /*extensions*/,
                            error_code& /*error*/) override {}
  void on_finish_impl(error_code& /*error*/) override {}

  RequestReader& reader_;
  bool head_is_whole_ = false;
};

RequestReader::RequestReader(std::size_t max_body) : parser_(std::make_unique<Parser>(*this, max_body)) {}
RequestReader::~RequestReader() = default;

std::optional<RequestReader::Flaw> RequestReader::read(std::string& bytes) {
  error_code error;
  std::size_t used = 0;
  while (!error && used < bytes.size() && !is_done()) {
    // Beast 1.74 asserts that it has five bytes of a last chunk. At least that many are still to come.
    if (parser_->is_header_done() && parser_->chunked() && bytes.size() - used < 5) break;
    used += parser_->put(boost::asio::buffer(bytes) + used, error);
  }
  bytes.erase(0, used);

  if (error == http::error::body_limit) {
    return Flaw{413, fmt::format("the body is larger than --max-body, {} bytes", parser_->max_body)};
  }
  if (error == http::error::header_limit ||
      (error == http::error::need_more && bytes.size() > kMaxHeaderBytes)) {
    return Flaw{431, fmt::format("the headers are larger than {} bytes, or more than {}", kMaxHeaderBytes,
                                 kMaxHeaders)};
  }
  if (error && error != http::error::need_more)
    return Flaw{400, "the request is not HTTP/1.1: " + error.message()};
  return std::nullopt;
}

bool RequestReader::is_done() const {
  return parser_->is_done();
}

std::size_t RequestReader::size() const {
  return target.size() + parser_->header_bytes + headers.capacity() * sizeof(Header) + body.capacity();
}

bool RequestReader::take_expectation() {
  return parser_->is_header_done() && std::exchange(parser_->expects_continue, false);
}

Framing RequestReader::framing() const {
  Framing framing = parser_->framing;
  framing.keep_alive = is_done() && parser_->keep_alive();
  return framing;
}

std::string serialize(const Response& response, Framing framing) {
  std::string bytes = serialize_head(response, response.body.size(), framing);
  if (framing.carries_body(response)) bytes += response.body;
  return bytes;
}

std::string serialize_head(const Response& response, std::size_t body_size, Framing framing) {
  std::string bytes;
  bytes.reserve(512);
  const auto out = std::back_inserter(bytes);
  fmt::format_to(out, "HTTP/1.1 {} {}\r\n", response.status,
                 std::string_view(http::obsolete_reason(http::int_to_status(response.status))));
  bytes += date_line();
  for (const auto& [name, value] : response.headers)
    bytes.append(name).append(": ").append(value).append("\r\n");
  if (response.status != 204) fmt::format_to(out, "Content-Length: {}\r\n", body_size);
  if (!framing.keep_alive) bytes += "Connection: close\r\n";
  if (framing.keep_alive && framing.is_http_1_0) bytes += "Connection: keep-alive\r\n";
  bytes += "\r\n";
  return bytes;
}

}  // namespace order_proxy
