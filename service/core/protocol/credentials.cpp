#include "core/protocol/rules.hpp"

namespace order_proxy::protocol {
namespace {

using Credential = Removal::Credential;

/// A consumer that may not delete at all would else have its stuck order tried with every token it ever gets.
constexpr int kMostBorrowedForDelete = 10;

// Rule 8: only the request that cancels a confirmed order has the authority to.
bool may_borrow(const StepBuilder& step, const Order& order) {
  return step.policy.names_consumers && order.progress.unsettled.cancellation != Cancellation::of_confirmed;
}

bool has_untried_credential(const StepBuilder& step, const Order& order) {
  const NewestCredential* newest = step.newest_credential(order.consumer);
  return newest != nullptr && newest->since > order.progress.borrowing.refused.value_or(WallTime{});
}

bool is_stuck_for_a_credential(const Order& order) {
  return order.stuck_reason == StuckReason::unauthorized ||
         order.stuck_reason == StuckReason::hidden_from_service;
}

void await_credential(StepBuilder& step, Order& order) {
  step.watch(order).dispatched = false;
  order.progress.borrowing.refused = order.progress.borrowing.refused.value_or(WallTime{});
  order.progress.borrowing.is_waiting = true;
}

/// Starts the compensation over, without its backoff, but not forgetting what may have worked.
void restart(StepBuilder& step, Order& order, Credential credential, std::string why) {
  ++order.progress.round;
  order.progress.removal.credential = credential;
  order.progress.removal.retries = 0;
  // No lookup has borne a `deleted` out, and one under the new credential may be unable to see the order.
  auto& deletion = order.progress.removal.deletion;
  deletion = std::min(deletion, Removal::Deletion::may_have_worked);
  step.move(order, State::compensating, {.what = EventType::borrowed, .detail = std::move(why)});
}

void restart_with(StepBuilder& step, Order& order, Headers client_keys, std::string why) {
  const Envelope& old = *order.envelope;
  order.envelope = std::make_shared<const Envelope>(Envelope{old.query, std::move(client_keys), old.headers});
  order.progress.borrowing.refused.reset();
  restart(step, order, Credential::own, std::move(why));
}

constexpr const char* kTryingNewest = "trying the consumer's newest credential";

void restart_with_newest(StepBuilder& step, Order& order) {
  ++order.progress.removal.borrowed;
  restart(step, order, Credential::own, kTryingNewest);
}

}  // namespace

// The newest is taken as the call is made, since one that was fresh when the order joined the line may have
// expired by its turn.
std::shared_ptr<const Envelope> envelope_for(StepBuilder& step, const Order& order, Verb verb) {
  const bool borrows = order.progress.borrowing.refused && may_borrow(step, order);
  const NewestCredential* newest = borrows ? step.newest_credential(order.consumer) : nullptr;
  Watch& watch = step.watch(order);
  // Of a lookup's calls any may bring the result, so its refusal counts against the oldest credential only.
  if (verb != Verb::lookup || !watch.lookup) {
    watch.borrowed.erase(verb);
    if (newest != nullptr) watch.borrowed[verb] = newest->since;
  }
  if (newest == nullptr) return order.envelope;
  return std::make_shared<const Envelope>(
      Envelope{order.envelope->query, newest->client_keys, order.envelope->headers});
}

bool note_refusal(StepBuilder& step, Order& order, Verb verb) {
  if (!may_borrow(step, order)) return false;
  WallTime refused = order.progress.borrowing.refused.value_or(WallTime{});
  const auto& borrowed = step.watch(order).borrowed;
  const NewestCredential* newest = step.newest_credential(order.consumer);
  if (verb == Verb::post && order.progress.attempt.posts > 1) {
    // Nothing tells which of the attempt's POSTs this was. The lookup that follows will try the newest.
  } else if (borrowed.contains(verb)) {
    refused = std::max(refused, borrowed.at(verb));
  } else if (newest != nullptr && newest->client_keys == order.envelope->client_keys) {
    refused = std::max(refused, newest->since);
  }
  order.progress.borrowing.refused = refused;
  return has_untried_credential(step, order);
}

// Rule 8: the order was accepted, and its consumer may well come back. So a refusal uses no attempt.
bool requeue_for_credential(StepBuilder& step, Order& order, const Event& event) {
  if (!order.progress.unsettled.queue_entry || order.progress.unsettled.cancellation != Cancellation::none ||
      !may_borrow(step, order))
    return false;
  QueueEntry entry = *order.progress.unsettled.queue_entry;
  if (event.call == Verb::post) --entry.spent;
  ++entry.outages;
  if (has_run_out(step, entry)) return false;
  order.progress.unsettled.queue_entry = entry;

  const bool has_another = note_refusal(step, order, *event.call);
  Event refusal = event;
  refusal.detail = has_another ? kTryingNewest : "waiting for a newer credential of its consumer";
  requeue_or_settle(step, order, state_if_unsent(order), std::move(refusal));
  if (!has_another) await_credential(step, order);
  return true;
}

bool look_again_with_newest(StepBuilder& step, Order& order, const CallResult& result) {
  if (!is_refusal_of_credential(result.meaning) || !may_borrow(step, order)) return false;
  const Progress before = order.progress;
  const bool has_another = note_refusal(step, order, Verb::lookup);
  // A second look is dropped, and does not wait.
  if (!has_another && !is_settled(order.state)) await_credential(step, order);
  if (has_another || order.progress != before) step.note(order, event_of(Verb::lookup, result));
  if (has_another) step.note(order, {.what = EventType::borrowed, .detail = kTryingNewest});
  return has_another;
}

void await_credential_if_stuck(StepBuilder& step, Order& order) {
  order.progress.borrowing.is_waiting = false;
  if (is_stuck_for_a_credential(order) && may_borrow(step, order) &&
      order.progress.removal.borrowed < kMostBorrowedForDelete)
    await_credential(step, order);
}

void take_awaited_credential(StepBuilder& step, Order& order) {
  if (!order.progress.borrowing.is_waiting || !has_untried_credential(step, order)) return;
  order.progress.borrowing.is_waiting = false;
  if (order.state == State::stuck) return restart_with_newest(step, order);
  step.watch(order).look_at.reset();
  step.note(order, {.what = EventType::borrowed, .detail = kTryingNewest});
}

void on_call_refused(StepBuilder& step, Order& order, const CallResult& result, Verb verb) {
  const Removal& compensation = order.progress.removal;
  const bool was_confirmed = order.progress.unsettled.cancellation == Cancellation::of_confirmed;
  if (was_confirmed && compensation.deletion == Removal::Deletion::none && !is_inherited(step, order)) {
    step.watch(order).heard = result;
    return confirm(step, order, {.what = EventType::claimed, .detail = "the legacy refused to cancel it"});
  }
  if (result.meaning == Meaning::refused) return stick(step, order, StuckReason::refused);
  if (!order.envelope->spare_keys.empty()) {
    return restart_with(step, order, order.envelope->spare_keys, "trying the client key of the cancellation");
  }
  if (compensation.credential == Credential::own && note_refusal(step, order, verb) &&
      compensation.borrowed < kMostBorrowedForDelete)
    return restart_with_newest(step, order);
  // A consumer that may not cancel its order must not get it done on the service's authority.
  if (!step.policy.has_service_credential || compensation.credential == Credential::service ||
      was_confirmed) {
    return stick(step, order, StuckReason::unauthorized);
  }
  restart(step, order, Credential::service, "trying the service's credential");
}

void lend_credential(StepBuilder& step, Order& order, Waiter& waiter) {
  const Request& request = *waiter.request;
  if (!is_stuck_for_a_credential(order) || waiter.lent ||
      order.envelope->client_keys == request.envelope->client_keys)
    return;
  waiter.lent = true;
  restart_with(step, order, request.envelope->client_keys, "trying the client key of a new request");
}

}  // namespace order_proxy::protocol
