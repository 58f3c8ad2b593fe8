#pragma once

#include <string>
#include <string_view>

#include "order_proxy/values.hpp"

namespace order_proxy {

/// BLAKE2b. It needs no key, so that an auditor can search by `Idempotency-Key` without one.
Digest plain_digest(std::string_view bytes);

inline std::string_view bytes_of(const Digest& digest) {
  return {reinterpret_cast<const char*>(digest.data()), digest.size()};
}

std::string to_hex(std::string_view bytes);

}  // namespace order_proxy
