#include "util/json/value.hpp"

#include <algorithm>

#include "util/text/unicode.hpp"

namespace order_proxy {
namespace {

/// Takes from valid JSON all that comes before the next `,` or `:` of this level, and drops that mark.
std::string_view take_until_separator(std::string_view& text) {
  std::size_t end = 0;
  int depth = 0;
  for (bool is_in_string = false; end < text.size(); ++end) {
    const char c = text[end];
    if (c == '\\') ++end;
    if (c == '"') is_in_string = !is_in_string;
    if (is_in_string) continue;
    if (c == '{' || c == '[') ++depth;
    if (c == '}' || c == ']') --depth;
    if (depth == 0 && (c == ',' || c == ':')) break;
  }
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return taken;
}

}  // namespace

std::optional<JsonValue> JsonValue::parse(std::string_view body) {
  if (flaw_of_json(body) && (is_utf8(body) || flaw_of_json(as_utf8(body)))) return std::nullopt;
  return JsonValue(without_byte_order_mark(body));
}

std::optional<std::string> JsonValue::string_or_integer() const {
  if (text_.starts_with('"')) return read_string(as_utf8(text_));
  if (text_.find_first_not_of("-0123456789") == std::string_view::npos) return std::string(text_);
  return std::nullopt;
}

std::vector<JsonValue::Child> JsonValue::children() const {
  std::vector<Child> children;
  if (!is_array() && !is_object()) return children;
  for (std::string_view rest = trimmed(text_.substr(1, text_.size() - 2), " \t\r\n"); !rest.empty();) {
    std::string name = is_array() ? std::to_string(children.size()) : read_string(take_until_separator(rest));
    children.push_back({std::move(name), JsonValue(take_until_separator(rest))});
  }
  return children;
}

std::optional<JsonValue> JsonValue::at(const JsonPointer& pointer) const {
  JsonValue value = *this;
  for (const std::string& step : pointer.steps) {
    const std::vector<Child> all = value.children();
    if (std::ranges::count(all, step, &Child::name) != 1) return std::nullopt;
    value = std::ranges::find(all, step, &Child::name)->value;
  }
  return value;
}

}  // namespace order_proxy
