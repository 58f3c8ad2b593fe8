#include "commands/init/discovery.hpp"

#include <fmt/format.h>

#include "commands/init/guesses.hpp"

namespace order_proxy::probing {
namespace {

bool place_canaries(Study& study) {
  // Until the id is found, any 2xx that is no web page counts as a success.
  Config config = study.draft.config();
  if (!study.draft.is_given("legacy-id")) config.resources.front().dialect.id.reset();
  study.bench.prober.use(config);
  for (const std::size_t n : {0, 1}) {
    const auto creation = place(study.bench, "create", study.canaries.at(n));
    if (!creation) return false;
    study.creations.at(n) = *creation;
  }
  return true;
}

bool learn_duplicate(Study& study) {
  const CallResult duplicate = study.bench.prober.create(study.canaries[0]);
  const std::vector<AnswerRule> rules = rules_for_duplicate(study.creations[0], duplicate);
  if (rules.empty()) return duplicate.meaning != Meaning::created || check_duplicate(study.bench, duplicate);
  for (const AnswerRule& rule : rules) study.draft.describe_create(rule);
  study.assume(study.draft);
  const std::string& words = rules[0].contains;
  study.bench.report.ok("duplicate", fmt::format("a duplicate gets {}{}", duplicate.status(),
                                                 words.empty() ? "" : " and \"" + words + "\""));
  return true;
}

}  // namespace

bool discover(const Bench& bench, Draft& draft) {
  Study study{.bench = bench,
              .draft = draft,
              .create_url = bench.prober.resource().legacy_url,
              .canaries = {bench.sample.canary(0), bench.sample.canary(1)}};
  if (!check_chosen_references(study) || !place_canaries(study)) return false;
  const bool is_lookup_settled = draft.is_given("no-lookup") || find_lookup(study);
  // Also without a lookup, so that the canaries can be removed.
  const bool can_delete = find_id_and_delete_url(study);
  if (!is_lookup_settled || !can_delete || !learn_duplicate(study)) return false;
  return bench.prober.policy().no_delete ||
         (remove(bench, "delete", study.canaries[0]) && remove(bench, "delete", study.canaries[1]));
}

}  // namespace order_proxy::probing
