#include "commands/init/prober.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "commands/init/guesses.hpp"
#include "core/protocol/reference.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::probing {
namespace {

std::string why_not_deleted(const CallResult& result) {
  switch (result.meaning) {
    case Meaning::absent:
      return "The order exists, yet its DELETE finds nothing. After a time-out the proxy would read this 404 "
             "as \"removed\", and leave a ghost order. Mend --delete-url. Or --reference is not the unique "
             "field, and the order was placed under the sample's own reference.";
    case Meaning::unauthorized:
      return "This client key cannot delete orders, though it may create them. Ask for one that can.";
    case Meaning::refused:
      return "The legacy cannot delete an order this way. If it cancels at another URL, give --delete-url; "
             "if by another method, describe that under [delete]. If it cannot delete at all, see "
             "--no-delete.";
    default:
      return "The legacy cannot delete the order, or not now. The proxy would keep trying, and the reference "
             "would be blocked meanwhile. If this answer does mean success, describe it under [delete].";
  }
}

/// The record with this id, or else the first. Null if there is none.
const Record* record_of(const CallResult& seen, const std::string& id) {
  const auto same = std::ranges::find(seen.records, id, &Record::id);
  if (same != seen.records.end()) return &*same;
  return seen.records.empty() ? nullptr : &seen.records.front();
}

/// Whether `now` shows that the order with this id has gone since the lookup gave `seen`.
bool shows_removal(const CallResult& seen, const CallResult& now, const std::string& id) {
  const Record* before = record_of(seen, id);
  const Record* after = record_of(now, id);
  const bool shows_others =
      before != nullptr && after != nullptr &&
      (now.records.size() < seen.records.size() || protocol::ids_differ(before->id, after->id));
  return now.meaning == Meaning::absent || shows_others ||
         (now.meaning == Meaning::deleted && now.status() != 202);
}

Prober::Removal unsent(std::string advice) {
  return {{.cause = "no DELETE was sent"}, std::move(advice)};
}

}  // namespace

Prober::Placed& Prober::entry_of(const Canary& canary) {
  const auto found = std::ranges::find_if(placed_, [&](const Placed& placed) {
    return placed.canary.reference == canary.reference && placed.canary.envelope == canary.envelope;
  });
  return found != placed_.end() ? *found : placed_.emplace_back(Placed{canary});
}

// Notices a legacy that gives the id of a deleted order out again.
void Prober::compare_id(const Canary& canary, const std::string& id) {
  if (id.empty() || canary.has_mark(id)) return;
  const auto [owner, is_new] = owners_.try_emplace(id, canary.reference);
  const auto has_it = [&](const Placed& placed) {
    return placed.canary.reference == owner->second && std::ranges::count(placed.orders, id, &Made::id) > 0;
  };
  // An id that two orders have at once is no id, and does not count as reused.
  if (is_new || owner->second == canary.reference || std::ranges::any_of(placed_, has_it)) return;
  habits_.reuses_ids = true;
  owner->second = canary.reference;
}

std::vector<CallResult> Prober::create_at_once(const Canary& canary, int copies) {
  Placed& placed = entry_of(canary);
  placed.was_tried = false;
  // If the wait is interrupted, the POST stays open.
  const bool was_open = std::exchange(placed.may_yet_land, true);
  std::vector<CallResult> results = post(canary, copies);
  placed.may_yet_land = was_open;
  for (const CallResult& result : results) {
    placed.is_unclear |= result.meaning == Meaning::failed || result.meaning == Meaning::unknown;
    placed.may_yet_land |= result.meaning == Meaning::unknown && !is_success(result.status());
    placed.was_accepted |= result.meaning == Meaning::accepted;
    placed.has_latest_post = false;
    if (!takes_order(result.meaning)) continue;
    // The id in a 202 may be a job's.
    const std::string id = result.meaning == Meaning::created ? result.legacy_id : "";
    const bool is_repeat =
        id.empty() ? !placed.orders.empty() : std::ranges::count(placed.orders, id, &Made::id) > 0;
    placed.has_latest_post = id.empty() || !is_repeat;
    if (placed.has_latest_post) placed.orders.push_back({id});
    compare_id(canary, id);
    // A legacy that answers 2xx for an order that it had already may have done so the first time too.
    if (is_repeat && !canary.is_unguessable && !policy().has_lookup) {
      placed.orders.clear();
      placed.is_unclear = true;
    }
  }
  return results;
}

