#include <algorithm>

#include "core/protocol/rules.hpp"

namespace order_proxy::protocol {
namespace {

using namespace std::chrono_literals;

constexpr Duration kSoon = 1s;
constexpr Duration kOperatorTime = 1min;

/// The best guess at when the fence will be free, or when a repeat will be of use.
Duration expected_wait(const StepBuilder& step, const Order& order) {
  if (order.state == State::stuck) return kOperatorTime;
  if (answer_is_awaited(order) && order.state != State::compensating) return kSoon;

  Instant free_at = step.now;
  for (const Window& window : step.memory.windows) {
    if (window.call.order == order.id && window.closes_at) free_at = std::max(free_at, *window.closes_at);
  }
  if (const auto watch = step.memory.watches.find(order.id); watch != step.memory.watches.end()) {
    free_at = std::max(free_at, watch->second.retry_at);
  }
  return std::max(kSoon, std::chrono::ceil<Duration>(free_at - step.now));
}

const Waiter* find_waiter(const Memory& memory, const Request& request) {
  const auto found =
      std::ranges::find(memory.waiters, &request, [](const Waiter& w) { return w.request.get(); });
  return found == memory.waiters.end() ? nullptr : &*found;
}

}  // namespace

Problem problem(Code code, std::string detail, const Order* own) {
  return {.code = code,
          .detail = std::move(detail),
          .state = own != nullptr ? std::optional(own->state) : std::nullopt};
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
  const auto& heard = step.watch(order).heard;
  const std::string cause = heard ? ": " + describe(*heard) : "";
  if (order.state == State::not_sent)
    return problem(Code::not_sent, "the order was not sent" + cause, &order);

  Problem failed = problem(Code::legacy_failed,
                           "the attempt failed, and whatever it left will be removed" + cause, &order);
  failed.retry_after = expected_wait(step, order);
  return failed;
}

Problem not_found() {
  return problem(Code::not_found, "no order with this reference is known as yours", nullptr);
}

// An id or an answer is shown only once it will stay true: an unclaimed order is about to be purged.
Standing standing(const Order& order, bool accepted) {
  return {.reference = order.reference,
          .state = order.state,
          .attempts = order.attempts,
          .legacy_id = order.state == State::confirmed ? order.legacy_id : "",
          .answer = is_settled(order.state) ? order.answer : nullptr,
          .accepted = accepted};
}

std::string describe(const CallResult& result) {
  return result.response ? "the legacy answered " + std::to_string(result.status()) : result.cause;
}

Reply overdue(const Fence& fence, const Memory& memory, const Request& request) {
  const Waiter* waiter = find_waiter(memory, request);
  const Order* own = own_order(fence, request);
  if (waiter != nullptr && own != nullptr) {
    if (waiter->accepted || request.kind == Request::Kind::status) return standing(*own, waiter->accepted);
    if (waiter->joined) {
      Problem late = problem(
          Code::deadline_exceeded,
          "no outcome came from the legacy and reached the ledger in time; send the same request again", own);
      // This very answer is what puts the order in doubt.
      if (waiter->started && own->state == State::pending) late.state = State::in_doubt;
      return late;
    }
  }
  if (waiter != nullptr && waiter->lookup) {
    return problem(Code::not_sent, "the lookup was not answered in time, so nothing was sent", own);
  }
  const bool may_be_recorded = request.async || request.kind == Request::Kind::cancel;
  return problem(Code::not_sent,
                 may_be_recorded
                     ? "the ledger is not available; send the request again to learn if it was recorded"
                     : "the ledger is not available, so nothing was sent",
                 own);
}

bool is_engaged(const Memory& memory, const Request& request) {
  const Waiter* waiter = find_waiter(memory, request);
  return waiter != nullptr && (waiter->joined || waiter->accepted);
}

}  // namespace order_proxy::protocol
