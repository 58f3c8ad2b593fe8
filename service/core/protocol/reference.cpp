#include "core/protocol/reference.hpp"

#include <algorithm>
#include <cctype>

#include "util/text/unicode.hpp"

namespace order_proxy::protocol {
namespace {

bool has_control_character(std::string_view text) {
  unsigned char previous = 0;
  for (const unsigned char byte : text) {
    const bool is_c1 = previous == 0xC2 && byte >= 0x80 && byte <= 0x9F;  // U+0080 to U+009F in UTF-8
    if (byte < 0x20 || byte == 0x7F || is_c1) return true;
    previous = byte;
  }
  return false;
}

bool has_dot_segment(std::string_view text) {
  const std::string path = "/" + std::string(text) + "/";
  return path.find("/./") != std::string::npos || path.find("/../") != std::string::npos;
}

}  // namespace

std::optional<std::string_view> flaw_of_reference(std::string_view text) {
  if (text.size() > kMaxReferenceBytes) return "is longer than 255 bytes";
  if (has_control_character(text)) return "holds a control character";
  if (trimmed(text).empty()) return "is empty or only spaces";
  if (text.starts_with('/') || text.ends_with('/')) return "starts or ends with a slash";
  if (has_dot_segment(text)) return "is or holds the path segment '.' or '..'";
  return std::nullopt;
}

bool is_addressable_in_path(std::string_view text, const Policy& policy) {
  if (!policy.reference_characters) return true;
  return std::ranges::all_of(code_points(text),
                             [allowed = code_points(*policy.reference_characters)](char32_t code) {
                               return (code < 0x80 && std::isalnum(static_cast<int>(code)) != 0) ||
                                      allowed.find(code) != std::u32string::npos;
                             });
}

bool lookup_addresses(const Reference& reference, const Policy& policy) {
  return !policy.looks_up_by_path || is_addressable_in_path(reference.text, policy);
}

FenceName fence_of(const Reference& reference) {
  return {folded(reference.text)};
}

}  // namespace order_proxy::protocol