// Whatever the lookup shows under an unguessable reference is ours. Under another reference, the records are
// ours only if our POSTs account for them all.
void Prober::adopt_records(Placed& placed, const CallResult& seen) {
  if (seen.meaning != Meaning::found) return;
  const bool is_ours =
      placed.canary.is_unguessable && std::ranges::all_of(seen.records, &Record::shows_reference);
  while (is_ours && placed.orders.size() < seen.records.size()) placed.orders.emplace_back();
  if (placed.orders.size() < seen.records.size()) return;
  lookup_has_found_ = true;
  for (const Record& record : seen.records) {
    const auto nameless = std::ranges::find_if(placed.orders, [](const Made& order) {
      return order.id.empty() && order.state == Made::State::there;
    });
    if (nameless == placed.orders.end() || std::ranges::count(placed.orders, record.id, &Made::id) > 0)
      continue;
    nameless->id = record.id;
    compare_id(placed.canary, record.id);
  }
}

CallResult Prober::look_up_after(const CallResult& creation, const Canary& canary) {
  const Instant give_up_at = in(creation.meaning == Meaning::accepted ? policy().deadline : Duration{});
  CallResult seen = look_up(canary);
  while (seen.meaning == Meaning::absent && pause_before(give_up_at)) seen = look_up(canary);
  adopt_records(entry_of(canary), seen);
  return seen;
}

std::optional<CallResult> Prober::delete_again(const Canary& canary) {
  if (delete_url_ != DeleteUrl::given || policy().deletes_by_id || policy().deletes_by_record)
    return std::nullopt;
  return send_delete(canary, {});
}

void Prober::note_id(const Canary& canary, const std::string& id) {
  entry_of(canary).orders = {{id}};
  compare_id(canary, id);
}

void Prober::note_survivor(const Canary& canary, const std::string& id) {
  note_id(canary, id);
  entry_of(canary).was_tried = true;
}

void Prober::distrust_deletes() {
  for (Placed& placed : placed_) placed.is_unclear |= placed.is_gone_unseen;
}

void Prober::note_move(const Canary& canary, const Canary& stored) {
  Placed& placed = entry_of(canary);
  Placed& other = entry_of(stored);
  for (const Made& order : std::exchange(placed.orders, {})) {
    other.orders.push_back(order);
    if (owners_.contains(order.id)) owners_[order.id] = stored.reference;
  }
  other.is_unclear |= std::exchange(placed.is_unclear, false);
}

void Prober::doubt_latest_post(const Canary& canary) {
  Placed& placed = entry_of(canary);
  if (!std::exchange(placed.has_latest_post, false) || placed.orders.empty()) return;
  placed.orders.pop_back();
  placed.is_unclear = true;
}

Prober::Removal Prober::remove(const Canary& canary) {
  Placed& placed = entry_of(canary);
  Removal removal = remove_orders(placed);
  placed.was_tried = !removal.is_done();
  placed.is_gone_unseen |= removal.is_done() && !placed.orders.empty() && !policy().has_lookup;
  if (!removal.is_done()) return removal;
  // Each 202 has an entry in `orders`. An order that was not there to be deleted may still be in a queue.
  const bool is_one_unseen = policy().has_lookup
                                 ? std::ranges::count(placed.orders, Made::State::there, &Made::state) > 0
                                 : placed.orders.size() > 1;
  placed.may_yet_land |= placed.was_accepted && is_one_unseen;
  placed.orders.clear();
  placed.is_unclear = false;
  return removal;
}

