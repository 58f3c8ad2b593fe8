#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "order_proxy/message.hpp"
#include "util/json/value.hpp"

namespace order_proxy {

/// What follows `Bearer` in the Authorization header. Empty unless there is just one such header.
std::string_view bearer_token(const Headers& headers);

/// What a JSON Web Token says (RFC 7519). None of it is true until `KeySet` has checked the signature.
class Jwt {
 public:
  static std::optional<Jwt> parse(std::string_view token);

  [[nodiscard]] const std::string& text() const { return text_; }
  /// A string in the token's header, or an empty one.
  [[nodiscard]] std::string parameter(const std::string& name) const;
  /// Whether the header lists extensions that a reader must understand. We understand none.
  [[nodiscard]] bool has_critical_extensions() const;
  /// A name that starts with a slash is a JSON Pointer. The result is a view of this object.
  [[nodiscard]] std::optional<JsonValue> claim(const std::string& name) const;
  [[nodiscard]] std::optional<WallTime> time(const std::string& name) const;
  [[nodiscard]] bool is_for(const std::string& audience) const;
  /// A digest of its scopes, roles and permissions. Each of these claims counts as a set, in any sequence.
  [[nodiscard]] Digest rights() const;

 private:
  std::string text_;
  std::string header_;
  std::string claims_;
};

/// A member of a JSON object, if it is a string or an integer. Else empty.
std::string text_member(const JsonValue& object, const std::string& name);

}  // namespace order_proxy
