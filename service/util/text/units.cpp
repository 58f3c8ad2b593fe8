#include "util/text/units.hpp"

#include <date/date.h>
#include <fmt/compile.h>
#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <regex>
#include <span>
#include <sstream>

namespace order_proxy {
namespace {

struct Unit {
  std::string_view name;
  std::int64_t size;
};

constexpr auto kTimeUnits =
    std::to_array<Unit>({{"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}});
constexpr auto kSizeUnits = std::to_array<Unit>({{"", 1},
                                                 {"B", 1},
                                                 {"KiB", 1 << 10},
                                                 {"MiB", 1 << 20},
                                                 {"GiB", 1 << 30},
                                                 {"kB", 1000},
                                                 {"KB", 1000},
                                                 {"MB", 1'000'000},
                                                 {"GB", 1'000'000'000}});
/// A hundred years of milliseconds, which a clock in nanoseconds can still add.
constexpr double kMost = 3.2e12;

std::optional<std::int64_t> parse_quantity(std::string_view text, std::span<const Unit> units) {
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  const auto unit = std::ranges::find(units, trimmed({rest, text.end()}), &Unit::name);
  if (error != std::errc{} || unit == units.end()) return std::nullopt;
  number *= static_cast<double>(unit->size);
  return number >= 0 && number <= kMost ? std::optional(std::llround(number)) : std::nullopt;
}

}  // namespace

std::optional<std::int64_t> parse_count(std::string_view text) {
  std::int64_t count = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), count);
  return error == std::errc{} && rest == text.end() && !text.starts_with('-') ? std::optional(count)
                                                                              : std::nullopt;
}

std::optional<Duration> parse_duration(std::string_view text) {
  const auto millis = parse_quantity(text, kTimeUnits);
  return millis ? std::optional(Duration{*millis}) : std::nullopt;
}

std::optional<std::int64_t> parse_size(std::string_view text) {
  return parse_quantity(text, kSizeUnits);
}

std::optional<double> parse_rate(std::string_view text) {
  const std::size_t slash = std::min(text.find('/'), text.size());
  const std::int64_t count = parse_count(trimmed(text.substr(0, slash))).value_or(0);
  const auto* unit = std::ranges::find(kTimeUnits, trimmed(text.substr(slash), "/ "), &Unit::name);
  if (count == 0 || unit == kTimeUnits.end()) return std::nullopt;
  return static_cast<double>(count) * 1000 / static_cast<double>(unit->size);
}

std::optional<WallTime> parse_time(std::string_view text) {
  std::string plain(text);
  std::ranges::transform(plain, plain.begin(), [](char c) { return c == ' ' ? 't' : ascii_lower(c); });
  // Asked for seconds that are not there, `date::parse` computes with an uninitialised number.
  static const std::regex kWithSeconds(R"(^[-0-9]{8,10}t\d\d?:\d\d?:\d)");
  const bool has_seconds = std::regex_search(plain, kWithSeconds);
  for (const std::string clock : {"", has_seconds ? "t%T" : "t%R"}) {
    for (const char* zone : {"", "z", "tutc", "%Ez", "%z"}) {
      if (clock.empty() && *zone != '\0') continue;
      std::istringstream stream(plain + "$");
      date::fields<std::chrono::nanoseconds> read;
      std::chrono::minutes offset{};
      stream >> date::parse("%F" + clock + zone + "$", read, offset);
      if (!stream || stream.peek() != EOF || !read.ymd.ok() || !read.tod.in_conventional_range()) continue;
      if (read.ymd.year() < date::year{1970} || read.ymd.year() > date::year{2199}) continue;
      return date::sys_days{read.ymd} + std::chrono::floor<Duration>(read.tod.to_duration()) - offset;
    }
  }
  return std::nullopt;
}

std::string format_duration(Duration duration) {
  if (duration == Duration::zero()) return "0s";
  const Unit& unit =
      *std::ranges::find_if(kTimeUnits, [&](const Unit& u) { return duration.count() % u.size == 0; });
  return fmt::format("{}{}", duration.count() / unit.size, unit.name);
}

// Every log line has a time, and `date::format` would build a stream and its locale for each.
std::string format_time(WallTime time) {
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day day(midnight);
  const std::chrono::hh_mm_ss clock(time - midnight);
  return fmt::format(FMT_COMPILE("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z"), static_cast<int>(day.year()),
                     static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                     clock.subseconds().count());
}

}  // namespace order_proxy
