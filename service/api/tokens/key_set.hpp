#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/tokens/jwt.hpp"

struct _cjose_jwk_int;  // NOLINT(bugprone-reserved-identifier): cjose's name for a key

namespace order_proxy {

/// The keys of a JWKS (RFC 7517) that can check a signature. Each key has one algorithm, which follows from
/// its type: RS256, ES256 or HS256. A token cannot choose another.
class KeySet {
 public:
  enum class Signature {
    good,
    bad,
    unknown_key,  ///< A newer set may have the key.
  };

  KeySet() = default;
  /// Passes over the keys that it cannot use. Throws if that leaves none, and quotes no key.
  explicit KeySet(std::string_view jwks);

  [[nodiscard]] Signature check(const Jwt& jwt) const;

 private:
  struct Key {
    std::string id;
    std::string_view algorithm;
    std::shared_ptr<_cjose_jwk_int> jwk;
  };

  std::vector<Key> keys_;
};

}  // namespace order_proxy
