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

/// `ISO-8859-1` of `<?xml version="1.0" encoding="ISO-8859-1"?>`.
std::string_view declared_encoding(std::string_view xml) {
  xml = trimmed(xml, " \t\r\n");
  if (!xml.starts_with("<?xml")) return {};
  xml = xml.substr(0, xml.find("?>"));
  const std::size_t quote = xml.find_first_of("\"'", xml.find("encoding"));
  if (quote == std::string_view::npos) return {};
  xml.remove_prefix(quote + 1);
  return xml.substr(0, xml.find_first_of("\"'"));
}

}  // namespace

std::optional<Charset> Charset::named(std::string_view name) {
  // A token has no slash, which iconv would take for the start of its options.
  if (!is_header_name(name)) return std::nullopt;
  iconv_t opened = iconv_open("UTF-8", std::string(name).c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) return std::nullopt;
  Charset charset;
  charset.converter_.reset(opened, iconv_close);
  return charset;
}

std::optional<std::string> Charset::to_utf8(std::string_view bytes) const {
  iconv(converter_.get(), nullptr, nullptr, nullptr, nullptr);
  std::string text;
  text.reserve(bytes.size());
  char* unread = const_cast<char*>(bytes.data());
  // The last round has no input. It brings out a letter that iconv has held back in case an accent follows.
  for (bool is_last = false; !is_last;) {
    std::size_t left = bytes.data() + bytes.size() - unread;
    is_last = left == 0;
    std::array<char, 16'384> piece;
    char* end = piece.data();
    std::size_t room = piece.size();
    if (iconv(converter_.get(), is_last ? nullptr : &unread, &left, &end, &room) == SIZE_MAX &&
        errno != E2BIG)
      return std::nullopt;
    text.append(piece.data(), end);
  }
  return text;
}

bool is_xml(const Headers& headers) {
  const std::string* header = find_header(headers, "Content-Type");
  return header != nullptr && is_xml_type(media_type_of(*header));
}

std::string_view charset_of_xml(std::string_view body, std::string_view charset) {
  using namespace std::string_view_literals;
  if (body.starts_with("\xEF\xBB\xBF")) return "UTF-8";
  if (body.starts_with("\xFF\xFE") || body.starts_with("\xFE\xFF")) return "UTF-16";
  if (body.starts_with("<\0"sv)) return "UTF-16LE";
  if (body.starts_with("\0<"sv)) return "UTF-16BE";
  if (!charset.empty()) return charset;
  // .NET declares UTF-16 for every document that it writes to a string, however that string is then sent.
  const std::string_view declared = declared_encoding(body);
  return same_but_for_case(declared, "utf-16") ? "" : declared;
}

std::shared_ptr<const Response> in_utf8(std::shared_ptr<const Response> response) {
  const std::string* type = find_header(response->headers, "Content-Type");
  std::string_view name = type != nullptr ? parameter_of(*type, "charset") : "";
  if (is_xml(response->headers)) name = charset_of_xml(response->body, name);
  if (name.empty() || same_but_for_case(name, "utf-8") || reads_as_utf8(response->body)) return response;
  const auto charset = Charset::named(name);
  auto text = charset ? charset->to_utf8(response->body) : std::nullopt;
  if (!text) return response;
  return std::make_shared<const Response>(Response{response->status, response->headers, std::move(*text)});
}

}  // namespace order_proxy
