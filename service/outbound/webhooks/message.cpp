#include "outbound/webhooks/message.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sodium.h>

#include <array>

#include "db/ledger/outbox.hpp"
#include "util/http/headers.hpp"
#include "util/json/writer.hpp"
#include "util/text/units.hpp"

namespace order_proxy {
namespace {

const unsigned char* bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string signature(std::string_view content, const Secret& key) {
  crypto_auth_hmacsha256_state state;
  std::array<unsigned char, crypto_auth_hmacsha256_BYTES> mac{};
  crypto_auth_hmacsha256_init(&state, bytes(key.reveal()), key.reveal().size());
  crypto_auth_hmacsha256_update(&state, bytes(content), content.size());
  crypto_auth_hmacsha256_final(&state, mac.data());
  std::array<char, std::size_t{2} * crypto_auth_hmacsha256_BYTES> text{};
  return fmt::format("v1,{}", sodium_bin2base64(text.data(), text.size(), mac.data(), mac.size(),
                                                sodium_base64_VARIANT_ORIGINAL));
}

}  // namespace

std::string webhook_body(const Webhook& webhook) {
  const std::string data = json_object({{"reference", webhook.reference.text},
                                        {"state", name_of(webhook.state)},
                                        {"attempts", webhook.attempt},
                                        {"legacy_id", null_if_empty(webhook.legacy_id)},
                                        {"batch", null_if_empty(webhook.batch)},
                                        {"resource", webhook.resource.text}});
  return json_object(
      {{"type", webhook.type()}, {"timestamp", format_time(webhook.at)}, {"data", RawJson{data}}});
}

Headers signed_headers(const std::string& id, WallTime now, std::string_view body,
                       std::span<const Secret> keys) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count();
  const std::string content = fmt::format("{}.{}.{}", id, seconds, body);
  std::vector<std::string> signatures;
  for (const Secret& key : keys) signatures.push_back(signature(content, key));
  return {{"Content-Type", "application/json"},
          kUserAgent,
          {"webhook-id", id},
          {"webhook-timestamp", std::to_string(seconds)},
          {"webhook-signature", fmt::to_string(fmt::join(signatures, " "))}};
}

}  // namespace order_proxy
