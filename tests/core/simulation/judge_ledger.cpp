#include "core/simulation/judge.hpp"

namespace order_proxy::simulation::judge {
namespace {

Owner owner_of(const Order& order) {
  return {order.consumer, order.reference};
}

const Order* find_order(const Fence& fence, OrderId id) {
  const auto found = std::ranges::find(fence.orders, id, &Order::id);
  return found == fence.orders.end() ? nullptr : &*found;
}

/// Whether nothing could have told the proxy that its lookup is blind to this order: the legacy never said
/// that it made the order, and shows the consumer's other orders, or has none of them to show.
bool could_not_be_noticed(const History& history, const Row& row) {
  const bool is_key_blind = history.plan.quirk == Plan::Quirk::blind_key && row.client == 0;
  if (row.was_reported || !(row.is_draft || is_key_blind)) return false;
  return row.is_draft || std::ranges::none_of(history.dossiers, [&](const Dossier& dossier) {
           return std::ranges::any_of(dossier.rows, [&](const Row& other) {
             return other.confirmed_at < row.post->intent.written &&
                    other.post->owner.consumer == row.post->owner.consumer && other.exists &&
                    !dossier.cancel_was_asked(other) && !dossier.was_stuck && is_plain(other.reference);
           });
         });
}

/// An order that is settled or queued claims to know what the legacy holds, now and from now on.
void at_rest(History& history, const Order& order, const Event& event) {
  const Owner owner = owner_of(order);
  Dossier& dossier = history.dossier(order.reference);
  for (const Transmission& call : dossier.transmissions) {
    const bool is_harmless = call.verb == Verb::post && event.state == State::confirmed;
    require(call.owner != owner || !history.is_open(call) || is_harmless, order.reference,
            "rule 3: an order came to rest while a call for it was open");
  }
  Row* row = dossier.existing_row(owner);
  if (event.state != State::confirmed) {
    // Somebody clears such a ghost away, or every later attempt would run into it.
    if (row != nullptr && could_not_be_noticed(history, *row)) std::exchange(row, nullptr)->exists = false;
    return require(row == nullptr || row->is_straggler, order.reference,
                   "promise 2: a ghost order is left at the legacy");
  }
  if (dossier.is_echo(owner, event.legacy_id) || (row == nullptr && dossier.has_lost(owner))) return;
  require(row != nullptr, order.reference, "promise 1: an order is confirmed that the legacy does not have");
  require(event.legacy_id.empty() || event.legacy_id == row->id, order.reference,
          "promise 1: an order is confirmed under another's id");

  const auto cancellation = dossier.cancellations.find(owner);
  const bool was_cancelled =
      cancellation != dossier.cancellations.end() && cancellation->second > row->post->intent.event;
  require(!was_cancelled || row->kept_by_operator || (row->confirmed && row->purge_refused), order.reference,
          "cancellation: a cancelled attempt is confirmed");
  row->id_is_known = !event.legacy_id.empty();
  if (std::exchange(row->confirmed, true)) return;
  row->confirmed_at = history.world.now();
  if (event.what != EventType::resolved) history.on_confirmed(*row);
}

/// Giving up is safe, and so it would be an easy way to pass. It needs a cause.
void stuck(History& history, const Order& order) {
  const Policy& policy = history.plan.settings.policy;
  const Dossier& dossier = history.dossier(order.reference);
  const auto is_another = [&](const Row& row) {
    return row.exists && (!row.belongs_to(owner_of(order)) || !row.echoed_to.empty());
  };
  const auto is_hidden = [&](const Row& row) {
    return row.is_draft || (history.plan.quirk == Plan::Quirk::blind_key && row.client == 0);
  };
  const bool has_cause =
      dossier.causes.contains(*order.stuck_reason) ||
      (order.stuck_reason == StuckReason::other_order && std::ranges::any_of(dossier.rows, is_another)) ||
      (order.stuck_reason == StuckReason::held && policy.hold_blind_deletes) ||
      (order.stuck_reason == StuckReason::no_id && policy.deletes_by_id && !policy.has_lookup) ||
      (order.stuck_reason == StuckReason::not_addressable && !is_plain(order.reference) &&
       (policy.looks_up_by_path || policy.deletes_by_path)) ||
      (order.stuck_reason == StuckReason::not_identified && is_dotted(order.reference) &&
       policy.looks_up_by_path) ||
      (order.stuck_reason == StuckReason::cannot_delete && policy.no_delete) ||
      (order.stuck_reason == StuckReason::restored && history.has_had_a_gap) ||
      (order.stuck_reason == StuckReason::route_changed && history.plan.changes_route()) ||
      (order.stuck_reason == StuckReason::replayed && history.plan.quirk == Plan::Quirk::is_replaced) ||
      ((order.stuck_reason == StuckReason::not_found || order.stuck_reason == StuckReason::missing) &&
       std::ranges::any_of(dossier.rows, is_hidden));
  require(has_cause, order.reference, "promise 2: an order is stuck for no cause");
  history.seen.insert(name_of(*order.stuck_reason));
}

/// The requests that are known to have come before the cancellation may start nothing after it.
void cancelled(History& history, const Host* host, const Order& order, const Event& event,
               bool has_new_payload) {
  const Owner owner = owner_of(order);
  Dossier& dossier = history.dossier(order.reference);
  dossier.cancellations[owner] = history.events;
  dossier.to_place.erase(owner);
  for (Ask* ask : dossier.asks) {
    const bool is_earlier_repeat = !has_new_payload && ask->request->payload == order.payload &&
                                   ask->host == host && ask->number < std::stoi(event.request_id);
    if (ask->owner == owner && (ask->was_sent || is_earlier_repeat) && !ask->cancelled_by) {
      ask->cancelled_by = history.events;
    }
  }
}

void note_what_was_seen(History& history, const Owner& owner, const Event& event) {
  Dossier& dossier = history.dossier(owner.reference);
  if (Row* row = dossier.existing_row(owner);
      row != nullptr && event.status == 201 && event.meaning != Meaning::unknown)
    row->was_reported = true;
  const bool is_second_look = event.call == Verb::lookup && is_settled(event.state) && !event.changed_state;
  if (is_second_look || event.state == State::stuck) dossier.unchecked.reset();
  if (event.state == State::stuck) {
    dossier.was_stuck = true;
    for (Row& row : dossier.rows) row.must_be_missed = false;
  }
  if (event.detail.find("earlier confirmed order") != std::string::npos &&
      (event.status == 401 || event.status == 403))
    dossier.causes.insert(StuckReason::unauthorized);
  constexpr std::string_view kBlind = "misses confirmed orders, such as ";
  const std::size_t at = event.detail.find(kBlind);
  if (at != std::string::npos &&
      history.dossier({event.detail.substr(at + kBlind.size())}).confirmed_was_missed)
    dossier.causes.insert({StuckReason::not_found, StuckReason::hidden_from_service});
}

/// A lookup that lags may show an order that was deleted in the history that is lost. That order can be
/// claimed, and then its second look has to notice.
void after_rollback(Dossier& dossier, const Owner& owner, const Event& event) {
  for (Row& row : dossier.rows) {
    if (event.state == State::stuck) row.must_be_missed = false;
    if (event.state != State::confirmed || !event.changed_state || !row.belongs_to(owner)) continue;
    const bool was_shown = !row.exists && row.id == event.legacy_id && row.shown_until != Instant{};
    if (was_shown) row.has_vanished = row.must_be_missed = true;
    if (was_shown || row.exists) row.confirmed = true;
  }
}

void recorded(History& history, const Host* host, const Commit& commit, const Event& event) {
  const Order& order = *find_order(*commit.after, event.order);
  const Owner owner = owner_of(order);
  Dossier& dossier = history.dossier(order.reference);
  ++history.events;
  history.seen.insert({name_of(event.what), name_of(event.state)});
  if (event.meaning) history.seen.insert(name_of(*event.meaning));

  if (event.what == EventType::sent)
    dossier.unused_intents[{host->number(), *event.call, owner}] = {history.world.now(), history.events};
  if (history.has_rolled_back) return after_rollback(dossier, owner, event);
  note_what_was_seen(history, owner, event);
  if (event.what == EventType::purged && !event.legacy_id.empty())
    dossier.purged_ids[owner] = event.legacy_id;
  if (event.changed_state && event.state == State::compensated && host != nullptr &&
      (event.what == EventType::purged || event.meaning == Meaning::absent))
    history.on_gone(owner);

  if (event.what == EventType::cancelled) {
    const Order* before = find_order(*commit.before, order.id);
    cancelled(history, host, order, event, before == nullptr || before->payload != order.payload);
  } else if (event.what == EventType::accepted) {
    dossier.last_accepted[owner] = order.payload;
    dossier.to_place.insert(owner);
    dossier.promised.erase(owner);
  } else if (event.what == EventType::withdrawn) {
    require(!dossier.promised.contains(owner), order.reference,
            "queue: an order was withdrawn after its 202");
    dossier.to_place.erase(owner);
  }
  if (event.changed_state && !order.is_import() &&
      (event.state == State::queued || is_settled(event.state))) {
    at_rest(history, order, event);
  }
  require(event.state != State::unclaimed || !dossier.to_place.contains(owner), order.reference,
          "queue: a 2xx did not confirm an accepted order");
  if (is_settled(event.state) && dossier.to_place.erase(owner) > 0 && history.plan.is_patient) {
    require(!history.plan.names_consumers || event.meaning != Meaning::unauthorized, order.reference,
            "rule 8: a named consumer's accepted order was rejected for its credential");
    require(event.state == State::confirmed || event.state == State::rejected, order.reference,
            "queue: an accepted order was dropped with attempts and time to spare");
  }
}

}  // namespace

void commit(History& history, const Host* host, const Commit& commit) {
  ++history.commits;
  const std::vector<Order>& orders = commit.after->orders;
  for (const Event& event : commit.writes.events) {
    history.world.note("  ledger   '{}' order {}: {} {} -> {}  {}", commit.after->name.text,
                       event.order % 10000, name_of(event.what), event.call ? name_of(*event.call) : "",
                       name_of(event.state), event.detail);
    recorded(history, host, commit, event);
  }

  for (const Order& order : orders) {
    const Order* before = find_order(*commit.before, order.id);
    const bool is_new = before == nullptr;
    const bool has_events = std::ranges::count(commit.writes.events, order.id, &Event::order) > 0;
    require(has_events || (!is_new && before->state == order.state), order.reference,
            "audit: an order changed its state without an event");
    require(!is_settled(order.state) || (!order.body && (!order.envelope || order.is_active())),
            order.reference, "secrets: a settled order keeps its request");

    const auto is_rival = [&](const Order& other) {
      return other.id != order.id && !is_settled(other.state) &&
             history.share_a_fence(other.consumer, order.consumer);
    };
    require(is_settled(order.state) || std::ranges::none_of(orders, is_rival), order.reference,
            "rule 3: a reference has two unsettled orders");

    if (history.has_rolled_back && order.stuck_reason) history.seen.insert(name_of(*order.stuck_reason));
    if (!history.has_rolled_back && order.state == State::stuck && (is_new || before->state != State::stuck))
      stuck(history, order);
  }
}

}  // namespace order_proxy::simulation::judge
