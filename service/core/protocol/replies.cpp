#include "core/protocol/replies.hpp"

#include <algorithm>

#include "core/protocol/evidence.hpp"

namespace order_proxy::protocol {
namespace {

using namespace std::chrono_literals;

constexpr Duration kSoon = 1s;
constexpr Duration kOperatorTime = 1min;

/// The best guess at when the fence will be free, or when a repeat will be of use.
Duration expected_wait(const StepBuilder& step, const Order& order) {
  if (order.state == State::stuck) return kOperatorTime;
  const bool may_end_soon = answer_is_awaited(order) || awaits_sighting(order);
  if (may_end_soon && order.state != State::compensating) return kSoon;

  Instant free_at = step.now;
  for (const Window& window : step.memory.windows) {
    if (window.call.order == order.id && window.closes_at) free_at = std::max(free_at, *window.closes_at);
  }
  if (const auto watch = step.memory.watches.find(order.id); watch != step.memory.watches.end()) {
    free_at = std::max(free_at, watch->second.removing.retry_at);
  }
  return std::max(kSoon, std::chrono::ceil<Duration>(free_at - step.now));
}

}  // namespace

void refuse(StepBuilder& step, Waiter& waiter, Code code, std::string detail, Duration retry_after) {
  Problem refusal = problem(code, std::move(detail), own_order(step.fence, *waiter.request));
  refusal.retry_after = retry_after;
  step.answer(waiter, refusal);
}

Problem problem(Code code, std::string detail, const Order* own) {
  return {.code = code,
          .detail = std::move(detail),
          .state = own != nullptr ? std::optional(own->state) : std::nullopt,
          .awaits_credential = own != nullptr && own->awaits_credential()};
}

// The holder may be another consumer's order, so nothing is said of it but that it is there.
Problem fence_problem(const StepBuilder& step, const Order& holder, const Order* own) {
  Problem busy =
      holder.state == State::stuck
          ? problem(Code::needs_attention,
                    "an order with this reference is stuck until an operator resolves it", own)
          : problem(Code::order_busy, "an earlier order with this reference is not settled yet", own);
  busy.retry_after = expected_wait(step, holder);
  return busy;
}

Problem failure_problem(StepBuilder& step, const Order& order) {
  const auto& heard = step.watch(order).replies.last_result;
  const std::string cause = heard ? ": " + describe(*heard) : "";
  if (order.state == State::not_sent)
    return problem(Code::not_sent, "the order was not sent" + cause, &order);

  if (is_settled(order.state))
    return problem(Code::legacy_failed, "the attempt failed, and left nothing" + cause, &order);

  Problem failed = problem(Code::legacy_failed,
                           "the attempt failed, and whatever it left will be removed" + cause, &order);
  failed.retry_after = expected_wait(step, order);
  return failed;
}

Problem not_found() {
  return problem(Code::not_found, "no order with this reference is known as yours", nullptr);
}

Standing standing(const Order& order, bool accepted) {
  return {.reference = order.reference,
          .state = order.state,
          .attempts = order.attempts,
          .legacy_id = shows_legacy_id(order.state, Channel::status) ? order.legacy_id : "",
          .answer = is_settled(order.state) ? order.answer : nullptr,
          .accepted = accepted,
          .awaits_credential = order.awaits_credential()};
}

std::string describe(const CallResult& result) {
  if (!result.response) return result.cause;
  return "the legacy answered " + std::to_string(result.status()) +
         (result.cause.empty() ? "" : ", but " + result.cause);
}

}  // namespace order_proxy::protocol
