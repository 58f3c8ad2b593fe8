#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace order_proxy {

/// Why a URL with `{reference}`, or `{id}` where that is allowed, cannot address one order, if it cannot.
std::optional<std::string> flaw_of_template(const std::string& url, bool allows_id);

/// Puts both values in, percent-encoded and in one pass, so that neither is read as part of the template.
std::string expand_template(std::string_view url, std::string_view reference, std::string_view id);

/// The legacy's URL with `/{reference}` added to its path.
std::string default_delete_url(std::string_view legacy_url);

std::string with_query(std::string_view url, std::string_view query);

}  // namespace order_proxy
