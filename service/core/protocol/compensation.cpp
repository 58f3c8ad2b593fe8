#include "core/protocol/advice.hpp"
#include "core/protocol/reference.hpp"
#include "core/protocol/rules.hpp"

namespace order_proxy::protocol {
namespace {

using Finding = Compensation::Finding;

constexpr Duration kFirstDeleteRetry{250};

bool is_addressable(const std::string& legacy_id) {
  return !flaw_of_reference(legacy_id);
}

bool lacks_id(const StepBuilder& step, const Order& order) {
  return step.policy.deletes_by_id && !is_addressable(order.legacy_id);
}

// Rule 4: delete only what is ours.
std::optional<StuckReason> objection_to_delete(const StepBuilder& step, const Order& order) {
  const bool blind = !order.progress.created;
  const bool approved = order.progress.compensation.approved;
  if ((blind || approved) && another_order_exists(step.fence, order)) return StuckReason::other_order;
  if (!order.progress.compensation.was_confirmed && another_order_has_its_id(step.fence, order))
    return StuckReason::other_order;
  if (lacks_id(step, order) && !step.policy.has_lookup) return StuckReason::no_id;
  if (approved) return std::nullopt;
  if (order.progress.route != step.policy.route) return StuckReason::route_changed;
  if (blind && step.memory.awaits_import && !order.progress.looked_up) return StuckReason::not_imported;
  if (blind && step.policy.hold_blind_deletes) return StuckReason::held;
  return std::nullopt;
}

bool backoff_is_over(StepBuilder& step, const Order& order) {
  Watch& watch = step.watch(order);
  const int retries = order.progress.compensation.retries;
  if (watch.retries != retries) {
    watch.retries = retries;
    watch.retry_at = step.now + step.backoff(kFirstDeleteRetry, retries, step.policy.settle / 5);
  }
  return step.reached(watch.retry_at);
}

/// Starts the compensation over, without its backoff, but not forgetting what may have worked.
void restart(StepBuilder& step, Order& order, std::string why) {
  ++order.progress.round;
  order.progress.compensation.retries = 0;
  step.move(order, State::compensating, {.what = EventType::borrowed, .detail = std::move(why)});
}

void restart_with(StepBuilder& step, Order& order, Headers client_keys, std::string why) {
  const Envelope& old = *order.envelope;
  order.envelope = std::make_shared<const Envelope>(Envelope{old.query, std::move(client_keys), old.headers});
  order.progress.compensation.as_service = false;
  restart(step, order, std::move(why));
}

void found_nothing(Order& order) {
  order.progress.compensation.finding = Finding::gone;
  if (!order.progress.created) order.progress.found_nothing = true;
}

// Rule 5: a 404 for an order that should be there is a wrong URL, or a replica that lags.
void doubt(StepBuilder& step, Order& order) {
  Watch& watch = step.watch(order);
  if (!watch.doubt_until) watch.doubt_until = step.now + step.policy.settle;
  if (step.now >= *watch.doubt_until) return stick(step, order, StuckReason::not_found);
  ++order.progress.compensation.retries;
}

void on_call_refused(StepBuilder& step, Order& order, const CallResult& result) {
  Compensation& compensation = order.progress.compensation;
  if (compensation.was_confirmed && !compensation.may_have_worked) {
    step.watch(order).heard = result;
    return confirm(step, order, {.what = EventType::claimed, .detail = "the legacy refused to cancel it"});
  }
  if (!is_unauthorized(result.status())) return stick(step, order, StuckReason::refused);
  if (!order.envelope->spare_keys.empty()) {
    return restart_with(step, order, order.envelope->spare_keys, "trying the client key of the cancellation");
  }
  // A consumer that may not cancel its order must not get it done on the service's authority.
  if (!step.policy.has_service_credential || compensation.as_service || compensation.was_confirmed) {
    return stick(step, order, StuckReason::unauthorized);
  }
  compensation.as_service = true;
  restart(step, order, "trying the service's credential");
}

void on_delete_not_found(StepBuilder& step, Order& order) {
  const Compensation& compensation = order.progress.compensation;
  if (compensation.as_service) {
    stick(step, order, StuckReason::hidden_from_service);
  } else if (step.policy.has_lookup) {
    step.watch(order).verifying = true;
  } else if (!order.progress.created || compensation.may_have_worked) {
    found_nothing(order);
  } else {
    doubt(step, order);
  }
}

void on_looked_up(StepBuilder& step, Order& order, const CallResult& result) {
  const int status = result.status();
  const bool wants_id = lacks_id(step, order);
  if (wants_id && is_success(status)) order.legacy_id = result.legacy_id;
  step.note(order, event_of(Verb::lookup, result));

  if (is_worth_retrying(status)) {
    ++order.progress.compensation.retries;
    return;
  }
  step.watch(order).verifying = false;
  if (status == 404 && order.progress.compensation.as_service) {
    stick(step, order, StuckReason::hidden_from_service);
  } else if (status == 404) {
    found_nothing(order);
  } else if (!is_success(status)) {
    on_call_refused(step, order, result);
  } else if (!wants_id) {
    doubt(step, order);
  } else if (lacks_id(step, order)) {
    stick(step, order, StuckReason::no_id);
  }
}

void conclude(StepBuilder& step, Order& order) {
  order.answer.reset();
  order.tombstone = order.progress.created = order.progress.compensation.finding == Finding::exists;
  if (order.tombstone) return confirm(step, order, {.what = EventType::resolved, .detail = "it exists"});
  requeue_or_settle(step, order, State::compensated, {.what = EventType::purged});
}

}  // namespace

void compensate(StepBuilder& step, Order& order) {
  // Rule 3: the fence holds until no DELETE can land on a later order.
  if (order.progress.compensation.finding != Finding::unknown) {
    if (order.progress.open_calls.empty()) conclude(step, order);
    return;
  }
  // Rule 3: a DELETE that overtook its POST would find nothing, and leave a ghost.
  if (post_is_open(order) || answer_is_awaited(order)) return;
  if (const auto stuck_reason = objection_to_delete(step, order)) return stick(step, order, *stuck_reason);

  const PermitRequest ticket{order.consumer, Lane::compensation};
  if (step.draining || !backoff_is_over(step, order) || step.slot(ticket) == nullptr) return;

  Call call{.verb = Verb::purge,
            .reference = order.reference,
            .legacy_id = order.legacy_id,
            .envelope = order.envelope,
            .as_service = order.progress.compensation.as_service,
            .send_by = step.now + step.policy.deadline};
  Watch& watch = step.watch(order);
  if (!watch.verifying && !lacks_id(step, order)) {
    send_with_intent(step, order, std::move(call), ticket.lane);
  } else if (const auto result = look_up(step, watch.lookup, std::move(call), ticket)) {
    on_looked_up(step, order, *result);
  }
}

// Rule 5: know that it is gone.
void on_delete_ended(StepBuilder& step, Order& order, const CallResult& result) {
  Compensation& compensation = order.progress.compensation;
  const int status = result.status();
  step.note(order, event_of(Verb::purge, result));
  if (order.state != State::compensating) return;

  if (status == 500) compensation.may_have_worked = true;
  if (status == 202 || is_worth_retrying(status)) {
    ++compensation.retries;
  } else if (is_success(status)) {
    compensation.finding = Finding::gone;
    order.progress.found_nothing = order.progress.met_existing = false;
  } else if (status == 404) {
    on_delete_not_found(step, order);
  } else {
    on_call_refused(step, order, result);
  }
}

void stick(StepBuilder& step, Order& order, StuckReason stuck_reason) {
  order.stuck_reason = stuck_reason;
  step.move(order, State::stuck, {.what = EventType::stuck, .detail = std::string(advice(stuck_reason).why)});
}

void lend_credential(StepBuilder& step, Order& order, Waiter& waiter) {
  const Request& request = *waiter.request;
  const bool needs_one = order.stuck_reason == StuckReason::unauthorized ||
                         order.stuck_reason == StuckReason::hidden_from_service;
  if (!needs_one || waiter.lent || order.envelope->client_keys == request.envelope->client_keys) return;
  waiter.lent = true;
  restart_with(step, order, request.envelope->client_keys, "trying the client key of a new request");
}

}  // namespace order_proxy::protocol
