#pragma once

#include <optional>
#include <string_view>

#include "order_proxy/values.hpp"

namespace order_proxy::protocol {

inline constexpr std::size_t kMaxReferenceBytes = 255;

/// Why this text, put into a URL, could address something other than its own order, if it could.
/// The reason completes the sentence "the reference ...".
std::optional<std::string_view> flaw_of_reference(std::string_view text);

/// References that a database might take for one share a fence.
FenceName fence_of(const Reference& reference);

}  // namespace order_proxy::protocol
