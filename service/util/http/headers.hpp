#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "order_proxy/message.hpp"

namespace order_proxy {

/// The parts between separators, trimmed, without the empty ones.
std::vector<std::string_view> split(std::string_view text, char separator);

bool is_header_name(std::string_view name);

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
