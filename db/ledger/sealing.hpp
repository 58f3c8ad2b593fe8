#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "util/crypto/digest.hpp"

// libsodium's XChaCha20-Poly1305 and BLAKE2b. The ledger has random keys of its own, wrapped by the
// operator's key, so changing that key rewrites one row and no consumer changes its identity.

namespace order_proxy::db {

/// Reads 64 hex digits, with any white space around them.
std::optional<Secret> parse_key(std::string_view hex);
Secret random_key();

/// The ledger's own keys. Any thread may use them.
class Keys {
 public:
  static Keys generate();
  /// Empty if the operator's key is not the one that wrapped them.
  static std::optional<Keys> unwrap(std::string_view wrapped, const Secret& operator_key);
  [[nodiscard]] std::string wrap(const Secret& operator_key) const;

  /// `place` says where the value belongs, so that it cannot be moved to another order.
  [[nodiscard]] std::string seal(std::string_view plain, std::string_view place) const;
  [[nodiscard]] std::optional<std::string> open(std::string_view sealed, std::string_view place) const;

  /// Keyed, so that the ledger gives no way to test a guess at a payload or a credential.
  [[nodiscard]] Digest digest(std::string_view bytes) const;

 private:
  Keys(Secret sealing, Secret digesting) : sealing_(std::move(sealing)), digesting_(std::move(digesting)) {}

  Secret sealing_;
  Secret digesting_;
};

/// The ledger's id: 16 hex digits that are no secret. It is as random as the keys, and stays the same through
/// a rekey, a restore and a move to another database.
std::string ledger_id(const Keys& keys);

}  // namespace order_proxy::db
