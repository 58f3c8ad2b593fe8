#pragma once

#include <array>

#include "commands/init/draft.hpp"
#include "commands/init/trial.hpp"
#include "util/http/url.hpp"

namespace order_proxy::probing {

/// Places two canaries, and finds by GETs the lookup, the id and the DELETE's URL, and by a second POST how a
/// duplicate is answered. It writes them into the draft, and removes the canaries. Returns whether all went
/// well.
bool discover(const Bench& bench, Draft& draft);

/// Something of each of the two canaries.
template <class T>
using Both = std::array<T, 2>;

/// What the steps of `discover` hand on to one another.
struct Study {
  const Bench& bench;
  Draft& draft;
  Url create_url;
  Both<Canary> canaries;
  Both<CallResult> creations;
  Both<std::string> records;  ///< As the lookup shows the canaries, once it is found.

  /// Has the prober work by these settings from now on.
  void assume(const Draft& guess) const { bench.prober.use(guess.config()); }
};

// The steps. Each reports why, if it returns false.

/// Whether no usual lookup shows an order under a reference that the operator chose for a canary.
bool check_chosen_references(Study& study);
bool find_lookup(Study& study);
bool find_id_and_delete_url(Study& study);

}  // namespace order_proxy::probing
