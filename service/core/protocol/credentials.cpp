#include "core/protocol/rules.hpp"

namespace order_proxy::protocol {
namespace {

using Credential = Compensation::Credential;

/// Starts the compensation over, without its backoff, but not forgetting what may have worked.
void restart(StepBuilder& step, Order& order, Credential credential, std::string why) {
  ++order.progress.round;
  order.progress.compensation.credential = credential;
  order.progress.compensation.retries = 0;
  // No lookup has borne a `deleted` out, and one under the new credential may be unable to see the order.
  auto& deletion = order.progress.compensation.deletion;
  deletion = std::min(deletion, Compensation::Deletion::may_have_worked);
  step.move(order, State::compensating, {.what = EventType::borrowed, .detail = std::move(why)});
}

void restart_with(StepBuilder& step, Order& order, Headers client_keys, std::string why) {
  const Envelope& old = *order.envelope;
  order.envelope = std::make_shared<const Envelope>(Envelope{old.query, std::move(client_keys), old.headers});
  restart(step, order, Credential::own, std::move(why));
}

}  // namespace

void on_call_refused(StepBuilder& step, Order& order, const CallResult& result) {
  const Compensation& compensation = order.progress.compensation;
  const bool was_confirmed = order.progress.cancellation == Cancellation::of_confirmed;
  if (was_confirmed && compensation.deletion == Compensation::Deletion::none && !is_inherited(step, order)) {
    step.watch(order).heard = result;
    return confirm(step, order, {.what = EventType::claimed, .detail = "the legacy refused to cancel it"});
  }
  if (result.meaning == Meaning::refused) return stick(step, order, StuckReason::refused);
  if (!order.envelope->spare_keys.empty()) {
    return restart_with(step, order, order.envelope->spare_keys, "trying the client key of the cancellation");
  }
  // A consumer that may not cancel its order must not get it done on the service's authority.
  if (!step.policy.has_service_credential || compensation.credential == Credential::service ||
      was_confirmed) {
    return stick(step, order, StuckReason::unauthorized);
  }
  restart(step, order, Credential::service, "trying the service's credential");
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
