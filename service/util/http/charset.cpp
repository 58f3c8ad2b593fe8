#include "util/http/charset.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "util/http/headers.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy {
namespace {

// Many servers label UTF-8 as ISO-8859-1, while text of another charset is hardly ever valid UTF-8 by chance.
// The exceptions are UTF-16 and ISO-2022, which a NUL and an ESC give away.
bool reads_as_utf8(std::string_view body) {
  return body.find('\0') == std::string_view::npos && body.find('\x1B') == std::string_view::npos &&
         is_utf8(body);
}

std::optional<std::string> converted_to_utf8(std::string_view body, const std::string& charset) {
  iconv_t opened = iconv_open("UTF-8", charset.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) return std::nullopt;
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);

  std::string text;
  char* unread = const_cast<char*>(body.data());
  for (std::size_t left = body.size(); left > 0;) {
    std::array<char, 16'384> piece{};
    char* end = piece.data();
    std::size_t room = piece.size();
    if (iconv(converter.get(), &unread, &left, &end, &room) == SIZE_MAX && errno != E2BIG)
      return std::nullopt;
    text.append(piece.data(), end);
  }
  return text;
}

}  // namespace

std::shared_ptr<const Response> in_utf8(std::shared_ptr<const Response> response) {
  const std::string* type = find_header(response->headers, "Content-Type");
  const std::string charset(type != nullptr ? parameter_of(*type, "charset") : "");
  // A token has no slash, which iconv would take for the start of its options.
  if (!is_header_name(charset) || same_but_for_case(charset, "utf-8") || reads_as_utf8(response->body))
    return response;
  auto text = converted_to_utf8(response->body, charset);
  if (!text) return response;
  return std::make_shared<const Response>(Response{response->status, response->headers, std::move(*text)});
}

}  // namespace order_proxy
