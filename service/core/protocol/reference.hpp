#pragma once

#include <optional>
#include <string_view>

#include "order_proxy/policy.hpp"

namespace order_proxy::protocol {

inline constexpr std::size_t kMaxReferenceBytes = 255;

/// Why this text, put into a URL, could address something other than its own order, if it could.
/// The reason completes the sentence "the reference ...".
std::optional<std::string_view> flaw_of_reference(std::string_view text);

/// Whether a URL's path with this text in it is known to lead to its own order. Routers cut a path at a dot,
/// and refuse an encoded slash.
bool is_addressable_in_path(std::string_view text, const Policy& policy);

/// Whether the lookup's `absent` is about this reference, and not about a path that the router could not
/// follow.
bool lookup_addresses(const Reference& reference, const Policy& policy);

/// Whether two of the legacy's ids are known to name different orders. An empty one could be any order's.
constexpr bool ids_differ(std::string_view one, std::string_view other) {
  return !one.empty() && !other.empty() && one != other;
}

/// References that a database might take for one share a fence.
FenceName fence_of(const Reference& reference);

}  // namespace order_proxy::protocol
