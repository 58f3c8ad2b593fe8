#pragma once

#include "commands/init/bench.hpp"

// The probes that `init` and `check` share.

namespace order_proxy::probing {

/// What the probes have seen, but which only the operator can turn into a setting.
struct Findings {
  bool keeps_one_in_a_race = false;  ///< Of `kRacers` simultaneous duplicates.
  bool keeps_consumers_apart = false;
};

inline constexpr int kRacers = 8;

/// Takes a canary through all that the rules expect of the legacy, and then measures what differs from one
/// legacy to the next. `second_consumer` may be null.
Findings run_trial(Bench& bench, const std::shared_ptr<const Envelope>& second_consumer);

/// Sends a duplicate of an order that exists, an invalid order and a wrong credential, and sees to it that
/// the settings give each answer its true meaning. Returns whether the trial can go on.
bool probe_refusals(Bench& bench, const Placement& existing);

/// Finds out how long a reference may be, and which characters it may hold, for the lookup and the DELETE to
/// reach its order. Where GETs can tell that a canary could not be removed, none is placed. `reached` is a
/// canary that has been found and deleted.
void probe_references(Bench& bench, const Canary& reached, bool id_is_reference);

/// The `total` under which `list`, an answer that shows only other orders, is a miss for the canary.
std::optional<Setting> total_for(const Draft& draft, const Canary& canary, const CallResult& list);

}  // namespace order_proxy::probing
