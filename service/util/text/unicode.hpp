#pragma once

#include <string>
#include <string_view>

namespace order_proxy {

constexpr std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

bool is_ascii(std::string_view bytes);
bool is_utf8(std::string_view bytes);
/// With U+FFFD in place of whatever is not UTF-8.
std::string as_utf8(std::string_view bytes);

/// With U+FFFD in place of whatever is not UTF-8.
std::u32string code_points(std::string_view bytes);

/// Without letter case, compatibility forms, accents, invisible characters and surrounding white space. The
/// ledger stores the results, so a change here is a change of its format. The rules are Unicode 15.0's.
std::string folded(std::string_view text);

enum class LetterCase { kept, lower, upper };
/// Maps one letter to one letter, in the same way for every language.
std::string in_case(std::string_view text, LetterCase letter_case);

/// Safe to show on a terminal: control characters, and those that turn the direction of text, are spelt out.
std::string printable(std::string_view text);

}  // namespace order_proxy
