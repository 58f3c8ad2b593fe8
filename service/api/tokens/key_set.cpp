#include "api/tokens/key_set.hpp"

#include <cjose/cjose.h>

#include <stdexcept>

namespace order_proxy {
namespace {

/// None for a key of another kind, or one that is shorter than RFC 7518 allows.
std::vector<std::string> algorithms_of(const cjose_jwk_t* jwk) {
  const cjose_jwk_kty_t type = cjose_jwk_get_kty(jwk, nullptr);
  const std::size_t bits = cjose_jwk_get_keysize(jwk, nullptr);
  if (type == CJOSE_JWK_KTY_RSA && bits >= 2048)
    return {"RS256", "RS384", "RS512", "PS256", "PS384", "PS512"};
  if (type == CJOSE_JWK_KTY_OCT && bits >= 256) return {"HS256"};
  if (type != CJOSE_JWK_KTY_EC) return {};
  switch (cjose_jwk_EC_get_curve(jwk, nullptr)) {
    case CJOSE_JWK_EC_P_256: return {"ES256"};
    case CJOSE_JWK_EC_P_384: return {"ES384"};
    case CJOSE_JWK_EC_P_521: return {"ES512"};
    default: return {};
  }
}

// cjose 0.6.2 reads 32 bytes of an HS256 signature before it looks at its length, so we look first.
bool could_be_signed_with(std::string_view algorithm, const Jwt& jwt) {
  const std::string_view signature = std::string_view(jwt.text()).substr(jwt.text().rfind('.') + 1);
  if (signature.find('=') != std::string_view::npos) return false;
  if (algorithm == "HS256") return signature.size() == 43;
  if (algorithm == "ES256") return signature.size() == 86;
  if (algorithm == "ES384") return signature.size() == 128;
  if (algorithm == "ES512") return signature.size() == 176;
  return (algorithm.starts_with("RS") || algorithm.starts_with("PS")) && !signature.empty();
}

bool verifies(const cjose_jwk_t* jwk, const std::vector<std::string>& algorithms, const Jwt& jwt) {
  const std::unique_ptr<cjose_jws_t, void (*)(cjose_jws_t*)> jws(
      cjose_jws_import(jwt.text().data(), jwt.text().size(), nullptr), cjose_jws_release);
  if (!jws) return false;
  // cjose runs the algorithm that it reads in the header, so that reading is the one to compare.
  const char* algorithm = cjose_header_get(cjose_jws_get_protected(jws.get()), CJOSE_HDR_ALG, nullptr);
  return algorithm != nullptr && std::ranges::count(algorithms, algorithm) > 0 &&
         cjose_jws_verify(jws.get(), jwk, nullptr);
}

}  // namespace

KeySet::KeySet(std::string_view jwks) {
  const auto set = JsonValue::parse(jwks);
  const auto list = set ? set->at({.steps = {"keys"}}) : std::nullopt;
  if (!list || !list->is_array())
    throw std::runtime_error(R"(it is no JWKS, which is JSON like {"keys":[...]})");

  for (const auto& [index, entry] : list->children()) {
    cjose_jwk_t* imported = cjose_jwk_import(entry.text().data(), entry.text().size(), nullptr);
    if (imported == nullptr) continue;
    Key key{text_member(entry, "kid"), algorithms_of(imported), {imported, cjose_jwk_release}};
    const auto allows = [&object = entry](const std::string& name, std::string_view value) {
      const std::string stated = text_member(object, name);
      return stated.empty() || stated == value;
    };
    std::erase_if(key.algorithms, [&](const std::string& algorithm) { return !allows("alg", algorithm); });
    if (!key.algorithms.empty() && allows("use", "sig")) keys_.push_back(std::move(key));
  }
  if (keys_.empty()) {
    throw std::runtime_error(
        "it has no signing key for RS or PS (2048 bits or more), ES, or HS256 (32 bytes or more)");
  }
}

KeySet::Signature KeySet::check(const Jwt& jwt) const {
  if (!could_be_signed_with(jwt.parameter("alg"), jwt)) return Signature::bad;
  const std::string id = jwt.parameter("kid");
  bool names_a_key = false;
  for (const Key& key : keys_) {
    if (!id.empty() && !key.id.empty() && key.id != id) continue;
    if (verifies(key.jwk.get(), key.algorithms, jwt)) return Signature::good;
    names_a_key = names_a_key || (!id.empty() && key.id == id);
  }
  return names_a_key ? Signature::bad : Signature::unknown_key;
}

}  // namespace order_proxy
