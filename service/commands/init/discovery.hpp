#pragma once

#include <array>

#include "commands/init/bench.hpp"

// What only `init` does: it finds the calls that `check` is given. Each step reports why, if it returns
// false.

namespace order_proxy::probing {

/// Places two canaries, and finds by GETs the lookup, the id and the DELETE's URL. It writes them into the
/// draft, and removes the canaries.
bool discover(Bench& bench);

/// Something of each of the two canaries.
template <class T>
using Both = std::array<T, 2>;

/// What the steps of `discover` hand on to one another.
struct Study {
  Bench& bench;
  Both<Placement> placed;
  Both<Record> records;  ///< As the lookup shows the canaries, once it is found.
};

bool find_lookup(Study& study);
bool find_id_and_delete_url(Study& study);

}  // namespace order_proxy::probing
