// A consumer's bytes, from the socket to a `Request`. The first byte says how they are cut into pieces.

#include "api/consumer/reading.hpp"
#include "core/protocol/reference.hpp"
#include "fuzz.hpp"
#include "net/server/wire.hpp"
#include "util/http/headers.hpp"

namespace order_proxy::fuzz {
namespace {

constexpr std::size_t kMaxBody = 512;

Digest first_bytes(std::string_view text) {
  Digest digest{};
  std::ranges::copy(text.substr(0, digest.size()), digest.begin());
  return digest;
}

bool is_read_whole(RequestReader& reader, std::string_view bytes, std::size_t piece) {
  std::string buffer;
  for (std::size_t at = 0; at < bytes.size() && !reader.is_done(); at += piece) {
    buffer += bytes.substr(at, piece);
    if (reader.read(buffer)) return false;
    reader.take_expectation();
  }
  return reader.is_done();
}

void check_what_goes_on(const Headers& headers) {
  for (const Header& header : headers) {
    expect(is_header_name(header.name), "a header that goes on has a name");
    expect(header.value.find_first_of(std::string_view("\r\n\0", 3)) == std::string::npos,
           "no value can start a header of its own");
    for (const char* name : {"Idempotency-Key", "Expect", "Content-Length", "Transfer-Encoding", "Host"}) {
      expect(!header.is(name), "what is meant for the proxy does not go on");
    }
  }
}

void understand(const RequestReader& reader, const std::string& consumer_header) {
  const Recognition recognition{.config = std::make_shared<const Config>(Config{
                                    .resources = {{.shape = {.reference = {*JsonPointer::parse("/r")}}}},
                                    .consumer_header = consumer_header}),
                                .secret_digest = first_bytes};
  Request request{.body = std::make_shared<const std::string>(reader.body)};
  if (!read_path(std::string_view(reader.target).substr(1), recognition, request)) {
    expect(!protocol::flaw_of_reference(request.reference.text), "a reference that is let in has no flaw");
  }
  if (read_headers(reader.headers, "", recognition, request)) return;
  expect(!request.consumer.text.empty(), "a request has a consumer");
  expect(request.wait >= Duration::zero() && request.wait <= std::chrono::days{1}, "a wait is bounded");
  check_what_goes_on(request.envelope->headers);
  check_what_goes_on(request.envelope->client_keys);
  read_body(recognition, request);
}

}  // namespace

void run(std::string_view input) {
  if (input.empty()) return;
  const std::size_t piece = 1 + static_cast<unsigned char>(input.front()) % 64;
  input.remove_prefix(1);

  RequestReader at_once(kMaxBody);
  RequestReader in_pieces(kMaxBody);
  const bool is_whole = is_read_whole(at_once, input, input.size());
  if (!is_read_whole(in_pieces, input, piece) || !is_whole) return;

  expect(at_once.target == in_pieces.target && at_once.headers == in_pieces.headers &&
             at_once.body == in_pieces.body,
         "packet boundaries do not change a request");
  expect(at_once.body.size() <= kMaxBody, "a body is within its limit");
  understand(at_once, "");
  understand(at_once, "X-Consumer");
}

}  // namespace order_proxy::fuzz
