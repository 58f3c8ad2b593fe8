#pragma once

#include <vector>

#include "order_proxy/values.hpp"

// The secrets that sign webhooks, as the Standard Webhooks specification writes them.

namespace order_proxy {

inline constexpr std::string_view kSigningSecretPrefix = "whsec_";

/// The keys in one or more `whsec_` secrets with white space between them, if each has 24 to 64 bytes.
std::optional<std::vector<Secret>> parse_signing_secrets(std::string_view text);

}  // namespace order_proxy
