#include "commands/init/reach_tester.hpp"

#include <fmt/format.h>

#include "util/text/unicode.hpp"

namespace order_proxy::probing {

ReachTester::ReachTester(Bench& bench, bool id_is_reference)
    : bench_(bench),
      deletes_by_path_(policy().deletes_by_path || (policy().id_is_in_path && id_is_reference)) {
  if (holds_path()) plain_miss_ = shape_of(prober_.look_by_path(sample_.padded()));
}

std::optional<Miss> ReachTester::miss_from_afar(const Canary& canary) {
  if (const CallResult seen = prober_.look_up(canary);
      policy().has_lookup && seen.meaning != Meaning::absent) {
    if (!prober_.shows_only(seen, anchor_)) return Miss{Verb::lookup, "its lookup gets " + outcome_of(seen)};
    // The legacy may cut the reference when it saves it too, and only an order can show that.
    const bool is_removable = policy().deletes_by_id && !holds_path() && !bench_.success.legacy_id.empty();
    if (!is_removable) return Miss{Verb::lookup, "its lookup shows another order", true};
  }
  const Verb by_path = policy().looks_up_by_path ? Verb::lookup : Verb::remove;
  if (holds_path()) {
    const CallResult seen = prober_.look_by_path(canary);
    if (shape_of(seen) != plain_miss_) {
      if (is_success(seen.status())) return Miss{by_path, "its path leads to another order", true};
      return Miss{by_path,
                  fmt::format("its path gets a {} that is not the answer for a missing order", seen.status()),
                  true};
    }
  }
  if (policy().deletes_by_query && prober_.shows_only(prober_.look_at_delete_url(canary, {}), anchor_))
    return Miss{Verb::remove, "the URL of its DELETE leads to another order", true};
  return std::nullopt;
}

std::string ReachTester::stored_mark(const Canary& canary, const CallResult& creation,
                                     const CallResult& seen) {
  const std::string whole = ascii_lowered(canary.mark);
  for (const CallResult* answer : {&creation, &seen}) {
    for (const Place& place : places_in(*answer)) {
      const std::string value = ascii_lowered(place.value);
      const bool is_named = place.name == sample_.field() && !place.list && answer == &creation;
      if (is_named || (value.size() >= anchor_.mark.size() && whole.starts_with(value))) return place.value;
    }
  }
  // A shorter start might be a real order's reference.
  for (std::size_t length = anchor_.mark.size();
       policy().has_lookup && is_ascii(canary.mark) && length < canary.mark.size(); ++length) {
    const std::string start = canary.mark.substr(0, length);
    if (prober_.finds(sample_.renamed(canary, start))) return start;
  }
  return canary.mark;
}

Outcome ReachTester::try_out(std::string_view step, const Canary& canary) {
  const CallResult creation = bench_.try_to_place(step, canary);
  if (!takes_order(creation.meaning)) return {};
  Outcome outcome{.is_taken = true, .stored = canary.mark};
  const CallResult seen = prober_.look_up_after(creation, canary);
  const auto is_found = [&] { return prober_.finds(canary); };
  const bool is_missed =
      policy().has_lookup && seen.meaning != Meaning::found && !bench_.mend_spelling(step, canary, is_found);
  if (is_missed)
    outcome.miss = {Verb::lookup, "the lookup of an order that exists gets " + outcome_of(seen),
                    seen.meaning == Meaning::absent};
  if (policy().no_delete) return outcome;

  if (is_missed || !policy().has_lookup) outcome.stored = stored_mark(canary, creation, seen);
  const auto is_spelt_so = [&] {
    return in_case(canary.mark, prober_.resource().dialect.letter_case) == outcome.stored;
  };
  Canary stored = canary;
  if (outcome.stored != canary.mark && !is_spelt_so() &&
      (is_missed || !bench_.mend_spelling(step, canary, is_spelt_so))) {
    stored = sample_.renamed(canary, outcome.stored);
    stored.is_unguessable &= stored.mark.size() >= anchor_.mark.size();
    prober_.note_move(canary, stored);
    if (!outcome.miss) outcome.miss = {Verb::remove, "the legacy saves it as " + stored.mark, true};
  }
  if (const Prober::Removal removal = bench_.try_to_remove(stored); !removal.is_done() && !outcome.miss)
    outcome.miss = {Verb::remove, "its DELETE ends with " + outcome_of(removal.result), !policy().has_lookup};
  if (!outcome.miss && !policy().has_lookup && !is_freed(step, canary))
    outcome.miss = {Verb::remove, "its DELETE reports success, but the reference stays in use", true};
  return outcome;
}

bool ReachTester::is_freed(std::string_view step, const Canary& canary) {
  if (takes_order(bench_.try_to_place(step, canary).meaning)) return bench_.try_to_remove(canary).is_done();
  prober_.note_survivor(canary, "");
  return false;
}

}  // namespace order_proxy::probing
