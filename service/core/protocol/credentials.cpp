#include "core/protocol/credentials.hpp"

#include <algorithm>

#include "core/protocol/evidence.hpp"

namespace order_proxy::protocol {
namespace {

/// Without a limit, the stuck order of a consumer that may not delete would be tried with its every token.
constexpr int kMostBorrowedForDelete = 10;
constexpr const char* kTryingNewest = "trying the consumer's newest credential";

// Rule 8: only the request that cancels a confirmed order has the authority to.
bool may_borrow(const StepBuilder& step, const Order& order) {
  return step.policy.names_consumers && order.cancellation() != Cancellation::of_confirmed;
}

/// A token that has not expired and gets a 403 lacks the authority, and so does every token of its grant.
bool may_borrow_after(const StepBuilder& step, const Order& order, const CallResult& refusal) {
  const Borrowing& borrowing = order.progress.borrowing;
  const bool is_valid = borrowing.expires_at && step.wall < *borrowing.expires_at && !borrowing.refused;
  return may_borrow(step, order) && !(is_valid && refusal.lacks_authority());
}

bool has_untried_credential(const StepBuilder& step, const Order& order) {
  const auto* newest = step.newest_credential(order);
  return newest != nullptr && newest->second.since > order.progress.borrowing.refused.value_or(WallTime{});
}

/// Of a credential with a grant only the token is borrowed, since the other keys may select an account.
Headers borrowed_keys(const Order& order, const NewestCredentials::value_type& newest) {
  if (!newest.first.digest) return newest.second.client_keys;
  const auto is_token = [](const Header& header) { return header.is("Authorization"); };
  Headers keys = order.envelope->client_keys;
  std::erase_if(keys, is_token);
  std::ranges::copy_if(newest.second.client_keys, std::back_inserter(keys), is_token);
  return keys;
}

bool is_stuck_for_a_credential(const Order& order) {
  return order.stuck_reason == StuckReason::unauthorized ||
         order.stuck_reason == StuckReason::hidden_from_service;
}

}  // namespace

// The newest credential is taken as the call is made. One that was fresh when the order joined the line may
// have expired by the order's turn.
std::shared_ptr<const Envelope> envelope_for(StepBuilder& step, const Order& order, Verb verb) {
  const bool borrows = order.progress.borrowing.refused && may_borrow(step, order);
  const auto* newest = borrows ? step.newest_credential(order) : nullptr;
  Watch& watch = step.watch(order);
  // Any of a lookup's calls may bring its result, so a refusal counts only against the first call's keys.
  if (verb != Verb::lookup || !watch.lookup.current().has_begun()) {
    watch.borrowed.erase(verb);
    if (newest != nullptr) watch.borrowed[verb] = newest->second.since;
  }
  if (newest == nullptr) return order.envelope;
  return std::make_shared<const Envelope>(
      Envelope{order.envelope->query, borrowed_keys(order, *newest), order.envelope->headers});
}

// Only the legacy can tell that a key has been revoked, so by default it must see the key that cancels.
bool needs_consumers_authority(const StepBuilder& step, const Order& order) {
  return order.cancellation() == Cancellation::of_confirmed && !step.policy.own_credential_cancels;
}

bool note_refusal(StepBuilder& step, const Order& order, Verb verb, const CallResult& result) {
  if (!may_borrow_after(step, order, result)) return false;
  WallTime refused = order.progress.borrowing.refused.value_or(WallTime{});
  const auto& borrowed = step.watch(order).borrowed;
  const auto* newest = step.newest_credential(order);
  if (verb == Verb::post && order.progress.attempt.posts > 1) {
    // Nothing tells which of the attempt's POSTs this was. The lookup that follows will try the newest.
  } else if (borrowed.contains(verb)) {
    refused = std::max(refused, borrowed.at(verb));
  } else if (newest != nullptr && newest->second.client_keys == order.envelope->client_keys) {
    refused = std::max(refused, newest->second.since);
  }
  step.borrowing(order).refused = refused;
  return has_untried_credential(step, order);
}

// Rule 8: the order was accepted, and its consumer may well come back. So a refusal uses no attempt.
std::optional<Requeue> requeue_for_credential(StepBuilder& step, const Order& order, Verb verb,
                                              const CallResult& result) {
  if (!order.queue_entry() || order.is_cancelled() || !may_borrow_after(step, order, result))
    return std::nullopt;
  QueueEntry entry = *order.queue_entry();
  if (verb == Verb::post) --entry.spent;
  ++entry.outages;
  if (has_run_out(step, entry)) return std::nullopt;

  step.queue_entry(order) = entry;
  const bool has_another = note_refusal(step, order, verb, result);
  Event event = event_of(verb, result);
  event.detail = has_another ? kTryingNewest : "waiting for a newer credential of its consumer";
  return Requeue{.otherwise = state_if_unsent(order), .event = event, .awaits_credential = !has_another};
}

bool look_again_with_newest(StepBuilder& step, const Order& order, const CallResult& result) {
  if (!is_refusal_of_credential(result.meaning) || !may_borrow_after(step, order, result)) return false;
  const Borrowing before = order.progress.borrowing;
  const bool has_another = note_refusal(step, order, Verb::lookup, result);
  // A second look does not wait for a credential. It is dropped.
  if (!has_another && !is_settled(order.state)) await_credential(step, order);
  if (has_another || order.progress.borrowing != before) step.note(order, event_of(Verb::lookup, result));
  if (has_another) step.note(order, {.what = EventType::borrowed, .detail = kTryingNewest});
  return has_another;
}

Next try_another_credential(StepBuilder& step, const Order& order, Verb verb, const CallResult& result) {
  if (step.policy.has_own_credential && !needs_consumers_authority(step, order))
    return Stick{StuckReason::unauthorized};
  if (!order.envelope->spare_keys.empty()) {
    return Borrow{Borrow::From::request, "trying the client key of the cancellation",
                  order.envelope->spare_keys};
  }
  const Removal& removal = order.progress.removal;
  const bool is_own = removal.credential == Removal::Credential::own;
  if (is_own && note_refusal(step, order, verb, result) && removal.borrowed < kMostBorrowedForDelete)
    return Borrow{Borrow::From::newest, kTryingNewest};
  // A consumer that may not cancel its order must not get it done on the service's authority.
  if (is_own && step.policy.has_service_credential && order.cancellation() != Cancellation::of_confirmed)
    return Borrow{Borrow::From::service, "trying the proxy's own credential"};
  return Stick{StuckReason::unauthorized};
}

void await_credential(StepBuilder& step, const Order& order) {
  Borrowing& borrowing = step.borrowing(order);
  borrowing.refused = borrowing.refused.value_or(WallTime{});
  borrowing.is_waiting = true;
}

void await_credential_if_stuck(StepBuilder& step, const Order& order) {
  step.borrowing(order).is_waiting = false;
  if (step.policy.has_own_credential) return;
  // A refusal that a newer token of the same grant would not mend has not been noted.
  const bool may_help = order.progress.borrowing.refused || !order.progress.borrowing.grant;
  if (is_stuck_for_a_credential(order) && may_borrow(step, order) && may_help &&
      order.progress.removal.borrowed < kMostBorrowedForDelete)
    await_credential(step, order);
}

Next take_awaited_credential(StepBuilder& step, const Order& order) {
  if (!order.awaits_credential() || !has_untried_credential(step, order)) return Stay{};
  step.borrowing(order).is_waiting = false;
  if (order.state == State::stuck) return Borrow{Borrow::From::newest, kTryingNewest};
  step.watch(order).lookup.end_backoff();
  step.note(order, {.what = EventType::borrowed, .detail = kTryingNewest});
  return Stay{};
}

Next lend_credential(const Order& order, Waiter& waiter) {
  const Request& request = *waiter.request;
  const Headers& client_keys = request.envelope->client_keys;
  // A cancellation brings its own authority for the DELETE. A repeat asks for none.
  if (request.kind == Request::Kind::place && !order.grant().matches({request.consumer, request.grant}))
    return Stay{};
  if (!is_stuck_for_a_credential(order) || waiter.lent || order.envelope->client_keys == client_keys)
    return Stay{};
  waiter.lent = true;
  return Borrow{Borrow::From::request, "trying the client key of a new request", client_keys};
}

}  // namespace order_proxy::protocol
