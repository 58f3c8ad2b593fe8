#include "util/crypto/consumer_id.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "util/text/unicode.hpp"

namespace order_proxy {
namespace {

constexpr std::size_t kConsumerIdBytes = 10;

}  // namespace

Digest digest_of_keys(Headers client_keys, const Digester& secret_digest) {
  for (Header& header : client_keys) header.name = ascii_lowered(std::move(header.name));
  std::ranges::stable_sort(client_keys, {}, &Header::name);
  std::string lines = "consumer\n";
  for (const auto& [name, value] : client_keys) {
    if (!value.empty()) lines.append(name).append(":").append(value).append("\n");
  }
  return secret_digest(lines);
}

ConsumerId consumer_of(Headers client_keys, const Digester& secret_digest) {
  const Digest digest = digest_of_keys(std::move(client_keys), secret_digest);
  return {fmt::format("{:02x}", fmt::join(std::span(digest).first(kConsumerIdBytes), ""))};
}

bool is_consumer_digest(const ConsumerId& consumer) {
  return consumer.text.size() == 2 * kConsumerIdBytes &&
         consumer.text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

bool is_consumer_name(std::string_view name) {
  return !name.empty() && name.size() <= 255 && is_utf8(name) && name.find('\0') == std::string_view::npos;
}

}  // namespace order_proxy
