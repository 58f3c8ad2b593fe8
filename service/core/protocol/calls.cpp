#include "core/protocol/calls.hpp"

#include <algorithm>

#include "core/protocol/advice.hpp"
#include "core/protocol/lookups.hpp"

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

void stop_listening(StepBuilder& step, const Order& order, OpenCall& call) {
  call.listening = false;
  if (call.verb != Verb::remove) return;
  step.removal(order).achieve(Removal::Deletion::may_have_worked);
  step.note_unanswered_delete(order);
}

}  // namespace

// Rule 1: the open call goes into the record, and the caller sends only once the record is durable.
Event open_call(StepBuilder& step, const Order& order, Call call, Lane lane, RequestPtr on_behalf_of) {
  const Verb verb = call.verb;
  const CallId id{order.id, step.next_serial(order)};
  step.open_calls(order).push_back({.serial = id.serial, .verb = verb, .window = step.policy.settle});
  step.memory.windows.push_back({.call = id});
  if (verb == Verb::post) void_lookups(step, party_of(order));
  if (verb == Verb::remove) step.memory.abandoned.clear();
  call.timeout = step.policy.settle;
  step.send({id, std::move(call), {order.consumer, lane}, std::move(on_behalf_of)});
  return {.what = EventType::sent,
          .call = verb,
          .serial = id.serial,
          .detail = verb == Verb::post ? warning_of_query(order, step.policy) : ""};
}

std::optional<Verb> end_call(StepBuilder& step, const Order& order, int serial, const CallResult& result) {
  auto& calls = step.open_calls(order);
  const auto call = std::ranges::find(calls, serial, &OpenCall::serial);
  if (call == calls.end()) return std::nullopt;
  const Verb verb = call->verb;
  if (leaves_open(result.meaning)) {
    stop_listening(step, order, *call);
    window_of(step, order, *call).closes_at = result.started + call->window;
  } else {
    close_call(step, order, serial);
  }
  return verb;
}

void close_call(StepBuilder& step, const Order& order, int serial) {
  auto& calls = step.open_calls(order);
  const auto call = std::ranges::find(calls, serial, &OpenCall::serial);
  if (call->verb == Verb::post) void_lookups(step, party_of(order));
  calls.erase(call);
  std::erase_if(step.memory.windows,
                [&](const Window& window) { return window.call == CallId{order.id, serial}; });
}

std::optional<Event> run_windows(StepBuilder& step, const Order& order) {
  auto& calls = step.open_calls(order);
  for (std::size_t n = calls.size(); n-- > 0;) {
    OpenCall& call = calls[n];
    const Verb verb = call.verb;
    const int serial = call.serial;
    const std::optional<Instant> closes_at = window_of(step, order, call).closes_at;
    if (!closes_at) continue;
    if (step.reached(*closes_at)) {
      stop_listening(step, order, call);
      close_call(step, order, serial);
      step.note(order, {.what = EventType::closed, .call = verb, .serial = serial});
    } else if (call.listening && !step.policy.replicated) {
      stop_listening(step, order, call);
      return Event{
          .what = EventType::unanswered, .call = verb, .serial = serial, .detail = "the proxy was restarted"};
    }
  }
  return std::nullopt;
}

}  // namespace order_proxy::protocol
