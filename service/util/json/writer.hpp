#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace order_proxy {

/// Text that is JSON already.
struct RawJson {
  std::string_view text;
};

/// A name and a value. It borrows its strings.
struct Field {
  using Value = std::variant<std::nullptr_t, bool, std::int64_t, double, std::string_view, RawJson>;

  std::string_view name;
  Value value;
};

inline Field::Value null_if_empty(std::string_view text) {
  return text.empty() ? Field::Value{nullptr} : Field::Value{text};
}

enum class Nulls { keep, omit };

/// Bytes that are not UTF-8 become U+FFFD, so the result is always valid.
std::string json_object(std::span<const Field> fields, Nulls nulls = Nulls::keep);
inline std::string json_object(std::initializer_list<Field> fields, Nulls nulls = Nulls::keep) {
  return json_object(std::span(fields.begin(), fields.size()), nulls);
}

std::string json_string(std::string_view text);

/// `to_json` gives the JSON text of one item.
template <class Items, class ToJson>
std::string json_array(const Items& items, ToJson to_json) {
  std::string text = "[";
  for (const auto& item : items) text.append(text.size() > 1 ? "," : "").append(to_json(item));
  return text + "]";
}

}  // namespace order_proxy
