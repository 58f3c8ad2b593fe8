#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "order_proxy/values.hpp"

// Reads the JSON of orders and answers: in one pass, to a limited depth, and never through a double.

namespace order_proxy {

inline constexpr std::size_t kMaxNesting = 128;
/// Of the elements, attributes and comments of XML, which is read into a tree, and of the fields of a form.
inline constexpr std::size_t kMaxNodes = 400'000;

/// RFC 6901.
struct JsonPointer {
  std::string text;
  std::vector<std::string> steps;

  static std::optional<JsonPointer> parse(const std::string& text);
  bool operator==(const JsonPointer&) const = default;
};

struct BadPayload {
  std::string reason;     ///< It quotes nothing from the body.
  std::string reference;  ///< The start of the reference, if that is what is wrong.
};

/// Equal for two bodies just when they are the same JSON value, but for what the `ignored` pointers name. It
/// is short, however long an array or object is.
std::variant<std::string, BadPayload> canonical_form(std::string_view body,
                                                     std::span<const JsonPointer> ignored = {});

/// What a JSON string says, or nothing if it is none.
std::string read_string(std::string_view json);

/// Why the bytes are not one JSON value in UTF-8, if they are not.
std::optional<BadPayload> flaw_of_json(std::string_view body);

}  // namespace order_proxy
