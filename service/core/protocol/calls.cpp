#include <algorithm>
#include <utility>

#include "core/protocol/rules.hpp"

namespace order_proxy::protocol {
namespace {

/// Whether the call may take effect after this result. A 202 promises a DELETE that is yet to come.
bool leaves_open(Verb verb, const CallResult& result) {
  const int status = result.status();
  return result.fate == CallResult::Fate::unanswered || may_be_a_gateways(status) ||
         (verb == Verb::purge && status == 202);
}

void close_call(StepBuilder& step, Order& order, CallId id) {
  std::erase_if(order.progress.open_calls, [&](const OpenCall& call) { return call.serial == id.serial; });
  std::erase_if(step.memory.windows, [&](const Window& window) { return window.call == id; });
}

/// A call that this process did not make gets one whole window, from now.
Window& window_of(StepBuilder& step, const Order& order, const OpenCall& call) {
  auto& windows = step.memory.windows;
  const CallId id{order.id, call.serial};
  const auto found = std::ranges::find(windows, id, &Window::call);
  if (found != windows.end()) return *found;
  return windows.emplace_back(Window{id, step.now + std::max(call.window, step.policy.settle)});
}

void stop_listening(Order& order, OpenCall& call) {
  call.listening = false;
  if (call.verb == Verb::purge) order.progress.compensation.may_have_worked = true;
}

}  // namespace

// Rule 1: the open call goes into the record, and the caller sends only once the record is durable.
void send_with_intent(StepBuilder& step, Order& order, Call call, Lane lane, RequestPtr on_behalf_of) {
  const CallId id{order.id, ++order.progress.calls};
  order.progress.open_calls.push_back({.serial = id.serial, .verb = call.verb, .window = step.policy.settle});
  step.memory.windows.push_back({.call = id});
  step.move(order, call.verb == Verb::post ? State::pending : State::compensating,
            {.what = EventType::sent, .call = call.verb});

  call.timeout = step.policy.settle;
  step.send({id, std::move(call), {order.consumer, lane}, std::move(on_behalf_of)});
}

std::optional<Verb> end_call(StepBuilder& step, Order& order, const CallEnded& ended) {
  const auto call = std::ranges::find(order.progress.open_calls, ended.id.serial, &OpenCall::serial);
  if (call == order.progress.open_calls.end()) return std::nullopt;

  const Verb verb = call->verb;
  if (leaves_open(verb, ended.result)) {
    stop_listening(order, *call);
    window_of(step, order, *call).closes_at = ended.result.started + call->window;
  } else {
    close_call(step, order, ended.id);
  }
  return verb;
}

void run_windows(StepBuilder& step, Order& order) {
  auto& calls = order.progress.open_calls;
  for (std::size_t n = calls.size(); n-- > 0;) {
    OpenCall& call = calls[n];
    const std::optional<Instant> closes_at = window_of(step, order, call).closes_at;
    if (!closes_at) continue;

    if (step.reached(*closes_at)) {
      const Verb verb = call.verb;
      stop_listening(order, call);
      close_call(step, order, {order.id, call.serial});
      step.note(order, {.what = EventType::closed, .call = verb});
    } else if (call.listening && !step.policy.replicated) {
      stop_listening(order, call);
      step.move(order, order.state == State::pending ? State::in_doubt : order.state,
                {.what = EventType::unanswered, .call = call.verb, .detail = "the proxy was restarted"});
    }
  }
}

bool post_is_open(const Order& order) {
  return std::ranges::count(order.progress.open_calls, Verb::post, &OpenCall::verb) > 0;
}

bool answer_is_awaited(const Order& order) {
  return std::ranges::any_of(order.progress.open_calls, &OpenCall::listening);
}

std::optional<CallResult> look_up(StepBuilder& step, std::optional<Lookup>& lookup, Call call,
                                  const PermitRequest& ticket) {
  if (lookup && !lookup->result) return std::nullopt;

  // A result that has waited out a ledger's outage says little about now.
  if (lookup && step.now - lookup->result->ended <= step.policy.deadline) {
    return std::exchange(lookup, std::nullopt)->result;
  }
  lookup = Lookup{.id = {.serial = ++step.memory.lookups}};
  call.verb = Verb::lookup;
  call.timeout = std::chrono::ceil<Duration>(call.send_by - step.now);
  step.send({lookup->id, std::move(call), ticket});
  return std::nullopt;
}

Event event_of(Verb verb, const CallResult& result) {
  if (result.fate == CallResult::Fate::unsent) {
    return {.what = EventType::unsent, .call = verb, .detail = result.cause};
  }
  return {.what = result.response ? EventType::answered : EventType::unanswered,
          .call = verb,
          .status = result.status(),
          .took = std::chrono::round<Duration>(result.ended - result.started),
          .detail = result.cause};
}

}  // namespace order_proxy::protocol
