#pragma once

#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "order_proxy/order.hpp"

namespace order_proxy::reports {

/// Which orders a query is about: those that meet every part that is set.
struct Filter {
  std::set<State> states;  ///< Any of these.
  std::optional<StuckReason> stuck_reason;
  std::optional<ConsumerId> consumer;
  std::optional<std::string> batch;   ///< It has sent the order, now or earlier.
  std::optional<WallTime> since;      ///< Created at this time or later.
  std::optional<WallTime> until;      ///< Created before this time.
  std::optional<FenceName> fence;     ///< The folded reference, without the prefix of any resource.
  std::optional<std::string> prefix;  ///< Of the folded reference.
  std::optional<std::string> part;    ///< Of the folded reference.
  std::optional<Digest> key;
  std::optional<std::string> legacy_id;  ///< Now, or before it was purged.
  std::optional<ResourceName> resource;

  /// Whether it takes in every order, of all resources or of one.
  [[nodiscard]] bool is_open() const { return *this == Filter{.resource = resource}; }
  bool operator==(const Filter&) const = default;
};

std::set<State> states_where(const auto& holds) {
  std::set<State> states;
  for (const std::string_view name : kNames<State>) {
    if (const State state = *named<State>(name); holds(state)) states.insert(state);
  }
  return states;
}

inline std::set<State> all_states() {
  return states_where([](State /*state*/) { return true; });
}

inline std::set<State> unsettled_states() {
  return states_where([](State state) { return !is_settled(state); });
}

/// A count for each state. It can be walked in step with `kNames<State>`.
struct ByState : std::array<std::int64_t, kNames<State>.size()> {
  std::int64_t& operator[](State state) { return at(static_cast<std::size_t>(state)); }
  std::int64_t operator[](State state) const { return at(static_cast<std::size_t>(state)); }
  [[nodiscard]] std::int64_t total() const { return std::reduce(begin(), end()); }
};

}  // namespace order_proxy::reports
