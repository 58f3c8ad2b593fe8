#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "util/json/reader.hpp"

namespace order_proxy {

/// A value within a JSON text, as a view of that text. Nothing is converted, so a number keeps its digits.
class JsonValue {
 public:
  struct Child;

  /// The body must outlive the result. Its strings need not be UTF-8, since some legacies answer in Latin-1.
  static std::optional<JsonValue> parse(std::string_view body);
  /// For a body that is known to be JSON.
  static JsonValue of_checked(std::string_view body);

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] bool is_array() const { return text_.starts_with('['); }
  [[nodiscard]] bool is_object() const { return text_.starts_with('{'); }
  /// What a string says, or an integer's digits.
  [[nodiscard]] std::optional<std::string> string_or_integer() const;

  /// Visits the members of an object, or the elements of an array, for as long as `visit` returns true.
  void for_each_child(const std::function<bool(Child)>& visit) const;
  /// The first `most` of them. This list can take twenty times the memory of the text.
  [[nodiscard]] std::vector<Child> children(std::size_t most = SIZE_MAX) const;
  /// Nothing if the pointer leads nowhere, or through a member that is there twice.
  [[nodiscard]] std::optional<JsonValue> at(const JsonPointer& pointer) const;

 private:
  explicit JsonValue(std::string_view text) : text_(trimmed(text, " \t\r\n")) {}

  std::string_view text_;
};

struct JsonValue::Child {
  std::string name;  ///< Of an element, its index.
  JsonValue value;
};

}  // namespace order_proxy
