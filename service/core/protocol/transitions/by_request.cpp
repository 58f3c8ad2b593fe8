#include <algorithm>

#include "core/protocol/evidence.hpp"
#include "core/protocol/transitions/transition.hpp"

namespace order_proxy::protocol {

const Order& Transition::take_up(StepBuilder& step, const Request& request) {
  const Order* own = own_order(step.fence, request);
  Transition transition(step, own != nullptr ? *own : create(step, request.consumer, request.reference));
  Order& order = transition.order_;
  order.scope = step.policy.scope;
  // A repeat keeps the digest to which the order's keys are bound.
  if (!request.has_payload(order.payload)) {
    order.payload = request.payload;
    order.progress.ignored = request.ignored;
    order.progress.past.settled_by_verdict = false;  // The verdict was about another payload.
  }
  order.key = request.key;
  order.batch = request.batch;
  order.request_id = request.id;
  order.envelope = request.envelope;
  order.legacy_id.clear();
  order.answer.reset();
  order.tombstone = false;
  order.progress.borrowing = {.grant = request.grant, .expires_at = request.token_expires_at};
  order.progress.account = request.account;
  order.progress.query_names.clear();
  order.progress.route = step.policy.route;
  order.progress.epoch = step.memory.epoch;
  ++order.progress.round;
  transition.forget_attempt();
  transition.bind_key(request);
  return order;
}

void Transition::bind_key(const Request& request) {
  if (!request.key) return;
  const bool is_bound = std::ranges::any_of(step_.memory.bindings, [&](const KeyBinding& binding) {
    return binding.consumer == request.consumer && binding.key == request.key;
  });
  if (is_bound) return;
  const KeyBinding binding{request.consumer, *request.key, order_.payload, order_.id};
  step_.memory.bindings.push_back(binding);
  step_.writes_.bindings.push_back(binding);
}

void Transition::meet_straggler(Event event) {
  move(State::stuck, std::move(event));
  to(Stick{StuckReason::straggler});
}

void Transition::accept(const Request& request, std::int64_t stranger_bytes) {
  // An order that is under way stays so, and its attempt counts as the queue's first.
  const bool is_under_way = !is_settled(order_.state);
  if (request.key) order_.key = request.key;
  order_.body = request.body;
  progress_.unsettled.queue_entry = QueueEntry{.spent = is_under_way ? 1 : 0,
                                               .due_at = step_.ledger_time,
                                               .give_up_at = step_.ledger_time + step_.policy.give_up_after,
                                               .stranger_bytes = stranger_bytes};
  move(is_under_way ? order_.state : State::queued, {EventType::accepted});
}

void Transition::withdraw() {
  const State state = order_.state == State::queued ? state_if_unsent(order_) : order_.state;
  progress_.unsettled.queue_entry.reset();
  order_.body.reset();
  move(state, {.what = EventType::withdrawn, .detail = "its request had got 503 before it was recorded"});
}

void Transition::claim(const Request& request) {
  order_.request_id = request.id;
  to(Confirm{{.what = EventType::claimed, .detail = "a repeat came in time"}});
}

void Transition::cancel(const Request& request) {
  const bool is_confirmed = order_.state == State::confirmed;
  // Rule 7: the consumer's word frees a DELETE that unknown history has held.
  const bool is_freed = order_.stuck_reason == StuckReason::restored && !history_is_broken(step_, order_);
  State state =
      is_confirmed || is_freed || order_.state == State::unclaimed ? State::compensating : order_.state;
  if (is_confirmed) {
    order_.envelope = std::make_shared<const Envelope>(
        Envelope{.client_keys = request.envelope->client_keys, .headers = request.envelope->headers});
    progress_.borrowing = {.grant = request.grant};
    progress_.past.settled_by_verdict = false;
    forget_look_for_straggler();
    progress_.epoch = step_.memory.epoch;
    ++progress_.round;
  } else if (order_.state == State::queued) {
    state = state_if_unsent(order_);
  } else if (state != State::stuck && order_.envelope->client_keys != request.envelope->client_keys) {
    // The POST's own key comes first: under another key, a 404 need not mean that the order is gone.
    Envelope envelope = *order_.envelope;
    envelope.spare_keys = request.envelope->client_keys;
    order_.envelope = std::make_shared<const Envelope>(std::move(envelope));
  }
  order_.request_id = request.id;
  if (!order_.is_cancelled())
    progress_.unsettled.cancellation = is_confirmed ? Cancellation::of_confirmed : Cancellation::of_unsettled;
  progress_.unsettled.cancelled_in = step_.memory.epoch;
  ++progress_.cancellations;
  move(state, {EventType::cancelled});
}

}  // namespace order_proxy::protocol
