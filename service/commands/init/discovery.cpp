#include "commands/init/discovery.hpp"

namespace order_proxy::probing {

bool discover(Bench& bench) {
  // Until the id is found, any 2xx that is no web page counts as a success. Settings that delete by an id
  // must say where one comes from, though.
  const Draft given = bench.draft;
  if (bench.policy().has_lookup || !bench.policy().deletes_by_id)
    bench.assume(bench.draft.set({"legacy-id", {"none"}}).set({"lookup-id", {"/id"}}));
  Study study{bench};
  for (const std::size_t n : {0, 1}) {
    const auto placement = bench.place("create", n);
    if (!placement) return false;
    study.placed.at(n) = *placement;
  }
  bench.assume(bench.draft = given);

  const bool is_lookup_settled = !bench.policy().has_lookup || find_lookup(study);
  if (!is_lookup_settled && conditions_of_failure(bench.success)) return false;
  // Also without a lookup, so that the canaries can be removed.
  if (!find_id_and_delete_url(study) || !is_lookup_settled) return false;
  return bench.policy().no_delete ||
         (bench.remove("delete", study.placed[1].canary) && bench.remove("delete", study.placed[0].canary));
}

}  // namespace order_proxy::probing
