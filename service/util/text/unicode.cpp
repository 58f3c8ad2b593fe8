#include "util/text/unicode.hpp"

#include <fmt/format.h>
#include <utf8cpp/utf8.h>

namespace order_proxy {

bool is_utf8(std::string_view bytes) {
  return utf8::is_valid(bytes);
}

std::string as_utf8(std::string_view bytes) {
  return is_utf8(bytes) ? std::string(bytes) : utf8::replace_invalid(bytes);
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char32_t code : utf8::utf8to32(as_utf8(text))) {
    const bool is_control = code < 0x20 || (code >= 0x7F && code <= 0x9F);
    const bool turns_text = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    shown += is_control || turns_text ? fmt::format("\\u{:04x}", static_cast<unsigned>(code))
                                      : utf8::utf32to8(std::u32string_view(&code, 1));
  }
  return shown;
}

}  // namespace order_proxy