// One DELETE may have removed several orders, and a POST may have replaced an earlier one.
bool Prober::may_be_left(const Canary& canary, const Made& order, bool is_missed, bool has_deleted) {
  if (order.state == Made::State::gone || (is_missed && order.state == Made::State::asked_to_go))
    return false;
  return !is_missed || !has_deleted ||
         (policy().deletes_by_id && shows_only(look_at_delete_url(canary, {order.id}), canary));
}

Prober::Removal Prober::remove_orders(Placed& placed) {
  const Canary& canary = placed.canary;
  Removal removal;
  for (bool has_deleted = false;; has_deleted = true) {
    CallResult seen = look_up(canary);
    adopt_records(placed, seen);
    const bool is_missed = seen.meaning == Meaning::absent && lookup_has_found_;
    if (placed.orders.empty() && (is_missed || !placed.is_unclear)) return {std::move(seen)};
    if (placed.orders.empty())
      return {std::move(seen), "Nothing shows whose order a DELETE would hit, so none was sent."};
    if (policy().no_delete || delete_url_ == DeleteUrl::unknown) return unsent("No way to delete is known.");

    const auto is_left = [&](const Made& order) {
      return may_be_left(canary, order, is_missed, has_deleted);
    };
    std::ranges::stable_partition(placed.orders, [&](const Made& order) {
      return std::ranges::count(seen.records, order.id, &Record::id) > 0;
    });
    const auto next = std::ranges::find_if(placed.orders, is_left);
    if (next == placed.orders.end()) return has_deleted ? removal : Removal{std::move(seen)};

    Removal another = delete_one(placed, *next, seen);
    const bool was_gone = has_deleted && !policy().has_lookup && another.result.meaning == Meaning::absent;
    if (!another.is_done() && !was_gone) return another;
    next->state = Made::State::gone;
    if (!was_gone) removal = std::move(another);
  }
}

// Every first DELETE of an order passes here. `seen` is what the lookup has just shown of the canary.
std::optional<Prober::Removal> Prober::objection_to_delete(const Placed& placed, const Target& target,
                                                           const CallResult& seen) {
  const Canary& canary = placed.canary;
  const bool is_by_id = policy().deletes_by_id;
  if (is_by_id && protocol::flaw_of_reference(target.id))
    return unsent("The order has no usable id. Mend --legacy-id or --lookup-id.");
  const auto is_anothers = [&](const Record& record) {
    return std::ranges::all_of(placed.orders,
                               [&](const Made& order) { return protocol::ids_differ(order.id, record.id); });
  };
  if (!is_by_id && !canary.is_unguessable &&
      (seen.records.size() > placed.orders.size() || std::ranges::any_of(seen.records, is_anothers)))
    return Removal{seen, "Another order has this reference too, so no DELETE was sent."};
  const bool is_guessed = delete_url_ == DeleteUrl::guessed;
  // A legacy may ignore a filter that it does not know, and then the DELETE removes every order.
  const bool is_by_path =
      policy().deletes_by_path &&
      !resource().delete_url.holds(Template::Placeholder::reference, Template::Part::query);
  // A legacy may cut a reference at a sign. If the sign comes first, the path of all orders is left.
  if (!is_by_id && !is_guessed && is_by_path && canary.is_unguessable && !is_unusual(canary.mark[0]))
    return std::nullopt;

  // A wrong --legacy-id may point at a customer's number, which is some other order's id.
  CallResult there = look_at_delete_url(canary, target);
  if (shows_only(there, canary)) return std::nullopt;
  if (is_guessed || is_success(there.status())) {
    return Removal{std::move(there),
                   "What is at --delete-url does not mention the test order, or shows other orders too, so "
                   "no DELETE was sent. Check that URL and --legacy-id."};
  }
  if (!is_by_id && !is_by_path && resource().dialect.removal.method == "DELETE") {
    return Removal{std::move(there),
                   "No GET shows that --delete-url leads to the test order alone, so no DELETE was sent. If "
                   "the legacy can, delete by {id} or by a {reference} in the path."};
  }
  const bool is_by_reference = !is_by_id || canary.has_mark(target.id);
  if (is_by_reference && !canary.is_unguessable && is_number(canary.mark)) {
    return Removal{std::move(there),
                   "This reference may be another order's id, and no GET shows what --delete-url leads to, "
                   "so no DELETE was sent. Choose a --canary with a letter, or delete by {id}."};
  }
  const auto is_of_another_canary = [&](const auto& owner) {
    return owner.first != target.id && owner.second != canary.reference;
  };
  if (is_by_reference || std::ranges::any_of(owners_, is_of_another_canary)) return std::nullopt;
  return Removal{std::move(there),
                 "A second order did not get an id of its own, so no DELETE was sent. Check --legacy-id."};
}

