#include <algorithm>

#include "core/protocol/rules.hpp"

namespace order_proxy::protocol {
namespace {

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
  auto& deletion = order.progress.removal.deletion;
  if (call.verb == Verb::purge) deletion = std::max(deletion, Removal::Deletion::may_have_worked);
}

}  // namespace

// Rule 1: the open call goes into the record, and the caller sends only once the record is durable.
void send_with_intent(StepBuilder& step, Order& order, Call call, Lane lane, RequestPtr on_behalf_of) {
  const CallId id{order.id, ++order.progress.calls};
  order.progress.open_calls.push_back({.serial = id.serial, .verb = call.verb, .window = step.policy.settle});
  step.memory.windows.push_back({.call = id});
  if (call.verb == Verb::post) void_lookups(step, party_of(order));
  if (call.verb == Verb::purge) step.memory.abandoned.clear();
  step.move(order, call.verb == Verb::post ? State::pending : State::compensating,
            {.what = EventType::sent, .call = call.verb});

  call.timeout = step.policy.settle;
  step.send({id, std::move(call), {order.consumer, lane}, std::move(on_behalf_of)});
}

std::optional<Verb> end_call(StepBuilder& step, Order& order, const CallEnded& ended) {
  const auto call = std::ranges::find(order.progress.open_calls, ended.id.serial, &OpenCall::serial);
  if (call == order.progress.open_calls.end()) return std::nullopt;

  const Verb verb = call->verb;
  if (leaves_open(ended.result.meaning)) {
    stop_listening(order, *call);
    window_of(step, order, *call).closes_at = ended.result.started + call->window;
  } else {
    close_call(step, order, ended.id.serial);
  }
  return verb;
}

void close_call(StepBuilder& step, Order& order, int serial) {
  auto& calls = order.progress.open_calls;
  const auto call = std::ranges::find(calls, serial, &OpenCall::serial);
  if (call->verb == Verb::post) void_lookups(step, party_of(order));
  calls.erase(call);
  std::erase_if(step.memory.windows,
                [&](const Window& window) { return window.call == CallId{order.id, serial}; });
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
      close_call(step, order, call.serial);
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

Event event_of(Verb verb, const CallResult& result) {
  if (result.fate == CallResult::Fate::unsent) {
    return {.what = EventType::unsent, .call = verb, .meaning = Meaning::unsent, .detail = result.cause};
  }
  return {.what = result.response ? EventType::answered : EventType::unanswered,
          .call = verb,
          .status = result.status(),
          .meaning = result.meaning,
          .took = std::chrono::round<Duration>(result.ended - result.started),
          .detail = result.cause};
}

}  // namespace order_proxy::protocol
