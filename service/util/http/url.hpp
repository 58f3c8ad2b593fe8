#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace order_proxy {

/// Escapes all but letters, digits and `-._~`.
std::string percent_encoded(std::string_view text);
std::string percent_decoded(std::string_view text);

/// Why this is not an http or https URL that can be called, if it is not.
std::optional<std::string> flaw_of_url(const std::string& url);
bool has_user_info(std::string_view url);

}  // namespace order_proxy
