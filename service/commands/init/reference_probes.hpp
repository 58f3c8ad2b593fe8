#pragma once

#include "commands/init/trial.hpp"

namespace order_proxy::probing {

/// Finds out how long a reference may be, and which characters it may hold, for the lookup and the DELETE
/// to reach its order. Where GETs can tell that a canary could not be removed, none is placed.
void measure_references(const Bench& bench, Findings& findings);

}  // namespace order_proxy::probing
