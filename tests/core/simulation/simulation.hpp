#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

namespace order_proxy::simulation {

struct Report {
  std::string violation;  ///< Empty if every promise was kept.
  std::int64_t orders = 0;
  std::int64_t requests = 0;
  std::int64_t commits = 0;
  std::set<std::string_view> seen;  ///< The names of the states, events, troubles and codes that came up.
};

/// Runs real coordinators against a modelled ledger, legacy and network, in virtual time: first under
/// faults, then without, until everything has settled. The seed decides everything.
Report run(std::uint64_t seed, std::string* timeline = nullptr);

}  // namespace order_proxy::simulation
