#include "ops/reports/criteria.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stdexcept>

#include "core/protocol/reference.hpp"
#include "order_proxy/clock.hpp"
#include "util/http/headers.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy::reports {
namespace {

template <class Enum>
Enum one_of(std::string_view name, std::string_view besides = "") {
  if (const auto value = named<Enum>(name)) return *value;
  throw std::invalid_argument(fmt::format("one of {}{}", fmt::join(kNames<Enum>, ", "), besides));
}

void store_states(Filter& filter, std::string_view names) {
  for (const std::string_view name : split(names, ',')) {
    if (name == "unsettled") {
      filter.states.merge(unsettled_states());
    } else if (const auto phase = named<Phase>(name)) {
      filter.states.merge(states_where([&](State state) { return phase_of(state) == phase; }));
    } else {
      filter.states.insert(one_of<State>(name, ", waiting, active, settled or unsettled"));
    }
  }
  if (filter.states.empty()) throw std::invalid_argument("the name of a state");
}

WallTime time_of(std::string_view text) {
  if (const auto time = parse_time(text)) return *time;
  if (const auto ago = parse_duration(text)) return std::max(wall_clock() - *ago, WallTime{});
  throw std::invalid_argument("a time such as 2025-03-31 or 2025-03-31T22:00+02:00, or an age such as 12h");
}

void store_key(Filter& filter, std::string_view value) {
  filter.key = read_idempotency_key(value);
  if (!filter.key) throw std::invalid_argument("1 to 255 characters, quoted or bare");
}

std::string folded_part(std::string_view text) {
  std::string part = protocol::fence_of({std::string(text)}).text;
  if (part.empty()) throw std::invalid_argument("a visible character");
  return part;
}

constexpr auto kCriteria = std::to_array<Criterion>({
    {"state", "STATE,...", "In one of these states or groups: waiting, active, settled, unsettled",
     store_states},
    {"trouble", "NAME", "Stuck for this reason, such as held or restored",
     [](Filter& filter, std::string_view value) { filter.stuck_reason = one_of<StuckReason>(value); }},
    {"resource", "NAME", "Of this resource",
     [](Filter& filter, std::string_view value) { filter.resource = ResourceName{std::string(value)}; }},
    {"consumer", "ID", "Of this consumer",
     [](Filter& filter, std::string_view value) { filter.consumer = ConsumerId{std::string(value)}; }},
    {"batch", "ID", "Sent with this Batch-Id",
     [](Filter& filter, std::string_view value) { filter.batch = value; }},
    {"since", "TIME", "First seen then or later: 2025-03-31, 2025-03-31T22:00+02:00, or 12h for 12 hours ago",
     [](Filter& filter, std::string_view value) { filter.since = time_of(value); }},
    {"until", "TIME", "First seen before then. A time without an offset is UTC",
     [](Filter& filter, std::string_view value) { filter.until = time_of(value); }},
    {"reference", "TEXT", "With this reference, in any letter case",
     [](Filter& filter, std::string_view value) { filter.fence = protocol::fence_of({std::string(value)}); }},
    {"prefix", "TEXT", "Whose reference starts with this",
     [](Filter& filter, std::string_view value) { filter.prefix = folded_part(value); }},
    {"part", "TEXT", "Whose reference holds this anywhere",
     [](Filter& filter, std::string_view value) { filter.part = folded_part(value); }},
    {"key", "KEY", "Sent with this Idempotency-Key", store_key},
    {"legacy-id", "ID", "That has this id at the legacy, or had it before it was removed",
     [](Filter& filter, std::string_view value) { filter.legacy_id = value; }},
});

}  // namespace

std::span<const Criterion> criteria() {
  return kCriteria;
}

void narrow(Filter& filter, std::string_view name, std::string_view value) {
  const auto* criterion = std::ranges::find(kCriteria, name, &Criterion::name);
  if (criterion == kCriteria.end()) throw std::invalid_argument(printable(name) + " is not a filter");
  try {
    // An unset shell variable must not widen a filter to every order.
    if (value.empty()) throw std::invalid_argument("a value");
    if (!is_utf8(value) || value.find('\0') != std::string_view::npos)
      throw std::invalid_argument("UTF-8 text");
    criterion->store(filter, value);
  } catch (const std::invalid_argument& expected) {
    throw std::invalid_argument(
        fmt::format("{} needs {}, not '{}'", name, expected.what(), printable(value)));
  }
}

}  // namespace order_proxy::reports
