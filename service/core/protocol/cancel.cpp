#include "core/protocol/rules.hpp"

namespace order_proxy::protocol {
namespace {

void mark_cancelled(StepBuilder& step, Order& order, const Request& request, State state) {
  order.request_id = request.id;
  order.progress.unsettled.cancellation =
      order.state == State::confirmed ? Cancellation::of_confirmed : Cancellation::of_unsettled;
  ++order.progress.cancellations;
  step.move(order, state, {.what = EventType::cancelled});
}

void cancel_confirmed(StepBuilder& step, Order& order, const Request& request) {
  order.envelope = request.envelope;
  order.progress.route = step.policy.route;
  order.progress.epoch = step.memory.epoch;
  ++order.progress.round;
  mark_cancelled(step, order, request, State::compensating);
}

void cancel_unsettled(StepBuilder& step, Order& order, const Request& request) {
  if (order.state == State::queued) return mark_cancelled(step, order, request, state_if_unsent(order));
  // The POST's own key comes first: under another, a 404 need not mean that the order is gone.
  if (order.state != State::stuck && order.envelope->client_keys != request.envelope->client_keys) {
    Envelope envelope = *order.envelope;
    envelope.spare_keys = request.envelope->client_keys;
    order.envelope = std::make_shared<const Envelope>(std::move(envelope));
  }
  mark_cancelled(step, order, request, order.state == State::unclaimed ? State::compensating : order.state);
}

/// The legacy refused this order as a duplicate. What it has may be this consumer's own order, placed under
/// an earlier credential. A cancellation does not remove that, so it must not say "gone".
bool met_an_existing_order(const Order& order) {
  return order.progress.past.met_existing && is_settled(order.state) && order.state != State::confirmed;
}

bool was_never_sent(const Order& order) {
  return order.state == State::not_sent ||
         (order.state == State::queued && state_if_unsent(order) == State::not_sent);
}

Problem cannot_cancel(const Order& order) {
  Problem refusal =
      problem(Code::method_not_allowed, "the legacy cannot delete an order (--no-delete)", &order);
  refusal.allowed = "GET, HEAD";
  return refusal;
}

/// The legacy has refused the cancellation, so the order is confirmed again.
void pass_on_refusal(StepBuilder& step, Waiter& waiter, const Order& order) {
  const auto& heard = step.watch(order).heard;
  if (heard && heard->answer) return step.answer(waiter, Forwarded{heard->answer});
  step.answer(waiter, problem(Code::legacy_failed, "the legacy did not cancel the order", &order));
}

}  // namespace

void serve_cancel(StepBuilder& step, Waiter& waiter) {
  const Request& request = *waiter.request;
  Order* order = own_order(step.fence, request);
  const bool is_accepted = waiter.role == Waiter::Role::accepted;
  if (order == nullptr || (!is_accepted && met_an_existing_order(*order)))
    return step.answer(waiter, not_found());

  if (!is_accepted) {
    if (step.policy.no_delete && !was_never_sent(*order)) return step.answer(waiter, cannot_cancel(*order));
    if (order->state == State::confirmed) {
      if (held_up_by_fence(step, waiter)) return;
      if (step.draining)
        return step.answer(waiter, problem(Code::not_sent, "the proxy is shutting down", order));
      cancel_confirmed(step, *order, request);
    } else if (!is_settled(order->state) && order->progress.unsettled.cancellation == Cancellation::none) {
      cancel_unsettled(step, *order, request);
    }
    waiter.role = Waiter::Role::accepted;
  }
  if (order->state == State::stuck) lend_credential(step, *order, waiter);

  if (order->state == State::confirmed) {
    pass_on_refusal(step, waiter, *order);
  } else if (order->state == State::stuck) {
    step.answer(waiter, fence_problem(step, *order, order));
  } else if (order->progress.unsettled.cancellation == Cancellation::none) {
    step.answer(waiter, Gone{});  // Settled, or already placed anew.
  } else if (post_is_open(*order) || order->progress.removal.deletion == Removal::Deletion::may_have_worked ||
             waiter.hung_up || step.paused) {
    step.answer(waiter, standing(*order, true));  // It may take a whole window: not worth the wait.
  }
}

}  // namespace order_proxy::protocol
