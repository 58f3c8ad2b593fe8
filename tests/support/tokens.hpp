// Consumers with HS256 tokens, and a legacy at which those expire.
#pragma once

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <filesystem>

#include "support/operator.hpp"

namespace order_proxy::test {

inline const std::string kSigningKey(32, 'k');

inline std::string base64url(std::string_view bytes) {
  std::string text(bytes.size() * 4 / 3 + 4, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

inline std::string jwks(const std::string& id, const std::string& key) {
  return fmt::format(R"({{"keys":[{{"kty":"oct","kid":"{}","k":"{}"}}]}})", id, base64url(key));
}

struct Token {
  std::string subject = "acme";
  std::string claims = R"("iss":"idp","aud":"orders")";
  long life = 600;  // seconds
  std::string header = R"({"alg":"HS256","kid":"first"})";
  std::string key = kSigningKey;
  bool has_expiry = true;

  // What the signature covers. No two are the same.
  std::string unsigned_text() const {
    static int serial = 0;
    return base64url(header) + "." +
           base64url(fmt::format(R"({{"sub":"{}","jti":{},"{}":{},{}}})", subject, ++serial,
                                 has_expiry ? "exp" : "other", std::time(nullptr) + life, claims));
  }
  std::string bearer() const {
    const std::string text = unsigned_text();
    std::array<unsigned char, 32> mac{};
    HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
         reinterpret_cast<const unsigned char*>(text.data()), text.size(), mac.data(), nullptr);
    return "Bearer " + text + "." + base64url({reinterpret_cast<const char*>(mac.data()), mac.size()});
  }
};

class TokenRig : public Rig {
 protected:
  TokenRig() : Rig({.one_client = true}) {}

  Settings verifying() const {
    return {{"jwt-keys", proxy.folder().write("jwks.json", jwks("first", kSigningKey))},
            {"jwt-issuer", "idp"},
            {"jwt-audience", "orders"}};
  }
  // From now on the legacy answers 401 to every other credential.
  void take_only(const std::string& bearer) {
    legacy.otherwise([bearer](const Call& call) {
      return Fault{.refuse = call.header("Authorization") == bearer ? 0 : 401};
    });
  }

  // As take_only, with a new token, which is also put into the file whose path this returns.
  std::string rotate_token() {
    const std::string bearer = Token{}.bearer();
    std::filesystem::rename(proxy.folder().write("next-token", bearer.substr(bearer.find(' ') + 1) + "\n"),
                            proxy.folder().path() + "/token");
    take_only(bearer);
    return proxy.folder().path() + "/token";
  }

  static Order order(const std::string& reference, const std::string& bearer, Headers more = {}) {
    more.emplace_back("Authorization", bearer);
    return {.reference = reference, .client = "", .headers = more};
  }
  Reply hand_over(const std::string& reference, const std::string& bearer) const {
    return proxy.post(order(reference, bearer, {{"Prefer", "respond-async"}}));
  }
  Reply ask(const std::string& method, const std::string& reference, const std::string& bearer) const {
    return call(proxy.port(), {method, "/v2/order/" + reference, {{"Authorization", bearer}}});
  }
  [[nodiscard]] bool reaches(const std::string& reference, const std::string& state,
                             const std::string& bearer) const {
    return eventually([&] { return ask("GET", reference, bearer).json()["state"] == state; });
  }
};

}  // namespace order_proxy::test
