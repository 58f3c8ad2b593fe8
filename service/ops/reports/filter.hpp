#pragma once

#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "order_proxy/order.hpp"

namespace order_proxy::reports {

/// Which orders a query is about: those that meet every part that is set.
struct Filter {
  std::set<State> states;  ///< Any of these.
  std::optional<StuckReason> stuck_reason;
  std::optional<ConsumerId> consumer;
  std::optional<std::string> batch;  ///< It has sent the order, now or earlier.
  std::optional<WallTime> since;     ///< Created at this time or later.
  std::optional<WallTime> until;     ///< Created before this time.
  std::optional<FenceName> fence;
  std::optional<std::string> prefix;  ///< Of the fence's name.
  std::optional<std::string> part;    ///< Of the fence's name.
  std::optional<Digest> key;
  std::optional<std::string> legacy_id;  ///< Now, or before it was purged.

  bool operator==(const Filter&) const = default;
};

std::set<State> unsettled_states();

/// Indexed by `State`.
using ByState = std::array<std::int64_t, kNames<State>.size()>;
inline std::int64_t total(const ByState& counts) {
  return std::reduce(counts.begin(), counts.end());
}

/// One part of a filter as people write it: a flag of the CLI, and a parameter of the admin API.
struct Criterion {
  std::string_view name;
  std::string_view shape;
  std::string_view help;
  void (*store)(Filter& filter, std::string_view value);
};
std::span<const Criterion> criteria();

/// Sets the criterion of that name. Throws `std::invalid_argument` with a sentence that starts with the name.
void narrow(Filter& filter, std::string_view name, std::string_view value);

}  // namespace order_proxy::reports

template <>
inline constexpr auto order_proxy::kNames<order_proxy::Phase> =
    std::to_array<std::string_view>({"waiting", "active", "settled"});