Prober::Removal Prober::delete_one(Placed& placed, Made& order, const CallResult& seen) {
  Target target{order.id};
  if (const Record* record = record_of(seen, order.id)) target.record = record->values;
  if (auto objection = objection_to_delete(placed, target, seen)) {
    placed.ids_are_doubtful = true;
    return std::move(*objection);
  }
  CallResult answer = send_delete(placed.canary, target);
  if (answer.meaning != Meaning::deleted && answer.status() != 202) return {answer, why_not_deleted(answer)};
  order.state = Made::State::asked_to_go;
  return await_removal(placed.canary, target, seen, std::move(answer));
}

Duration Prober::wait_for_removal(bool is_accepted) const {
  if (has_waited_in_vain_) return {};
  return is_accepted ? policy().settle : policy().deadline;
}

Prober::Removal Prober::await_removal(const Canary& canary, const Target& target, const CallResult& seen,
                                      CallResult answer) {
  const Record* before = record_of(seen, target.id);
  const bool is_accepted = answer.status() == 202;
  if (before == nullptr && !is_accepted) return {std::move(answer)};
  const bool may_repeat = delete_url_ == DeleteUrl::given && !policy().deletes_by_id;
  const Instant give_up_at = in(wait_for_removal(is_accepted));
  for (bool is_first = true;; is_first = false) {
    CallResult now = before != nullptr ? look_up(canary)
                     : may_repeat      ? send_delete(canary, target)
                                       : look_at_delete_url(canary, target);
    if (shows_removal(seen, now, target.id)) {
      if (!is_accepted) return {std::move(answer)};
      const bool is_prompt = is_first && find_header(answer.response->headers, "Location") == nullptr;
      habits_.prompt_202s += is_prompt ? 1 : 0;
      habits_.has_slow_202 |= !is_prompt;
      return {std::move(now)};
    }
    const Record* after = record_of(now, target.id);
    auto sign = before != nullptr && after != nullptr ? sign_of_deletion(*before, *after) : std::nullopt;
    habits_.has_slow_202 |= is_accepted && !is_first;
    if (!sign && now.response && pause_before(give_up_at)) continue;
    has_waited_in_vain_ |= !sign;
    return {std::move(now),
            "The DELETE reported success, but nothing says that the order is gone. Either the legacy cannot "
            "delete, and --delete-url answers 2xx without deleting, or --lookup-url must leave out cancelled "
            "orders.",
            std::move(sign)};
  }
}

void Prober::clean_up(Report& report) {
  const auto may_be_left = [](const Placed& placed) { return !placed.orders.empty() || placed.is_unclear; };
  try {
    for (const Placed& placed : placed_) {
      if (!placed.was_tried && (may_be_left(placed) || placed.was_accepted || placed.may_yet_land))
        remove(placed.canary);
    }
  } catch (const std::runtime_error& error) {
    report.wrong("clean up", error.what());
  }
  for (const Placed& placed : placed_) {
    if (!may_be_left(placed) && !placed.may_yet_land) continue;
    std::vector<std::string> ids;
    for (const Made& order : placed.orders) {
      if (!order.id.empty() && order.state != Made::State::gone && !placed.ids_are_doubtful)
        ids.push_back(order.id);
    }
    report.say(fmt::format("The test order {}{} may still be at the legacy. Remove it by hand.",
                           placed.canary.reference.text,
                           ids.empty() ? "" : fmt::format(" (id {})", fmt::join(ids, ", "))));
  }
}

}  // namespace order_proxy::probing
