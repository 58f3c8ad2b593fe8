#pragma once

#include <string>
#include <string_view>

// Finds where JSON values begin and end without parsing them, so that their bytes pass through unchanged.

namespace order_proxy::submit {

inline constexpr std::string_view kBlanks = " \t\r\n";

/// Follows the strings and brackets of a text, byte by byte.
class Outline {
 public:
  /// False if the byte shows that they do not pair up, or that they nest absurdly deep.
  bool take(char byte);
  [[nodiscard]] bool is_outside() const { return closers_.empty() && !in_string_; }

 private:
  std::string closers_;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace order_proxy::submit
