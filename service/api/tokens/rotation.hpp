#pragma once

#include <optional>
#include <string>

#include "order_proxy/message.hpp"

namespace order_proxy {

/// A digest of the client keys can stand for a consumer only if the keys stay the same. If one of these will
/// soon be replaced, this says why, and what the operator can set.
std::optional<std::string> why_keys_rotate(const Headers& client_keys, WallTime now);

}  // namespace order_proxy
