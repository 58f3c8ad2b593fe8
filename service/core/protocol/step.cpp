#include "core/protocol/step.hpp"

#include <algorithm>

#include "core/protocol/accepting.hpp"
#include "core/protocol/calls.hpp"
#include "core/protocol/credentials.hpp"
#include "core/protocol/lookups.hpp"
#include "core/protocol/replies.hpp"
#include "core/protocol/requests.hpp"
#include "core/protocol/stages/stages.hpp"
#include "core/protocol/transitions/transition.hpp"

namespace order_proxy::protocol {
namespace {

const Waiter* find_waiter(const Memory& memory, const Request& request) {
  const auto found =
      std::ranges::find(memory.waiters, &request, [](const Waiter& w) { return w.request.get(); });
  return found == memory.waiters.end() ? nullptr : &*found;
}

void on_call_ended(StepBuilder& step, const CallEnded& ended) {
  if (ended.id.order == 0) return hear_lookup(step.memory, ended);

  // If we were paused past the window, others have closed the call and moved on. Then it is no news.
  const Order* order = step.fence.find(ended.id.order);
  if (order == nullptr) return;
  CallResult result = reinterpret(step, *order, ended.result);
  result.serial = ended.id.serial;
  const std::optional<Verb> verb = end_call(step, *order, ended.id.serial, result);
  if (verb == Verb::remove) apply(step, *order, on_delete_ended(step, *order, result));
  if (verb != Verb::post) return;
  Transition(step, *order).hear_post(result);
  apply(step, *order, on_post_ended(step, *order, result));
}

void take_in(StepBuilder& step, const Input& input) {
  auto& waiters = step.memory.waiters;
  std::visit(
      Match{
          [&](const Arrived& arrived) {
            waiters.push_back(
                {.request = arrived.request, .since = step.now, .cancellations = arrived.cancellations});
          },
          [&](const HungUp& hung_up) {
            const auto waiter = std::ranges::find(waiters, hung_up.request, &Waiter::request);
            if (waiter != waiters.end()) waiter->hung_up = true;
          },
          [&](const Departed& departed) {
            const auto waiter = std::ranges::find(waiters, departed.request, &Waiter::request);
            if (waiter != waiters.end()) {
              if (!departed.waited_for_ledger) step.abandon_lookup(*waiter);
              waiters.erase(waiter);
            }
            need_orders_of(step.fence, departed.request->consumer);
            if (!departed.was_engaged) withdraw(step, *departed.request);
          },
          [&](const CallEnded& ended) { on_call_ended(step, ended); },
          [&](const Dispatched& dispatched) {
            const Order* order = step.fence.find(dispatched.order);
            if (order != nullptr && order->state == State::queued) step.watch(*order).queued.has_turn = true;
          },
      },
      input);
}

void serve(StepBuilder& step, Waiter& waiter) {
  need_orders_of(step.fence, waiter.request->consumer);
  if (refuse_other_account(step, waiter)) return;
  switch (waiter.request->kind) {
    case Request::Kind::place: return serve_place(step, waiter);
    case Request::Kind::status: return serve_status(step, waiter);
    case Request::Kind::cancel: return serve_cancel(step, waiter);
  }
}

/// Those who waited for an outcome hear it before anyone else can start the order anew.
void serve_waiters(StepBuilder& step) {
  for (const bool engaged : {true, false}) {
    for (Waiter& waiter : step.memory.waiters) {
      if (waiter.role != Waiter::Role::answered && waiter.is_engaged() == engaged) serve(step, waiter);
    }
  }
}

void advance(StepBuilder& step, const Order& order) {
  switch (order.state) {
    case State::queued: return apply(step, order, try_from_queue(step, order));
    case State::pending:
    case State::in_doubt:
      apply(step, order, time_the_post(step, order));
      return apply(step, order, look_for_outcome(step, order));
    case State::unclaimed: return apply(step, order, await_claim(step, order));
    case State::compensating: return apply(step, order, advance_removal(step, order));
    case State::stuck: return;
    case State::confirmed:
    case State::rejected:
    case State::compensated:
    case State::not_sent: return apply(step, order, take_second_look(step, order));
  }
}

/// A process that is shutting down waits for nothing but the answers to its own calls.
void release_waiters_if_draining(StepBuilder& step) {
  const auto is_ours = [](const Window& window) { return !window.closes_at; };
  if (!step.draining || std::ranges::any_of(step.memory.windows, is_ours)) return;
  for (Waiter& waiter : step.memory.waiters) {
    if (waiter.role == Waiter::Role::answered) continue;
    const bool knows_more = waiter.is_engaged() || waiter.request->kind == Request::Kind::status;
    step.answer(waiter, knows_more ? overdue(step.fence, step.memory, *waiter.request, LedgerWork::done)
                                   : problem(Code::not_sent, "the proxy is shutting down",
                                             own_order(step.fence, *waiter.request)));
  }
}

/// An order may be watched for hours, and a large answer is kept only while a request may be given it
/// first-hand.
void forget_large_answers(Memory& memory) {
  const auto is_large = [](const auto& response) {
    return response && response->body.size() > kLargestKeptAnswer;
  };
  const auto is_first_hand = [](const Waiter& waiter) {
    return waiter.role == Waiter::Role::sender ||
           (waiter.role != Waiter::Role::answered && waiter.request->kind == Request::Kind::cancel);
  };
  if (std::ranges::any_of(memory.waiters, is_first_hand)) return;
  for (auto& [order, watch] : memory.watches) {
    if (is_large(watch.replies.first_hand)) watch.replies.first_hand.reset();
    std::optional<CallResult>& last = watch.replies.last_result;
    if (!last || !is_large(last->response)) continue;
    last->response = std::make_shared<const Response>(Response{last->status()});
    last->answer.reset();
  }
}

}  // namespace

Step take_step(Fence fence, Memory memory, std::span<const Input> inputs, const Environment& environment) {
  StepBuilder step(std::move(fence), std::move(memory), environment);
  // Results come last, so that a 2xx finds out who has stopped waiting for it.
  for (const bool results : {false, true}) {
    for (const Input& input : inputs) {
      if (std::holds_alternative<CallEnded>(input) == results) take_in(step, input);
    }
  }

  // Requests come before timers, so that a repeat that is waiting beats even a claim window of zero.
  std::size_t moves = 0;
  do {
    moves = step.moves();
    step.begin_pass();
    for (const Order& order : step.fence.orders) {
      while (auto lost_answer = run_windows(step, order)) apply(step, order, Doubt{*lost_answer});
    }
    for (const Order& order : step.fence.orders) apply(step, order, take_awaited_credential(step, order));
    serve_waiters(step);
    for (const Order& order : step.fence.orders) advance(step, order);
  } while (step.moves() != moves);

  release_waiters_if_draining(step);
  forget_abandoned_lookups(step);
  forget_large_answers(step.memory);
  return std::move(step).finish();
}

Load what_to_load(const FenceName& name, std::span<const RequestPtr> requests) {
  Load load{.fence = name};
  for (const RequestPtr& request : requests) {
    if (request->key) load.keys.emplace_back(request->consumer, *request->key);
    if (request->async) load.backlogs.push_back(request->consumer);
    if (request->kind == Request::Kind::place) load.placing.push_back(request->consumer);
  }
  const auto deduplicate = [](auto& values) {
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
  };
  deduplicate(load.keys);
  deduplicate(load.backlogs);
  deduplicate(load.placing);
  return load;
}

Excerpt excerpt_for(std::vector<ConsumerId> consumers, const Fence& known, const Memory& memory,
                    std::span<const Input> inputs, Scope scope) {
  for (const Waiter& waiter : memory.waiters) consumers.push_back(waiter.request->consumer);
  for (const Input& input : inputs) {
    if (const auto* departed = std::get_if<Departed>(&input))
      consumers.push_back(departed->request->consumer);
    if (const auto* dispatched = std::get_if<Dispatched>(&input)) consumers.push_back(dispatched->consumer);
  }
  for (const Order& order : known.orders) {
    if (order.is_active() || memory.has_turn(order.id)) consumers.push_back(order.consumer);
  }
  std::ranges::sort(consumers);
  consumers.erase(std::ranges::unique(consumers).begin(), consumers.end());
  return {std::move(consumers), scope};
}

Arrived arrival_of(const Fence& fence, RequestPtr request) {
  const Order* own = own_order(fence, *request);
  return {std::move(request), own != nullptr ? own->progress.cancellations : 0};
}

Fence absorb(Loaded loaded, Version known, Memory& memory) {
  memory.bindings = std::move(loaded.bindings);
  memory.backlogs = std::move(loaded.backlogs);
  memory.strangers = std::move(loaded.strangers);
  memory.stranger_bytes = loaded.stranger_bytes;
  memory.awaits_import = loaded.awaits_import;
  memory.epoch = loaded.epoch;
  memory.broken_epoch = loaded.broken_epoch;
  memory.broken_at = loaded.broken_at;
  memory.latest_confirmed = std::move(loaded.latest_confirmed);
  if (loaded.fence.version == known) return std::move(loaded.fence);

  // Somebody else has written, and may have called the legacy: what we learnt from it is out of date.
  for (Waiter& waiter : memory.waiters) waiter.lookup = {};
  memory.abandoned.clear();
  for (auto& [order, watch] : memory.watches) {
    watch.lookup.forget();
    watch.replies.last_result.reset();
    watch.replies.first_hand.reset();
  }
  std::erase_if(memory.windows, [&](const Window& window) {
    const Order* order = loaded.fence.find(window.call.order);
    return order == nullptr ||
           std::ranges::count(order->progress.open_calls, window.call.serial, &OpenCall::serial) == 0;
  });
  return std::move(loaded.fence);
}

Reply overdue(const Fence& fence, const Memory& memory, const Request& request, LedgerWork work) {
  const Waiter* waiter = find_waiter(memory, request);
  const Order* own = own_order(fence, request);
  if (waiter != nullptr && own != nullptr) {
    const bool is_accepted = waiter->role == Waiter::Role::accepted;
    if (is_accepted || request.kind == Request::Kind::status) return standing(*own, is_accepted);
    if (waiter->awaits_outcome()) {
      Problem late = problem(
          Code::deadline_exceeded,
          "no outcome came from the legacy and reached the ledger in time; send the same request again", own);
      // This very answer is what puts the order in doubt.
      if (waiter->role == Waiter::Role::sender && own->state == State::pending) late.state = State::in_doubt;
      return late;
    }
  }
  if (work != LedgerWork::not_begun && (request.async || request.kind == Request::Kind::cancel)) {
    return problem(Code::outcome_unknown,
                   "the ledger is not available, and may have recorded this request; send it again", own);
  }
  if (work == LedgerWork::done && waiter != nullptr && waiter->lookup.has_begun()) {
    return problem(Code::not_sent, "the lookup was not answered in time, so nothing was sent", own);
  }
  return problem(Code::not_sent, "the ledger is not available, so nothing was sent", own);
}

bool is_engaged(const Memory& memory, const Request& request) {
  const Waiter* waiter = find_waiter(memory, request);
  return waiter != nullptr && waiter->is_engaged();
}

}  // namespace order_proxy::protocol
