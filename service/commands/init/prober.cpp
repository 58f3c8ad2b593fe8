#include "commands/init/prober.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "commands/init/places.hpp"
#include "core/protocol/reference.hpp"
#include "outbound/legacy/waiting_legacy.hpp"

namespace order_proxy::probing {
namespace {

constexpr Duration kPause{500};

Instant now() {
  return std::chrono::steady_clock::now();
}

std::string why_not_deleted(const CallResult& result) {
  switch (result.meaning) {
    case Meaning::absent:
      return "The order exists, yet its DELETE finds nothing. After a time-out the proxy would read this 404 "
             "as "
             "\"purged\", and leave a ghost order. Mend --delete-url. Or --reference is not the unique "
             "field, and "
             "the order was placed under the sample's own reference.";
    case Meaning::unauthorized:
      return "This client key cannot delete orders, though it may create them. Ask for one that can.";
    case Meaning::refused:
      return "The legacy cannot delete an order this way. If it cancels at another URL, give --delete-url; "
             "if by "
             "another method, describe that under [delete]. If it cannot delete at all, see --no-delete.";
    default:
      return "The legacy cannot delete the order, or not now. The proxy would keep trying, and the reference "
             "would "
             "be blocked meanwhile. If this answer does mean success, describe it under [delete].";
  }
}

}  // namespace

Prober::Prober(const Config& config, DeleteUrl delete_url)
    : delete_url_(delete_url), attempt_key_(first_order_id(wall_clock()), 0) {
  use(config);
}

Prober::~Prober() = default;

void Prober::use(const Config& config) {
  resource_ = config.only_resource();
  legacy_ = std::make_unique<WaitingLegacy>(config);
}

Call Prober::call_of(Verb verb, const Canary& canary, const std::string& id) {
  ++attempt_key_.second;
  return {.verb = verb,
          .reference = canary.reference,
          .legacy_id = id,
          .envelope = canary.envelope,
          .body = verb == Verb::post ? canary.body : nullptr,
          .attempt_key = attempt_key_,
          .send_by = now() + policy().deadline,
          .timeout = verb == Verb::lookup ? policy().deadline : policy().settle};
}

// The probes come in quick succession, so a legacy with a rate limit may ask for patience.
CallResult Prober::send(Call call) {
  const Instant give_up_at = now() + policy().settle;
  for (int tries = 1;; ++tries) {
    CallResult result = legacy_->begin(call).get();
    const Duration wait = std::max(result.retry_after, tries * kPause);
    if (result.meaning != Meaning::later || tries == 5 || now() + wait > give_up_at) return result;
    std::this_thread::sleep_for(wait);
    call.send_by = now() + policy().deadline;
  }
}

Prober::Placed& Prober::entry_of(const Canary& canary) {
  const auto found = std::ranges::find_if(placed_, [&](const Placed& placed) {
    return placed.canary.reference == canary.reference && placed.canary.envelope == canary.envelope;
  });
  return found != placed_.end() ? *found : placed_.emplace_back(Placed{canary});
}

void Prober::record(const Canary& canary, const CallResult& creation) {
  const bool is_ours = takes_order(creation.meaning);
  if (!is_ours && creation.meaning != Meaning::failed && creation.meaning != Meaning::unknown) return;
  Placed& placed = entry_of(canary);
  const std::string& id = creation.legacy_id;
  if (!is_ours) {
    placed.may_yet_land |= creation.meaning == Meaning::unknown && !is_success(creation.status());
    return;
  }
  const bool is_repeat = id.empty() ? !placed.ids.empty() : std::ranges::count(placed.ids, id) > 0;
  if (id.empty() || !is_repeat) placed.ids.push_back(id);
  // A legacy that answers 2xx for an order that it had already may have done so the first time too.
  if (is_repeat && !canary.is_random && !policy().has_lookup) placed.ids.clear();
  compare_id(canary, id);
}

void Prober::compare_id(const Canary& canary, const std::string& id) {
  if (id.empty()) return;
  if (!first_id_) first_id_.emplace(canary.reference, id);
  ids_differ_ |= first_id_->first != canary.reference && first_id_->second != id;
}

CallResult Prober::create(const Canary& canary) {
  CallResult result = send(call_of(Verb::post, canary));
  record(canary, result);
  return result;
}

std::vector<CallResult> Prober::create_at_once(const Canary& canary, int copies) {
  std::vector<std::future<CallResult>> calls(copies);
  for (auto& call : calls) call = legacy_->begin(call_of(Verb::post, canary));
  std::vector<CallResult> results;
  for (auto& call : calls) record(canary, results.emplace_back(call.get()));
  return results;
}

CallResult Prober::look_up(const Canary& canary) {
  return send(call_of(Verb::lookup, canary));
}

CallResult Prober::look_up_after(const CallResult& creation, const Canary& canary) {
  const Instant give_up_at = now() + policy().deadline;
  for (;; std::this_thread::sleep_for(kPause)) {
    CallResult result = look_up(canary);
    if (creation.meaning != Meaning::accepted || result.meaning != Meaning::absent || now() > give_up_at)
      return result;
  }
}

CallResult Prober::look_at_delete_url(const Canary& canary, const std::string& id) {
  // A URL that cancels by another method might take a GET for the same command.
  if (resource_.dialect.removal.method != "DELETE") return {.cause = "its URL was not tried with a GET"};
  Call call = call_of(Verb::lookup, canary, id);
  call.at_delete_url = true;
  return send(std::move(call));
}

bool Prober::is_seen_at_delete_url(const Canary& canary, const std::string& id) {
  return shows_only(look_at_delete_url(canary, id), canary.reference);
}

CallResult Prober::delete_nothing(const Canary& canary) {
  return send(call_of(Verb::remove, canary));
}

void Prober::note_id(const Canary& canary, const std::string& id) {
  entry_of(canary).ids = {id};
  compare_id(canary, id);
}

void Prober::note_survivor(const Canary& canary, const std::string& id) {
  note_id(canary, id);
  entry_of(canary).was_tried = true;
}

void Prober::note_cut(const Canary& canary, const Reference& stored) {
  entry_of(canary).canary.reference = stored;
}

Prober::Removal Prober::remove(const Canary& canary) {
  Placed& placed = entry_of(canary);
  placed.was_tried = true;
  Removal removal = remove_orders(placed);
  if (!removal.is_done()) return removal;
  placed.ids.clear();
  if (!placed.may_yet_land) placed_.remove_if([&](const Placed& other) { return &other == &placed; });
  return removal;
}

// Nobody else knows a random reference, so whatever the lookup shows under it is ours.
void Prober::adopt_what_the_lookup_shows(Placed& placed) {
  const CallResult seen = look_up(placed.canary);
  if (seen.meaning != Meaning::found) return;
  const bool lacks_ids = placed.ids.size() < seen.records.size() || std::ranges::count(placed.ids, "") > 0;
  const bool is_shown = std::ranges::all_of(seen.records, &Record::shows_reference);
  if (!lacks_ids ||
      !(placed.canary.is_random ? is_shown || !placed.ids.empty() : placed.ids.size() == seen.records.size()))
    return;
  placed.ids.clear();
  for (const Record& record : seen.records) placed.ids.push_back(record.id);
}

Prober::Removal Prober::remove_orders(Placed& placed) {
  const Canary& canary = placed.canary;
  if (policy().has_lookup) adopt_what_the_lookup_shows(placed);
  if (placed.ids.empty()) {
    CallResult seen = policy().has_lookup ? look_up(canary) : CallResult{.cause = "there is no lookup"};
    if (seen.meaning == Meaning::absent) return {std::move(seen)};
    return {std::move(seen), "Nothing shows whose order a DELETE would hit, so none was sent."};
  }
  if (policy().no_delete || delete_url_ == DeleteUrl::unknown)
    return {{.cause = "no DELETE was sent"}, "No way to delete is known."};

  Removal removal = delete_one(canary, placed.ids.front());
  for (std::size_t next = 1; removal.is_done() && next < placed.ids.size(); ++next) {
    // One DELETE by reference may have removed them all.
    Removal another = delete_one(canary, placed.ids[next]);
    if (another.is_done() || another.result.meaning != Meaning::absent) removal = std::move(another);
  }
  if (!removal.is_done() || !policy().has_lookup) return removal;
  CallResult seen = look_up(canary);
  if (seen.meaning == Meaning::absent) return removal;
  return {std::move(seen),
          "The DELETE reported success, but the lookup does not say that the order is gone. Either the "
          "legacy cannot "
          "delete, and --delete-url answers 2xx without deleting, or --lookup-url must leave out cancelled "
          "orders."};
}

// A wrong --legacy-id may point at a customer's number, which is some other order's id.
std::optional<Prober::Removal> Prober::objection_to_delete(const Canary& canary, const std::string& id) {
  const bool is_by_id = policy().deletes_by_id;
  if (is_by_id && protocol::flaw_of_reference(id))
    return Removal{{.cause = "no DELETE was sent"},
                   "The order has no usable id. Mend --legacy-id or --lookup-id."};
  const bool is_guessed = delete_url_ == DeleteUrl::guessed;
  if (!is_by_id && !is_guessed) return std::nullopt;

  CallResult seen = look_at_delete_url(canary, id);
  if (shows_only(seen, canary.reference)) return std::nullopt;
  if (is_guessed || is_success(seen.status())) {
    return Removal{
        std::move(seen),
        "What is at --delete-url does not mention the canary, so no DELETE was sent. Check that URL and "
        "--legacy-id."};
  }
  if (ids_differ_ || !resource_.dialect.id) return std::nullopt;
  return Removal{std::move(seen),
                 "A second order did not get an id of its own, so no DELETE was sent. Check --legacy-id."};
}

Prober::Removal Prober::delete_one(const Canary& canary, const std::string& id) {
  if (auto objection = objection_to_delete(canary, id)) {
    entry_of(canary).ids_are_doubtful = true;
    return std::move(*objection);
  }
  const Instant give_up_at = now() + policy().deadline;
  CallResult result = send(call_of(Verb::remove, canary, id));
  // The legacy deletes in its own time after a 202, so it is asked until the order is gone.
  for (const bool is_accepted = result.status() == 202; is_accepted && now() < give_up_at;) {
    std::this_thread::sleep_for(kPause);
    CallResult again = policy().has_lookup ? look_up(canary) : send(call_of(Verb::remove, canary, id));
    if (again.meaning == Meaning::absent || again.meaning == Meaning::deleted) return {std::move(again)};
  }
  std::string advice = result.meaning == Meaning::deleted ? "" : why_not_deleted(result);
  return {std::move(result), std::move(advice)};
}

void Prober::clean_up(Report& report) {
  for (const Placed& placed : std::list(placed_)) {
    if (!placed.was_tried) remove(placed.canary);
  }
  for (Placed& placed : placed_) {
    std::erase_if(placed.ids, [&](const std::string& id) { return id.empty() || placed.ids_are_doubtful; });
    report.say(fmt::format("The order {}{} may still be at the legacy. Remove it by hand.",
                           placed.canary.reference.text,
                           placed.ids.empty() ? "" : fmt::format(" (id {})", fmt::join(placed.ids, ", "))));
  }
}

}  // namespace order_proxy::probing
