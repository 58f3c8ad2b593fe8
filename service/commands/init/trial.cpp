#include "commands/init/trial.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commands/init/places.hpp"
#include "commands/init/reference_probes.hpp"

namespace order_proxy::probing {
namespace {

bool is_placed(const CallResult& result) {
  return takes_order(result.meaning);
}

bool is_refusal(const CallResult& result) {
  return result.meaning == Meaning::duplicate || result.meaning == Meaning::rejected;
}

std::string_view why_not_created(const CallResult& result) {
  switch (result.meaning) {
    case Meaning::unsent: return "The legacy cannot be reached. Check --legacy-url.";
    case Meaning::unauthorized: return "The legacy refuses the client key. Check --header.";
    case Meaning::no_route: return "The legacy takes no orders at this URL. Check --legacy-url.";
    case Meaning::later: return "The legacy keeps asking for another try. Run this again later.";
    case Meaning::duplicate:
      return "The legacy has this order already, and it was left alone. If the reference is new, the unique "
             "field "
             "is another one: check --reference.";
    case Meaning::rejected:
      return "The legacy refuses the sample. If it minds the form of the reference, choose two with "
             "--canary.";
    default: break;
  }
  if (result.status() / 100 == 3)
    return "The proxy follows no redirect. Give --legacy-url the URL that this one leads to.";
  if (is_success(result.status())) {
    return "The answer has no usable id, so nothing shows that an order was made. Point --legacy-id at the "
           "id, or "
           "say --legacy-id none. If this is an error, describe it under [create].";
  }
  return "The legacy failed. Check the sample, and --legacy-url down to its last slash. Unless a lookup "
         "shows the canary, nothing says whose order a DELETE would hit, and none is sent.";
}

bool check_free(const Bench& bench, const Canary& canary) {
  if (!bench.prober.policy().has_lookup) return true;
  const CallResult result = bench.prober.look_up(canary);
  std::string_view advice =
      "The lookup of a free reference must answer 404, 410 or an empty list with no next page, or no order "
      "is sent. "
      "Check --lookup-url, --lookup-items and --header, or describe this answer under [lookup].";
  if (result.meaning == Meaning::other) advice = "The search ignores its filter. Mend --lookup-url.";
  if (result.meaning == Meaning::found) {
    advice =
        "The lookup finds an order that was not created yet. Either the canary's reference is in use, or the "
        "lookup ignores the reference: mend --lookup-url or --lookup-reference.";
  }
  return bench.report.expect("lookup first", result, result.meaning == Meaning::absent, advice);
}

/// Returns the order's id, or nothing if the lookup does not show the order as the rules need it.
std::optional<std::string> check_found(const Bench& bench, const Canary& canary, const CallResult& creation) {
  auto& [prober, report, sample, second_consumer] = bench;
  if (!prober.policy().has_lookup) return creation.legacy_id;
  const CallResult seen = prober.look_up_after(creation, canary);
  if (!report.expect(
          "lookup", seen, seen.meaning == Meaning::found && seen.records.size() == 1,
          "The order exists, yet the lookup does not show it, and it alone. The proxy would take references "
          "that are in use for free, and might delete their orders. Mend --lookup-url."))
    return std::nullopt;

  const Record& record = seen.records.front();
  if (!creation.legacy_id.empty() && record.id != creation.legacy_id &&
      (!record.id.empty() || prober.policy().deletes_by_id)) {
    report.wrong(
        "lookup's id", seen,
        fmt::format("The order's id is {}, but the lookup shows '{}'. Mend --lookup-id or --legacy-id.",
                    creation.legacy_id, record.id));
    return std::nullopt;
  }
  if (!record.shows_reference) {
    report.warn(
        "lookup",
        "The lookup's record shows no reference at --lookup-reference, so it cannot identify an order "
        "whose answer was lost. Where a DELETE needs that, the order will be stuck.");
  }
  Canary shorter = canary;
  shorter.reference.text.pop_back();
  if (const CallResult near = canary.is_random ? prober.look_up(shorter) : CallResult{};
      shows_only(near, canary.reference)) {
    report.wrong("lookup", near,
                 "The lookup matches part of a reference, so PO-10 would block PO-1 for good. Have "
                 "--lookup-url ask for an exact match.");
  }
  return record.id;
}

void check_delete_of_nothing(const Bench& bench, const Canary& canary) {
  if (!bench.prober.may_delete_unseen()) return;
  const CallResult result = bench.prober.delete_nothing(canary);
  const bool has_lookup = bench.prober.policy().has_lookup;
  if (has_lookup && result.meaning == Meaning::refused) {
    return bench.report.warn(
        "delete again",
        fmt::format("A DELETE of what is not there gets {}, so an order that the legacy never saved "
                    "will be stuck. Describe that answer as absent under [delete].",
                    result.status()));
  }
  bench.report.expect(
      "delete again", result,
      result.meaning == Meaning::absent || result.meaning == Meaning::deleted ||
          (has_lookup && result.meaning == Meaning::failed),
      "A DELETE of what is not there must mean absent or deleted, or orders that the legacy never saved "
      "would not settle. Describe this answer under [delete].");
}

bool check_reference_is_freed(const Bench& bench, const Canary& canary, const std::string& old_id) {
  const CallResult anew = bench.prober.create(canary);
  if (!is_placed(anew) && !bench.prober.policy().has_lookup) bench.prober.note_survivor(canary, old_id);
  if (!bench.report.expect(
          "create again", anew, is_placed(anew),
          "The DELETE reported success, but the order cannot be placed again. Either --delete-url answers "
          "2xx without deleting, or the legacy keeps the references of deleted orders. Then it cannot "
          "delete as the proxy needs it: see --no-delete."))
    return false;
  if (bench.prober.policy().has_lookup) {
    const CallResult seen = bench.prober.look_up_after(anew, canary);
    if (seen.meaning != Meaning::found) {
      return bench.report.wrong("create again", seen,
                                "The legacy has replayed its old answer, and made no order. Name its "
                                "idempotency header as key-header under [create].");
    }
  }
  if (bench.prober.policy().deletes_by_id && anew.legacy_id == old_id && old_id != canary.reference.text) {
    bench.report.warn(
        "create again",
        "The legacy gives a deleted order's id to the next order. A DELETE that is repeated "
        "because its answer was lost could hit that one. Delete by {reference} if the legacy can.");
  }
  return remove(bench, "clean up", canary);
}

/// Returns the canary's id if the legacy has done all that the rules expect.
std::optional<std::string> try_life_of_an_order(const Bench& bench, const Canary& canary) {
  Prober& prober = bench.prober;
  if (!check_free(bench, canary)) return std::nullopt;
  const auto creation = place(bench, "create", canary);
  auto id = creation ? check_found(bench, canary, *creation) : std::nullopt;
  if (!id || !check_duplicate(bench, prober.create(canary))) return std::nullopt;
  if (prober.policy().no_delete) return id;

  // Where a GET cannot show whose order an id leads to, two orders with two ids must do.
  if (prober.policy().deletes_by_id && !is_success(prober.look_at_delete_url(canary, *id).status())) {
    const Canary second = bench.sample.canary(1);
    if (!check_free(bench, second) || !place(bench, "second order", second) ||
        !remove(bench, "delete second", second))
      return std::nullopt;
  }
  if (!remove(bench, "delete", canary)) return std::nullopt;
  check_delete_of_nothing(bench, canary);
  return check_reference_is_freed(bench, canary, *id) && bench.report.is_well() ? id : std::nullopt;
}

std::optional<std::size_t> measure_race(const Bench& bench) {
  const Canary canary = bench.sample.canary(1);
  const std::vector<CallResult> results = bench.prober.create_at_once(canary, kRacers);
  const auto first = std::ranges::find_if(results, is_placed);
  if (first == results.end()) return std::nullopt;
  auto orders = static_cast<std::size_t>(std::ranges::count(results, Meaning::created, &CallResult::meaning));
  if (bench.prober.policy().has_lookup)
    orders = std::max(orders, bench.prober.look_up_after(*first, canary).records.size());
  if (!bench.prober.policy().no_delete) bench.prober.remove(canary);
  return orders;
}

/// Whether a second consumer can have an order under the first one's reference, out of its sight and reach.
std::optional<Scope> measure_scope(const Bench& bench) {
  Prober& prober = bench.prober;
  const Canary first = bench.sample.canary(0);
  Canary second = first;
  second.envelope = bench.second_consumer;
  if (!place(bench, "scope", first)) return std::nullopt;
  const bool is_in_sight = prober.policy().has_lookup && prober.look_up(second).meaning == Meaning::found;
  const CallResult result = is_in_sight ? CallResult{} : prober.create(second);
  if (is_placed(result)) {
    // If the second consumer's DELETE has hit the first one's order too, that is no longer there to delete.
    const bool are_apart =
        prober.remove(second).is_done() && prober.remove(first).result.meaning == Meaning::deleted;
    return are_apart ? Scope::consumer : Scope::global;
  }
  prober.remove(first);
  if (is_in_sight || is_refusal(result) || result.meaning == Meaning::failed) return Scope::global;
  bench.report.wrong("scope", result, "The second credential cannot place an order. Check --second-header.");
  return std::nullopt;
}

}  // namespace

std::optional<CallResult> place(const Bench& bench, std::string_view step, const Canary& canary) {
  CallResult result = bench.prober.create(canary);
  if (!is_placed(result)) {
    bench.report.wrong(step, result, why_not_created(result));
    return std::nullopt;
  }
  bench.report.ok(step, fmt::format("{}: {}", canary.reference.text, outcome_of(result)));
  if (result.ended - result.started > bench.prober.policy().deadline)
    bench.report.warn(step,
                      "An order took longer than --deadline, so its consumer would have got a 504 first.");
  return result;
}

bool check_duplicate(const Bench& bench, const CallResult& result) {
  const bool has_lookup = bench.prober.policy().has_lookup;
  if (result.meaning == Meaning::created || (result.meaning == Meaning::accepted && !has_lookup)) {
    return bench.report.wrong(
        "duplicate", result,
        "The legacy accepts duplicates: it took the same reference twice. Check that --reference is "
        "its unique field. If this answer is a refusal, describe it under [create].");
  }
  if (has_lookup && !is_refusal(result) &&
      (result.meaning == Meaning::failed || is_success(result.status()))) {
    bench.report.warn(
        "duplicate",
        fmt::format("A duplicate gets a {} that does not read as a refusal. Only the lookup protects an "
                    "order that v1 makes at the same moment. If the answer can be told from others, describe "
                    "it under [create].",
                    result.status()));
    return true;
  }
  return bench.report.expect(
      "duplicate", result, is_refusal(result),
      "A duplicate must be refused. After any other answer the proxy sends a DELETE, which may hit "
      "the first order. Describe this answer as a duplicate under [create], or give --lookup-url.");
}

bool remove(const Bench& bench, std::string_view step, const Canary& canary) {
  const Prober::Removal removal = bench.prober.remove(canary);
  return bench.report.expect(step, removal.result, removal.is_done(), removal.advice);
}

std::optional<Findings> run_trial(const Bench& bench) {
  const Canary canary = bench.sample.canary(0);
  const auto id = try_life_of_an_order(bench, canary);
  if (!id) return std::nullopt;
  const Policy& policy = bench.prober.policy();
  Findings findings;
  findings.holds_reference_in_path = policy.looks_up_by_path || policy.deletes_by_path ||
                                     (policy.deletes_by_id && id == canary.reference.text);
  findings.orders_after_race = measure_race(bench);
  // Each further canary would stay for good.
  if (policy.no_delete) return findings;
  if (bench.second_consumer) findings.scope = measure_scope(bench);
  if (!bench.sample.is_numeric()) measure_references(bench, findings);
  return findings;
}

}  // namespace order_proxy::probing
