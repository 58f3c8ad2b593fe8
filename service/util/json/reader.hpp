#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "order_proxy/values.hpp"

// Reads the JSON of orders and answers: in one pass, without recursion, and never through a double.

namespace order_proxy {

inline constexpr std::size_t kMaxNesting = 128;

/// RFC 6901.
struct JsonPointer {
  std::string text;
  std::vector<std::string> steps;

  static std::optional<JsonPointer> parse(const std::string& text);
  bool operator==(const JsonPointer&) const = default;
};

/// What one pass over a body has found.
struct Scanned {
  bool found = false;                ///< There is something at the pointer.
  std::optional<std::string> value;  ///< If that is a string or an integer.
  /// Equal for two bodies just when they are the same JSON value. Short, however long the body is.
  std::string canonical;
};

struct BadPayload {
  std::string reason;     ///< It quotes nothing from the body.
  std::string reference;  ///< The start of the reference, if that is what is wrong.
};

std::variant<Scanned, BadPayload> scan_json(std::string_view body, const JsonPointer& pointer);

/// `Scanned::canonical`, for one who does not know where the reference is.
std::variant<std::string, BadPayload> canonical_form(std::string_view body);

/// What a JSON string says, or nothing if it is none.
std::string read_string(std::string_view json);

/// Why the bytes are not one JSON value in UTF-8, if they are not.
std::optional<BadPayload> flaw_of_json(std::string_view body);

}  // namespace order_proxy
