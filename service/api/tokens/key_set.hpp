#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/tokens/jwt.hpp"

struct _cjose_jwk_int;  // NOLINT(bugprone-reserved-identifier): cjose's name for a key

namespace order_proxy {

/// The keys of a JWKS (RFC 7517) that can check a signature. A token can choose only among the algorithms of
/// its key's type, and not at all if the key names its `alg`.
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
    std::vector<std::string> algorithms;
    std::shared_ptr<_cjose_jwk_int> jwk;
  };

  std::vector<Key> keys_;
};

}  // namespace order_proxy
