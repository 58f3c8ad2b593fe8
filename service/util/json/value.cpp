#include "util/json/value.hpp"

#include <algorithm>

#include "util/text/unicode.hpp"

namespace order_proxy {
namespace {

/// Of the string that opens at `quote`: the next quote after an even number of backslashes.
std::size_t closing_quote(std::string_view text, std::size_t quote) {
  do {
    quote = text.find('"', quote + 1);
  } while ((quote - text.find_last_not_of('\\', quote - 1)) % 2 == 0);
  return quote;
}

/// Takes from valid JSON all that comes before the next `,` or `:` of this level, and drops that mark.
std::string_view take_until_separator(std::string_view& text) {
  std::size_t end = 0;
  int depth = 0;
  for (; end < text.size(); ++end) {
    const char c = text[end];
    if (c == '"') end = closing_quote(text, end);
    if (c == '{' || c == '[') ++depth;
    if (c == '}' || c == ']') --depth;
    if (depth == 0 && (c == ',' || c == ':')) break;
  }
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return taken;
}

/// What a string of valid JSON says. Most have no escape, and need no parser.
std::string unquoted(std::string_view string) {
  const std::size_t first = string.find('"') + 1;
  if (string.find('\\') == std::string_view::npos)
    return as_utf8(string.substr(first, string.rfind('"') - first));
  return read_string(as_utf8(string));
}

}  // namespace

std::optional<JsonValue> JsonValue::parse(std::string_view body) {
  if (flaw_of_json(body) && (is_utf8(body) || flaw_of_json(as_utf8(body)))) return std::nullopt;
  return of_checked(body);
}

JsonValue JsonValue::of_checked(std::string_view body) {
  return JsonValue(without_byte_order_mark(body));
}

std::optional<std::string> JsonValue::string_or_integer() const {
  if (text_.starts_with('"')) return unquoted(text_);
  if (text_.find_first_not_of("-0123456789") == std::string_view::npos) return std::string(text_);
  return std::nullopt;
}

void JsonValue::for_each_child(const std::function<bool(Child)>& visit) const {
  if (!is_array() && !is_object()) return;
  std::string_view rest = trimmed(text_.substr(1, text_.size() - 2), " \t\r\n");
  for (std::size_t index = 0; !rest.empty(); ++index) {
    std::string name = is_array() ? std::to_string(index) : unquoted(take_until_separator(rest));
    if (!visit({std::move(name), JsonValue(take_until_separator(rest))})) return;
  }
}

std::vector<JsonValue::Child> JsonValue::children(std::size_t most) const {
  std::vector<Child> children;
  for_each_child([&](Child child) {
    children.push_back(std::move(child));
    return children.size() < most;
  });
  return children;
}

std::optional<JsonValue> JsonValue::at(const JsonPointer& pointer) const {
  JsonValue value = *this;
  for (const std::string& step : pointer.steps) {
    std::vector<JsonValue> matches;
    value.for_each_child([&](const Child& child) {
      if (child.name == step) matches.push_back(child.value);
      return matches.size() < 2;
    });
    if (matches.size() != 1) return std::nullopt;
    value = matches.front();
  }
  return value;
}

}  // namespace order_proxy
