#include "commands/init/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "commands/init/guesses.hpp"
#include "util/json/writer.hpp"

namespace order_proxy::probing {
namespace {

/// So many DELETEs must have been done at once before their 202 is taken to say so.
constexpr int kPrompt202s = 3;

bool check_miss(Bench& bench) {
  if (!bench.policy().has_lookup) return true;
  const CallResult result = bench.prober.look_up(bench.likely_free());
  std::string_view advice =
      "The lookup of a free reference must answer 404, 410 or an empty list with no next page, or no order "
      "is sent. Check --lookup-url, --lookup-items and --header, or describe this answer under [lookup].";
  if (result.meaning == Meaning::other)
    advice = "The lookup shows other orders, and not all of them. Mend --lookup-url, or total in [lookup].";
  if (result.meaning == Meaning::found)
    advice = "The lookup finds an order that does not exist. Mend --lookup-url or --lookup-reference.";
  return bench.report.expect("lookup first", result, result.meaning == Meaning::absent, advice);
}

/// The mark less a letter or digit at one of its ends. To drop only a sign would not do, since a legacy may
/// take the rest for the same reference.
std::vector<std::string> parts_of(const std::string& mark) {
  std::size_t end = mark.size();
  while (end > 0 && std::isalnum(static_cast<unsigned char>(mark[end - 1])) == 0) --end;
  if (end < 2) return {};
  std::vector<std::string> parts{mark.substr(0, end - 1)};
  // The legacy may insist on the punctuation at the end.
  if (end < mark.size() && !is_unusual(mark[0])) parts.push_back(mark.substr(1));
  return parts;
}

/// Whether and how `total` would mend a lookup that gave the answer `near` for part of a reference.
std::string advice_on_total(const CallResult& near, const Dialect& dialect) {
  if (!dialect.lookup_items && !excerpt_of(near).starts_with('['))
    return "Its answer is no list, so total under [lookup] cannot help.";
  if (!dialect.lookup_total.empty()) return fmt::format("Or mend total under [lookup]: {}.", near.cause);
  return "Or say in total under [lookup] where the answer counts its records. If the list is never split "
         "into pages, set total = \"unpaged\".";
}

/// A search that matches part of a reference must say when its list is whole.
void check_near_misses(Bench& bench, const Canary& canary) {
  std::vector<Canary> neighbours;
  for (const std::string& part : parts_of(canary.mark))
    neighbours.push_back(bench.sample.renamed(canary, part));
  if (canary.reference.joints > 0) {
    std::string& text = neighbours.emplace_back(canary).reference.text;
    text.insert(text.starts_with(canary.mark + "/") ? text.size() : text.find('/'), "0");
  }
  for (const Canary& neighbour : neighbours) {
    const CallResult near = bench.prober.look_up(neighbour);
    if (near.meaning != Meaning::other) continue;
    if (const auto total = total_for(bench.draft, neighbour, near)) return bench.need("lookup", *total);
    if (!bench.prober.shows_only(near, canary)) continue;
    bench.report.wrong(
        "lookup",
        fmt::format(
            "Asked for \"{}\", the lookup shows \"{}\". It matches part of a reference, so PO-10 would block "
            "PO-1 for good. Have --lookup-url ask for an exact match. {}",
            neighbour.reference.text, canary.reference.text,
            advice_on_total(near, bench.prober.resource().dialect)));
    return;
  }
}

/// Returns the order's id, or nothing if the lookup does not show the order as the rules need it.
std::optional<std::string> check_found(Bench& bench, const Placement& placement) {
  const Canary& canary = placement.canary;
  const CallResult& creation = placement.creation;
  if (!bench.policy().has_lookup) return creation.legacy_id;
  CallResult seen = bench.prober.look_up_after(creation, canary);
  if (seen.meaning != Meaning::found && bench.reports_error_in_success(placement)) return std::nullopt;
  const auto is_found = [&] { return bench.prober.finds(canary); };
  if (seen.meaning != Meaning::found && bench.mend_spelling("lookup", canary, is_found))
    seen = bench.prober.look_up_after(creation, canary);
  if (!bench.report.expect(
          "lookup", seen, seen.meaning == Meaning::found && seen.records.size() == 1,
          "The order exists, yet the lookup does not show it, and it alone. The proxy would take "
          "references that are in use for free, and might delete their orders. Mend --lookup-url." +
              doubt_about_signs(canary)))
    return std::nullopt;

  const Record& record = seen.records.front();
  if (creation.meaning == Meaning::created && !creation.legacy_id.empty() &&
      record.id != creation.legacy_id && (!record.id.empty() || bench.policy().deletes_by_id)) {
    bench.report.wrong(
        "lookup's id", seen,
        fmt::format("The order's id is {}, but the lookup shows '{}'. Mend --lookup-id or --legacy-id.",
                    creation.legacy_id, record.id));
    return std::nullopt;
  }
  if (!record.shows_reference) {
    bench.report.warn(
        "lookup",
        "The lookup's record shows no reference at --lookup-reference, so it cannot identify an order "
        "whose answer was lost. Where a DELETE needs that, the order will be stuck.");
  }
  check_near_misses(bench, canary);
  return record.id;
}

void check_delete_of_nothing(Bench& bench, const Canary& canary) {
  const auto result = bench.prober.delete_again(canary);
  if (!result) return;
  const bool has_lookup = bench.policy().has_lookup;
  if (has_lookup && result->meaning == Meaning::refused) {
    return bench.report.warn(
        "delete again",
        fmt::format("A DELETE of what is not there gets {}, so an order that the legacy never "
                    "saved will be stuck. Describe that answer as absent under [delete].",
                    result->status()));
  }
  bench.report.expect(
      "delete again", *result,
      result->meaning == Meaning::absent || result->meaning == Meaning::deleted ||
          (has_lookup && (result->meaning == Meaning::failed || result->status() == 202)),
      "A DELETE of what is not there must mean absent or deleted, or orders that the legacy never "
      "saved would not settle. Describe this answer under [delete].");
}

bool check_reference_is_freed(Bench& bench, const Canary& canary, const std::string& old_id) {
  const CallResult anew = bench.try_to_place("create again", canary);
  if (!takes_order(anew.meaning) && !bench.policy().has_lookup) {
    bench.prober.note_survivor(canary, old_id);
    bench.prober.distrust_deletes();
  }
  if (!bench.report.expect(
          "create again", anew, takes_order(anew.meaning),
          "The DELETE reported success, but the order cannot be placed again. Either --delete-url "
          "answers 2xx without deleting, or the legacy keeps the references of deleted orders. "
          "Then it cannot delete as the proxy needs it: see --no-delete."))
    return false;
  if (const CallResult seen = bench.prober.look_up_after(anew, canary);
      bench.policy().has_lookup && seen.meaning != Meaning::found) {
    return bench.report.wrong(
        "create again", seen,
        "The legacy has replayed its old answer, and made no order. Name its idempotency "
        "header as key-header under [create].");
  }
  return bench.remove("clean up", canary);
}

/// Where no GET can show whose order an id leads to, two orders with two ids must do.
bool check_id_is_the_orders(Bench& bench, const Canary& canary, const std::string& id) {
  if (!bench.policy().deletes_by_id || is_success(bench.prober.look_at_delete_url(canary, {id}).status()))
    return true;
  const auto second = bench.place("second order", 1);
  if (second) bench.prober.look_up_after(second->creation, second->canary);
  return second && bench.remove("delete second", second->canary);
}

/// Without a lookup and without a refusal of duplicates, only a GET can show that a DELETE has worked.
void check_delete_is_seen(Bench& bench, const Canary& canary, const std::string& id) {
  if (bench.policy().has_lookup || !bench.policy().accepts_duplicates) return;
  const CallResult there = bench.prober.look_at_delete_url(canary, {id});
  if (!bench.prober.shows_only(there, canary)) return;
  bench.prober.note_survivor(canary, id);
  bench.prober.distrust_deletes();
  bench.report.wrong("delete", there,
                     "The DELETE reported success, but its URL still shows the order. Give --lookup-url.");
}

/// Returns whether one order is left of simultaneous duplicates.
bool probe_race(Bench& bench) {
  const Canary canary = bench.canary(1);
  // Where duplicates are accepted there is no race, but one more order shows whether ids are given out again.
  const bool is_race = !bench.policy().accepts_duplicates;
  if (!is_race && bench.policy().no_delete) return false;
  const std::vector<CallResult> results = bench.prober.create_at_once(canary, is_race ? kRacers : 1);
  const auto first = std::ranges::find_if(results, takes_order, &CallResult::meaning);
  if (first == results.end()) return false;
  const std::size_t orders =
      std::max<std::size_t>(std::ranges::count(results, Meaning::created, &CallResult::meaning),
                            bench.prober.look_up_after(*first, canary).records.size());
  if (!bench.policy().no_delete) bench.try_to_remove(canary);
  if (!is_race) return false;
  const std::string fact =
      fmt::format("{} simultaneous duplicates left {} order{}", kRacers, orders, orders == 1 ? "" : "s");
  if (orders <= 1) {
    bench.report.ok("race", fact);
  } else if (bench.policy().atomic_create) {
    bench.report.wrong("race", fact + ". Take --atomic-create away, or add --accepts-duplicates.");
  } else {
    bench.report.warn("race", fact + ". The proxy sends one at a time, but --atomic-create must stay off.");
  }
  return orders == 1;
}

/// Whether a second consumer can have an order under the first one's reference, out of its sight and reach.
bool probe_scope(Bench& bench, const std::shared_ptr<const Envelope>& second_consumer) {
  const auto first = bench.place("scope", 0);
  if (!first) return false;
  Canary second = first->canary;
  second.envelope = second_consumer;
  bool are_apart = false;
  if (!bench.prober.finds(second)) {
    const CallResult result = bench.prober.create(second);
    if (takes_order(result.meaning)) {
      // If the second consumer's DELETE has hit the first one's order too, that is no longer there to delete.
      are_apart = bench.try_to_remove(second).is_done() &&
                  bench.try_to_remove(first->canary).result.meaning == Meaning::deleted;
    } else if (result.meaning != Meaning::duplicate && result.meaning != Meaning::rejected &&
               result.meaning != Meaning::failed) {
      return bench.report.wrong("scope", result,
                                "The second credential cannot place an order. Check --second-header.");
    }
  }
  bench.try_to_remove(first->canary);
  if (!are_apart && bench.policy().scope == Scope::consumer)
    return bench.report.wrong(
        "scope", "The two credentials share their references. Take --reference-scope consumer away.");
  bench.report.ok("scope", are_apart ? "each credential has its own references"
                                     : "the two credentials share their references");
  return are_apart;
}

void judge_deletes(Bench& bench, const Canary& canary, bool id_is_reference) {
  const Prober::Habits& habits = bench.prober.habits();
  const Policy policy = bench.policy();
  const CallResult accepted{.fate = CallResult::Fate::answered,
                            .response = std::make_shared<const Response>(Response{.status = 202})};
  const bool is_described =
      reread(bench.draft.config(), Verb::remove, canary, accepted).meaning == Meaning::deleted;
  if (habits.has_slow_202 && is_described) {
    bench.report.wrong(
        "delete", "A DELETE that answers 202 is not done yet. Take that entry out of answers in [delete].");
  } else if (habits.has_slow_202) {
    bench.report.ok("delete", "a DELETE answers 202 and is done later, so the proxy waits for it");
  } else if (habits.prompt_202s >= kPrompt202s && !is_described && policy.has_lookup) {
    const Setting rule = answer_rule(Verb::remove, "status = 202", Meaning::deleted,
                                     "Each DELETE answered 202 and was done at once.");
    // Under load it may be slower and get repeated, and a late repeat must not be able to hit a new order.
    if (policy.deletes_by_id && !id_is_reference && !habits.reuses_ids) {
      bench.offer("delete", rule);
    } else {
      bench.report.warn("delete", rule.why +
                                      " Is that so under any load? If not, a late DELETE could hit a new "
                                      "order, so the proxy waits. Only if it is certain: " +
                                      rule.instruction());
    }
  }

  if (!policy.deletes_by_id) return;
  const std::string reuse =
      "The legacy gives a deleted order's id to the next order. A DELETE that is repeated because its answer "
      "was lost could hit that one. Delete by {reference} if the legacy can";
  if (!habits.reuses_ids) {
    bench.report.ok("ids", "no order got the id of a deleted one");
  } else if (policy.has_lookup) {
    bench.report.warn("ids", reuse + ".");
  } else {
    bench.report.wrong("ids", reuse + ", or give --lookup-url.");
  }
  if (!policy.has_lookup) {
    bench.report.warn(
        "lost answers",
        "The DELETE needs {id}, and without a lookup only the answer to the POST names it. Every "
        "order whose answer is lost will be stuck. Give --lookup-url.");
  }
}

}  // namespace

std::optional<Setting> total_for(const Draft& draft, const Canary& canary, const CallResult& list) {
  for (const std::string& place : list.response ? usual_totals(list) : std::vector<std::string>{}) {
    Setting total{
        "lookup.total",
        {json_string(place)},
        fmt::format("The lookup also shows orders that were not asked for, and says at {} how many match.",
                    place)};
    if (reread(draft.with(total).config(), Verb::lookup, canary, list).meaning == Meaning::absent)
      return total;
  }
  return std::nullopt;
}

Findings run_trial(Bench& bench, const std::shared_ptr<const Envelope>& second_consumer) {
  const auto first = check_miss(bench) ? bench.place("create", 0) : std::nullopt;
  const auto id = first ? check_found(bench, *first) : std::nullopt;
  if (!id) return {};
  const Canary& canary = first->canary;
  const bool deletes = !bench.policy().no_delete;
  if ((deletes && !check_id_is_the_orders(bench, canary, *id)) || !probe_refusals(bench, *first)) return {};
  if (deletes) {
    if (!bench.remove("delete", canary)) return {};
    check_delete_is_seen(bench, canary, *id);
    check_delete_of_nothing(bench, canary);
    if (!bench.report.is_well() || !check_reference_is_freed(bench, canary, *id)) return {};
  }
  const Findings findings{
      .keeps_one_in_a_race = probe_race(bench),
      .keeps_consumers_apart = deletes && second_consumer && probe_scope(bench, second_consumer)};
  const bool id_is_reference = canary.has_mark(*id);
  probe_references(bench, canary, id_is_reference);
  if (deletes) judge_deletes(bench, canary, id_is_reference);
  return findings;
}

}  // namespace order_proxy::probing
