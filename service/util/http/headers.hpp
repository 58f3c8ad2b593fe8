#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "order_proxy/message.hpp"

namespace order_proxy {

inline const Header kUserAgent{"User-Agent", "order-proxy"};

/// The parts between separators, trimmed, without the empty ones.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The same for a header's value, in which a separator is only text within "quotes" or <a link>.
std::vector<std::string_view> split_unquoted(std::string_view value, char separator);

/// The value of a parameter, without its quotes: `charset` of `text/plain; charset="utf-8"` is `utf-8`. Empty
/// if there is none.
std::string_view parameter_of(std::string_view value, std::string_view name);

/// `text/xml` of `Text/XML; charset=utf-8`.
std::string media_type_of(std::string_view content_type);
/// Whether the media type is `text/xml`, `application/xml`, or one that ends in `+xml`.
bool is_xml_type(std::string_view media_type);

bool is_header_name(std::string_view name);
/// Whether the text has no control character but tabs.
bool is_header_value(std::string_view value);

/// The wait that `Retry-After` asks for, up to a day. It may be seconds, a Unix time or an HTTP date.
Duration retry_after_in(const Headers& headers, WallTime now);

/// Whether a `Link` header (RFC 8288) names a next page.
bool links_to_next_page(const Headers& headers);

/// Reads `Name: value` lines, as in a file of credentials. Blank lines and those that start with `#` are
/// passed over. Throws with the number of a bad line, never with its text.
Headers parse_header_lines(std::string_view text);

/// Reads a file of such lines. Throws unless it holds at least one header.
Headers read_service_headers(const std::string& path);

/// Reads the values of a command's `--header`: each is a `Name: value`, or `@` and a file of such lines.
Headers read_header_options(std::span<const std::string> options);

/// The digest of an `Idempotency-Key`, quoted or bare, if it is one.
std::optional<Digest> read_idempotency_key(std::string_view value);

/// Removes what describes one connection or one framing, and so must not cross a proxy.
void drop_hop_by_hop(Headers& headers);

}  // namespace order_proxy
