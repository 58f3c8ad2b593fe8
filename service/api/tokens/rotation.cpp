#include "api/tokens/rotation.hpp"

#include <fmt/format.h>

#include "api/tokens/jwt.hpp"

namespace order_proxy {
namespace {

constexpr std::chrono::days kLongestRotatingLife{30};

/// The name of the scheme, if it signs or authenticates a single call or connection.
std::string_view single_use_scheme(std::string_view authorization) {
  const std::string scheme = ascii_lowered(std::string(authorization.substr(0, authorization.find(' '))));
  // Some services call a token that never changes "OAuth" too.
  if (scheme == "oauth" && authorization.find("oauth_signature") != std::string_view::npos) return "OAuth 1";
  if (scheme.starts_with("aws4-")) return "AWS SigV4";
  for (const std::string_view name : {"DPoP", "Digest", "NTLM", "Negotiate"}) {
    if (same_but_for_case(scheme, name)) return name;
  }
  return {};
}

/// Whether the value is a short-lived JWT, alone or after the name of any scheme.
bool is_short_lived_jwt(std::string_view value, WallTime now) {
  const auto jwt = Jwt::parse(value.substr(value.find_last_of(" \t") + 1));
  const auto expiry = jwt ? jwt->time("exp") : std::nullopt;
  return expiry &&
         *expiry - jwt->time("iat").value_or(jwt->time("nbf").value_or(now)) <= kLongestRotatingLife;
}

}  // namespace

std::optional<std::string> why_keys_rotate(const Headers& client_keys, WallTime now) {
  for (const Header& key : client_keys) {
    if (const auto scheme = key.is("Authorization") ? single_use_scheme(key.value) : ""; !scheme.empty()) {
      return fmt::format(
          "{} gives each call or connection another credential, so a repeat would not be known as the same "
          "consumer's. The proxy's operator must name consumers with --consumer-header, or name a header "
          "that does not change with --client-key-header",
          scheme);
    }
    if (is_short_lived_jwt(key.value, now)) {
      return "this token lives for 30 days or less, and its successor would not be known as the same "
             "consumer. The proxy's operator must give --jwt-keys, --consumer-header or --client-key-header";
    }
  }
  return std::nullopt;
}

}  // namespace order_proxy
