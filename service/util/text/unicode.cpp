#include "util/text/unicode.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <numeric>

#include "order_proxy/values.hpp"
#include "util/text/unicode_15.hpp"

namespace order_proxy {
namespace {

constexpr char32_t kReplacement = 0xFFFD;

const utf8proc_uint8_t* utf8_bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

std::string encoded(std::u32string_view codes) {
  std::string text;
  for (const char32_t code : codes) {
    std::array<utf8proc_uint8_t, 4> bytes{};
    text.append(bytes.begin(),
                bytes.begin() + utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data()));
  }
  return text;
}

// Each version of Unicode folds more characters, so those that are newer than 15.0 are left as they are.
std::u32string folded_once(std::u32string_view codes) {
  constexpr auto kOptions = static_cast<utf8proc_option_t>(
      UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_STRIPMARK | UTF8PROC_IGNORE);
  std::u32string plain;
  for (const char32_t code : codes) {
    // No character has more than 18 parts.
    std::array<utf8proc_int32_t, 18> parts{static_cast<utf8proc_int32_t>(code)};
    const auto size = is_folded_in_unicode_15(code)
                          ? utf8proc_decompose_char(parts[0], parts.data(), parts.size(), kOptions, nullptr)
                          : 1;
    plain.append(parts.begin(), parts.begin() + size);
  }
  return plain;
}

}  // namespace

std::u32string code_points(std::string_view bytes) {
  std::u32string codes;
  while (!bytes.empty()) {
    utf8proc_int32_t code = 0;
    const auto size = utf8proc_iterate(utf8_bytes(bytes), std::ssize(bytes), &code);
    codes += size > 0 ? static_cast<char32_t>(code) : kReplacement;
    bytes.remove_prefix(size > 0 ? size : 1);
    // What is left of a broken character belongs to it.
    while (size < 0 && !bytes.empty() && (static_cast<unsigned char>(bytes.front()) & 0xC0U) == 0x80)
      bytes.remove_prefix(1);
  }
  return codes;
}

bool is_ascii(std::string_view bytes) {
  return (std::reduce(bytes.begin(), bytes.end(), 0, std::bit_or()) & 0x80) == 0;
}

bool is_utf8(std::string_view bytes) {
  utf8proc_int32_t code = 0;
  for (utf8proc_ssize_t size = 0; !bytes.empty(); bytes.remove_prefix(size)) {
    size = utf8proc_iterate(utf8_bytes(bytes), std::ssize(bytes), &code);
    if (size < 0) return false;
  }
  return true;
}

std::string as_utf8(std::string_view bytes) {
  return is_ascii(bytes) || is_utf8(bytes) ? std::string(bytes) : encoded(code_points(bytes));
}

std::string folded(std::string_view text) {
  if (is_ascii(text)) return ascii_lowered(std::string(trimmed(text, " \t\n\v\f\r")));
  // Twice, since a compatibility form may hide a capital letter, as the trade mark sign does.
  std::u32string codes = folded_once(folded_once(code_points(text)));
  // A database that compares in upper case takes the Turkish dotless i for an i.
  std::ranges::replace(codes, U'\u0131', U'i');
  constexpr std::u32string_view kSpaces = U" \t\n\v\f\r\x85\u1680\u2028\u2029";
  codes.erase(0, codes.find_first_not_of(kSpaces));
  codes.erase(codes.find_last_not_of(kSpaces) + 1);
  return ascii_lowered(encoded(codes));
}

std::string in_case(std::string_view text, LetterCase letter_case) {
  if (letter_case == LetterCase::kept) return std::string(text);
  const auto change = letter_case == LetterCase::lower ? utf8proc_tolower : utf8proc_toupper;
  std::u32string codes = code_points(text);
  for (char32_t& code : codes) code = static_cast<char32_t>(change(static_cast<utf8proc_int32_t>(code)));
  return encoded(codes);
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char32_t code : code_points(text)) {
    const bool is_control = code < 0x20 || (code >= 0x7F && code <= 0x9F);
    const bool turns_text = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    shown += is_control || turns_text ? fmt::format("\\u{:04x}", static_cast<unsigned>(code))
                                      : encoded({&code, 1});
  }
  return shown;
}

}  // namespace order_proxy
