#include "util/http/headers.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "util/crypto/digest.hpp"
#include "util/text/file.hpp"
#include "util/text/units.hpp"

namespace order_proxy {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto piece : std::views::split(text, separator)) {
    const std::string_view part = trimmed({piece.begin(), piece.end()});
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

std::vector<std::string_view> split_unquoted(std::string_view value, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0, end = 0; start < value.size(); start = ++end) {
    for (char closer = 0; end < value.size() && (closer != 0 || value[end] != separator); ++end) {
      if (closer == '"' && value[end] == '\\') {
        ++end;
      } else if (closer == 0 && (value[end] == '"' || value[end] == '<')) {
        closer = value[end] == '<' ? '>' : '"';
      } else if (value[end] == closer) {
        closer = 0;
      }
    }
    if (const auto part = trimmed(value.substr(start, end - start)); !part.empty()) parts.push_back(part);
  }
  return parts;
}

std::string_view parameter_of(std::string_view value, std::string_view name) {
  for (const std::string_view parameter : split_unquoted(value, ';')) {
    const std::size_t equals = std::min(parameter.find('='), parameter.size());
    if (same_but_for_case(trimmed(parameter.substr(0, equals)), name))
      return trimmed(parameter.substr(equals), "= \t\"");
  }
  return {};
}

std::string media_type_of(std::string_view content_type) {
  return ascii_lowered(std::string(trimmed(content_type.substr(0, content_type.find(';')))));
}

bool is_xml_type(std::string_view media_type) {
  return media_type.ends_with("/xml") || media_type.ends_with("+xml");
}

bool is_header_name(std::string_view name) {
  constexpr std::string_view kToken =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~";
  return !name.empty() && name.find_first_not_of(kToken) == std::string_view::npos;
}

bool is_header_value(std::string_view value) {
  return std::ranges::none_of(
      value, [](unsigned char byte) { return (byte < ' ' && byte != '\t') || byte == 0x7F; });
}

Duration retry_after_in(const Headers& headers, WallTime now) {
  constexpr std::int64_t kDay = 86'400;
  constexpr std::int64_t kLongestInSeconds = 1'000'000'000;  // Nobody means 31 years, so more is a Unix time.
  const std::string* value = find_header(headers, "Retry-After");
  if (value == nullptr) return {};
  const auto number = parse_count(std::string_view(*value).substr(0, value->find('.')));
  if (number && *number <= kLongestInSeconds) return std::chrono::seconds{std::min(*number, kDay)};
  const std::int64_t until = number ? *number : curl_getdate(value->c_str(), nullptr);
  const std::int64_t elapsed = std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count();
  return std::chrono::seconds{std::clamp<std::int64_t>(until - elapsed, 0, kDay)};
}

bool links_to_next_page(const Headers& headers) {
  const auto is_next = [](std::string_view relation) { return same_but_for_case(relation, "next"); };
  const auto leads_on = [&](std::string_view link) {
    return std::ranges::any_of(split(parameter_of(link, "rel"), ' '), is_next);
  };
  return std::ranges::any_of(headers, [&](const Header& header) {
    return header.is("Link") && std::ranges::any_of(split_unquoted(header.value, ','), leads_on);
  });
}

Headers parse_header_lines(std::string_view text) {
  Headers headers;
  int number = 0;
  for (const auto piece : std::views::split(text, '\n')) {
    ++number;
    const std::string_view line = trimmed({piece.begin(), piece.end()}, " \t\r");
    if (line.empty() || line.starts_with('#')) continue;
    const std::size_t colon = line.find(':');
    const std::string_view name = trimmed(line.substr(0, colon));
    if (colon == std::string_view::npos || !is_header_name(name) || !is_header_value(line)) {
      throw std::runtime_error(fmt::format("line {} is not of the form 'Name: value'", number));
    }
    headers.push_back({std::string(name), std::string(trimmed(line.substr(colon + 1)))});
  }
  return headers;
}

Headers read_service_headers(const std::string& path) {
  Headers headers = parse_header_lines(read_text_file(path));
  if (headers.empty()) throw std::runtime_error(path + " holds no header");
  return headers;
}

Headers read_header_options(std::span<const std::string> options) {
  Headers headers;
  for (const std::string& option : options) {
    const bool is_file = option.starts_with('@');
    try {
      const Headers more = parse_header_lines(is_file ? read_text_file(option.substr(1)) : option);
      if (more.empty()) throw std::runtime_error("it holds no header");
      headers.insert(headers.end(), more.begin(), more.end());
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("--header{}: {}", is_file ? " " + option : "", error.what()));
    }
  }
  return headers;
}

std::optional<Digest> read_idempotency_key(std::string_view value) {
  std::string key(value);
  if (value.starts_with('"')) {
    // A structured field's string (RFC 8941): a backslash escapes a quote or a backslash.
    key.clear();
    std::size_t next = 1;
    for (; next < value.size() && value[next] != '"'; ++next) {
      if (value[next] == '\\' && next + 1 < value.size()) ++next;
      key += value[next];
    }
    if (next != value.size() - 1) return std::nullopt;
  }
  const auto characters =
      std::ranges::count_if(key, [](unsigned char byte) { return (byte & 0xC0U) != 0x80; });
  return characters >= 1 && characters <= 255 ? std::optional(plain_digest(key)) : std::nullopt;
}

void drop_hop_by_hop(Headers& headers) {
  static constexpr auto kAlways = std::to_array<std::string_view>(
      {"Connection", "Content-Length", "Host", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization",
       "Proxy-Connection", "TE", "Trailer", "Transfer-Encoding", "Upgrade"});
  std::string listed;
  for (const Header& header : headers) {
    if (header.is("Connection")) listed += header.value + ",";
  }
  const std::vector<std::string_view> named_there = split(listed, ',');
  std::erase_if(headers, [&](const Header& header) {
    const auto matches = [&](std::string_view name) { return header.is(name); };
    return std::ranges::any_of(kAlways, matches) || std::ranges::any_of(named_there, matches);
  });
}

}  // namespace order_proxy
