#include "util/crypto/signing_secret.hpp"

#include <sodium.h>

#include <sstream>

namespace order_proxy {
namespace {

constexpr std::size_t kShortestKey = 24;
constexpr std::size_t kLongestKey = 64;

std::optional<Secret> parse_signing_secret(std::string_view text) {
  if (!text.starts_with(kSigningSecretPrefix)) return std::nullopt;
  text = trimmed(text.substr(kSigningSecretPrefix.size()), "=");
  std::array<unsigned char, kLongestKey> key{};
  std::size_t size = 0;
  const bool is_valid = sodium_base642bin(key.data(), key.size(), text.data(), text.size(), nullptr, &size,
                                          nullptr, sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0;
  if (!is_valid || size < kShortestKey) return std::nullopt;
  return Secret({key.begin(), key.begin() + size});
}

}  // namespace

std::optional<std::vector<Secret>> parse_signing_secrets(std::string_view text) {
  std::vector<Secret> keys;
  std::istringstream words{std::string(text)};
  for (std::string word; words >> word;) {
    auto key = parse_signing_secret(word);
    if (!key) return std::nullopt;
    keys.push_back(std::move(*key));
  }
  return keys.empty() ? std::nullopt : std::optional(keys);
}

}  // namespace order_proxy
