#include "db/ledger/sealing.hpp"

#include <sodium.h>

#include <stdexcept>

namespace order_proxy::db {
namespace {

constexpr std::size_t kKeyBytes = crypto_aead_xchacha20poly1305_ietf_KEYBYTES;
constexpr std::size_t kNonceBytes = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES;
constexpr std::size_t kTagBytes = crypto_aead_xchacha20poly1305_ietf_ABYTES;
constexpr std::string_view kPlaceOfKeys = "keys";

[[maybe_unused]] const bool kSodiumIsReady =
    sodium_init() >= 0 ? true : throw std::runtime_error("libsodium failed");

const unsigned char* raw(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* writable(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

std::string seal_with(const Secret& key, std::string_view plain, std::string_view place) {
  std::string sealed(kNonceBytes + plain.size() + kTagBytes, '\0');
  randombytes_buf(sealed.data(), kNonceBytes);
  crypto_aead_xchacha20poly1305_ietf_encrypt(writable(sealed) + kNonceBytes, nullptr, raw(plain),
                                             plain.size(), raw(place), place.size(), nullptr, raw(sealed),
                                             raw(key.reveal()));
  return sealed;
}

std::optional<std::string> open_with(const Secret& key, std::string_view sealed, std::string_view place) {
  if (sealed.size() < kNonceBytes + kTagBytes) return std::nullopt;
  std::string plain(sealed.size() - kNonceBytes - kTagBytes, '\0');
  const int failed = crypto_aead_xchacha20poly1305_ietf_decrypt(
      writable(plain), nullptr, nullptr, raw(sealed) + kNonceBytes, sealed.size() - kNonceBytes, raw(place),
      place.size(), raw(sealed), raw(key.reveal()));
  return failed != 0 ? std::nullopt : std::optional(std::move(plain));
}

}  // namespace

std::optional<Secret> parse_key(std::string_view hex) {
  hex = trimmed(hex, " \t\r\n");
  std::string key(kKeyBytes, '\0');
  if (hex.size() != 2 * kKeyBytes ||
      sodium_hex2bin(writable(key), key.size(), hex.data(), hex.size(), nullptr, nullptr, nullptr) != 0) {
    return std::nullopt;
  }
  return Secret{std::move(key)};
}

Secret random_key() {
  std::string key(kKeyBytes, '\0');
  randombytes_buf(key.data(), key.size());
  return Secret{std::move(key)};
}

Keys Keys::generate() {
  return {random_key(), random_key()};
}

std::optional<Keys> Keys::unwrap(std::string_view wrapped, const Secret& operator_key) {
  const auto both = open_with(operator_key, wrapped, kPlaceOfKeys);
  if (!both) return std::nullopt;
  return Keys{Secret{both->substr(0, kKeyBytes)}, Secret{both->substr(kKeyBytes)}};
}

std::string Keys::wrap(const Secret& operator_key) const {
  return seal_with(operator_key, sealing_.reveal() + digesting_.reveal(), kPlaceOfKeys);
}

std::string Keys::seal(std::string_view plain, std::string_view place) const {
  return seal_with(sealing_, plain, place);
}

std::optional<std::string> Keys::open(std::string_view sealed, std::string_view place) const {
  return open_with(sealing_, sealed, place);
}

Digest Keys::digest(std::string_view bytes) const {
  const std::string& key = digesting_.reveal();
  Digest digest;
  crypto_generichash(digest.data(), digest.size(), raw(bytes), bytes.size(), raw(key), key.size());
  return digest;
}

std::string ledger_id(const Keys& keys) {
  return to_hex(bytes_of(keys.digest("ledger id")).substr(0, 8));
}

}  // namespace order_proxy::db
