#include "util/text/units.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <span>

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

std::optional<WallTime> parse_time(std::string_view text) {
  using namespace std::chrono;
  bool is_valid = true;
  const auto skip = [&](std::string_view any_of) {
    const bool is_there = !text.empty() && any_of.find(text.front()) != std::string_view::npos;
    if (is_there) text.remove_prefix(1);
    return is_there;
  };
  const auto number = [&](std::size_t digits, int most) {
    const auto value = text.size() >= digits ? parse_count(text.substr(0, digits)) : std::nullopt;
    is_valid = is_valid && value && *value <= most;
    text.remove_prefix(std::min(digits, text.size()));
    return static_cast<int>(value.value_or(0));
  };
  const auto hours_and_minutes = [&] {
    const hours hour{number(2, 23)};
    skip(":");
    return hour + minutes{number(2, 59)};
  };

  const year_month_day date{year{number(4, 2199)}, month(skip("-") ? number(2, 12) : 0),
                            day(skip("-") ? number(2, 31) : 0)};
  WallTime time = sys_days{date};
  if (skip("Tt ")) {
    time += hours_and_minutes();
    if (skip(":")) time += seconds{number(2, 60)};
    if (skip(".")) {
      for (int worth = 100; text.find_first_of("0123456789") == 0; worth /= 10) {
        time += Duration{worth * number(1, 9)};
      }
    }
    const int sign = text.starts_with('-') ? -1 : 1;
    if (!skip("Zz") && skip("+-")) time -= sign * hours_and_minutes();
  }
  return is_valid && text.empty() && date.ok() && date.year() >= year{1970} ? std::optional(time)
                                                                            : std::nullopt;
}

std::string format_duration(Duration duration) {
  if (duration == Duration::zero()) return "0s";
  const Unit& unit =
      *std::ranges::find_if(kTimeUnits, [&](const Unit& u) { return duration.count() % u.size == 0; });
  return fmt::format("{}{}", duration.count() / unit.size, unit.name);
}

std::string format_time(WallTime time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()}, clock.hours().count(), clock.minutes().count(),
                     clock.seconds().count(), clock.subseconds().count());
}

}  // namespace order_proxy
