#include "core/protocol/credentials.hpp"
#include "core/protocol/evidence.hpp"
#include "core/protocol/new_attempt.hpp"
#include "core/protocol/replies.hpp"
#include "core/protocol/requests.hpp"
#include "core/protocol/transitions/transition.hpp"

namespace order_proxy::protocol {
namespace {

/// The legacy refused this order as a duplicate. What it has may be this consumer's own order, placed under
/// an earlier credential. A cancellation does not remove that, so it must not say "gone".
bool met_an_existing_order(const Order& order) {
  return order.progress.past.met_existing && is_settled(order.state) && order.state != State::confirmed;
}

/// A repeated cancellation changes nothing, unless a gap in the history has cast doubt on the first (rule 7).
bool is_news(const StepBuilder& step, const Order& order) {
  return !order.is_cancelled() || is_in_doubt_since_gap(step, order);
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
  const auto& heard = step.watch(order).replies.last_result;
  if (heard && heard->answer) return step.answer(waiter, Forwarded{heard->answer});
  step.answer(waiter, problem(Code::legacy_failed, "the legacy did not cancel the order", &order));
}

}  // namespace

void serve_cancel(StepBuilder& step, Waiter& waiter) {
  const Request& request = *waiter.request;
  const Order* order = own_order(step.fence, request);
  const bool is_accepted = waiter.role == Waiter::Role::accepted;
  if (order == nullptr || (!is_accepted && met_an_existing_order(*order)))
    return step.answer(waiter, not_found());

  if (!is_accepted) {
    if (step.policy.no_delete && !was_never_sent(*order)) return step.answer(waiter, cannot_cancel(*order));
    if (order->state == State::confirmed) {
      if (held_up_by_fence(step, waiter)) return;
      if (step.draining)
        return step.answer(waiter, problem(Code::not_sent, "the proxy is shutting down", order));
      Transition(step, *order).cancel(request);
    } else if (!is_settled(order->state) && is_news(step, *order)) {
      Transition(step, *order).cancel(request);
    }
    waiter.role = Waiter::Role::accepted;
  }
  if (order->state == State::stuck) apply(step, *order, lend_credential(*order, waiter));

  if (order->state == State::confirmed) {
    pass_on_refusal(step, waiter, *order);
  } else if (order->state == State::stuck) {
    step.answer(waiter, fence_problem(step, *order, order));
  } else if (!order->is_cancelled()) {
    step.answer(waiter, Gone{});  // Settled, or already placed anew.
  } else if (post_is_open(*order) || order->progress.removal.deletion == Removal::Deletion::may_have_worked ||
             waiter.hung_up || step.paused) {
    step.answer(waiter, standing(*order, true));  // It may take a whole window: not worth the wait.
  }
}

}  // namespace order_proxy::protocol
