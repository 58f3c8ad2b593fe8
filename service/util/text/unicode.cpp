#include "util/text/unicode.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <memory>
#include <numeric>

#include "order_proxy/values.hpp"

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

std::string mapped(std::string_view text, int options) {
  utf8proc_uint8_t* bytes = nullptr;
  const auto size =
      utf8proc_map(utf8_bytes(text), std::ssize(text), &bytes, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(bytes, std::free);
  if (size < 0) throw std::bad_alloc();
  return {bytes, bytes + size};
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
  std::string plain = as_utf8(text);
  // Twice, since a compatibility form may hide a capital letter, as the trade mark sign does.
  for (int pass = 0; pass < 2 && !is_ascii(plain); ++pass) {
    plain = mapped(plain, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_STRIPMARK |
                              UTF8PROC_IGNORE);
  }
  std::u32string codes = code_points(plain);
  // A database that compares in upper case takes the Turkish dotless i for an i.
  std::ranges::replace(codes, U'\u0131', U'i');
  constexpr std::u32string_view kSpaces = U" \t\n\v\f\r\x85\u1680\u2028\u2029";
  codes.erase(0, codes.find_first_not_of(kSpaces));
  codes.erase(codes.find_last_not_of(kSpaces) + 1);
  return ascii_lowered(encoded(codes));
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
