#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "order_proxy/values.hpp"

// Numbers, durations, sizes and times as people write them.

namespace order_proxy {

/// Decimal digits and nothing else.
std::optional<std::int64_t> parse_count(std::string_view text);
/// `400ms`, `25s`, `1.5m`, `2h` or `30d`, up to a hundred years.
std::optional<Duration> parse_duration(std::string_view text);
/// `512`, `64KiB`, `10MiB`, `1GiB`, or with `kB`, `MB` and `GB` for powers of ten.
std::optional<std::int64_t> parse_size(std::string_view text);
/// `20/s`, `600/m` or `5000/h`, as a number per second.
std::optional<double> parse_rate(std::string_view text);
/// RFC 3339, or its date alone, or without its seconds, from 1970 to 2199. Without an offset it is UTC,
/// which may also be spelt out, as the console does.
std::optional<WallTime> parse_time(std::string_view text);

/// In the largest unit that needs no fraction, so that `parse_duration` reads it back.
std::string format_duration(Duration duration);
/// RFC 3339 in UTC, with milliseconds.
std::string format_time(WallTime time);

}  // namespace order_proxy
