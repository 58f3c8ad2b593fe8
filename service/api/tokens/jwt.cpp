#include "api/tokens/jwt.hpp"

#include <cjose/cjose.h>

#include <charconv>
#include <cmath>
#include <memory>
#include <set>

#include "util/crypto/digest.hpp"
#include "util/http/headers.hpp"
#include "util/json/writer.hpp"

namespace order_proxy {
namespace {

std::optional<std::string> decode_object(std::string_view base64url) {
  std::uint8_t* bytes = nullptr;
  std::size_t size = 0;
  if (base64url.empty() ||
      !cjose_base64url_decode(base64url.data(), base64url.size(), &bytes, &size, nullptr))
    return std::nullopt;
  const std::unique_ptr<void, cjose_dealloc_fn_t> owner(bytes, cjose_get_dealloc());
  std::string json(reinterpret_cast<const char*>(bytes), size);
  const auto value = JsonValue::parse(json);
  return value && value->is_object() ? std::optional(std::move(json)) : std::nullopt;
}

std::optional<JsonValue> member(const JsonValue& object, const std::string& name) {
  return object.at({.steps = {name}});
}

/// The elements of an array, or the words of a string. Any other value is its own only element.
std::set<std::string> set_of(const JsonValue& claim) {
  const auto text_of = [](const JsonValue& value) {
    return value.string_or_integer().value_or(std::string(value.text()));
  };
  std::set<std::string> elements;
  if (claim.is_array()) {
    for (const JsonValue::Child& element : claim.children()) elements.insert(text_of(element.value));
  } else {
    const std::string words = text_of(claim);
    for (const std::string_view word : split(words, ' ')) elements.emplace(word);
  }
  return elements;
}

}  // namespace

std::string_view bearer_token(const Headers& headers) {
  constexpr std::string_view kScheme = "Bearer ";
  if (std::ranges::count_if(headers, [](const Header& header) { return header.is("Authorization"); }) != 1)
    return {};
  const std::string_view value = *find_header(headers, "Authorization");
  return same_but_for_case(value.substr(0, kScheme.size()), kScheme) ? trimmed(value.substr(kScheme.size()))
                                                                     : std::string_view();
}

std::string text_member(const JsonValue& object, const std::string& name) {
  const auto value = member(object, name);
  return value ? value->string_or_integer().value_or("") : "";
}

std::optional<Jwt> Jwt::parse(std::string_view token) {
  if (std::ranges::count(token, '.') != 2) return std::nullopt;
  const std::size_t first = token.find('.');
  auto header = decode_object(token.substr(0, first));
  auto claims = decode_object(token.substr(first + 1, token.rfind('.') - first - 1));
  if (!header || !claims) return std::nullopt;
  Jwt jwt;
  jwt.text_ = token;
  jwt.header_ = std::move(*header);
  jwt.claims_ = std::move(*claims);
  return jwt;
}

std::string Jwt::parameter(const std::string& name) const {
  return text_member(JsonValue::parse(header_).value(), name);
}

bool Jwt::has_critical_extensions() const {
  return member(JsonValue::parse(header_).value(), "crit").has_value();
}

std::optional<JsonValue> Jwt::claim(const std::string& name) const {
  const JsonValue claims = JsonValue::parse(claims_).value();
  return name.starts_with('/') ? claims.at(JsonPointer::parse(name).value()) : member(claims, name);
}

std::optional<WallTime> Jwt::time(const std::string& name) const {
  constexpr double kFarAway = 1e14;  // seconds, whose milliseconds still fit into a `WallTime`
  const auto value = claim(name);
  const std::string_view digits = value ? value->text() : "";
  double seconds = 0;
  if (std::from_chars(digits.begin(), digits.end(), seconds).ec != std::errc()) return std::nullopt;
  return WallTime{Duration{std::llround(std::clamp(seconds, -kFarAway, kFarAway) * 1000)}};
}

bool Jwt::is_for(const std::string& audience) const {
  const auto audiences = claim("aud");
  if (!audiences) return false;
  if (!audiences->is_array()) return audiences->string_or_integer() == audience;
  return std::ranges::any_of(audiences->children(), [&](const JsonValue::Child& one) {
    return one.value.string_or_integer() == audience;
  });
}

Digest Jwt::rights() const {
  std::string sets;
  for (const std::string name : {"scope", "scp", "roles", "permissions"}) {
    const auto value = claim(name);
    sets += json_array(value ? set_of(*value) : std::set<std::string>{}, json_string);
  }
  return plain_digest(sets);
}

}  // namespace order_proxy
