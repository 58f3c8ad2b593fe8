#pragma once

#include "commands/init/draft.hpp"
#include "commands/init/trial.hpp"

namespace order_proxy::probing {

/// Places two canaries, and finds by GETs the lookup, the id and the DELETE's URL, and by a second POST how a
/// duplicate is answered. It writes them into the draft, and removes the canaries. Returns whether all went
/// well.
bool discover(const Bench& bench, Draft& draft);

}  // namespace order_proxy::probing
