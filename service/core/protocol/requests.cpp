#include <algorithm>

#include "core/protocol/rules.hpp"

namespace order_proxy::protocol {
namespace {

Party party_of(const StepBuilder& step, const Request& request) {
  return {request.consumer, step.policy.scope};
}

void refuse(StepBuilder& step, Waiter& waiter, Code code, std::string detail) {
  step.answer(waiter, problem(code, std::move(detail), own_order(step.fence, *waiter.request)));
}

/// An attempt that started with less than half its deadline left would mostly end in a time-out.
bool is_out_of_patience(StepBuilder& step, const Waiter& waiter) {
  return step.reached(std::min(waiter.since + step.policy.deadline / 2, waiter.request->deadline));
}

bool has_waited_as_asked(StepBuilder& step, const Waiter& waiter) {
  return waiter.hung_up ||
         step.reached(std::min(waiter.since + waiter.request->wait, waiter.request->deadline));
}

bool key_has_other_payload(const StepBuilder& step, const Request& request, const Digest& payload) {
  return std::ranges::any_of(step.memory.bindings, [&](const KeyBinding& binding) {
    return binding.consumer == request.consumer && binding.key == request.key && binding.payload != payload;
  });
}

/// Only the request whose bytes were sent gets the answer as it came.
void forward(StepBuilder& step, Waiter& waiter, const Order& order) {
  const auto& heard = step.watch(order).heard;
  const bool first_hand = waiter.started && heard && heard->status() == order.answer->status;
  step.answer(waiter, Forwarded{first_hand ? heard->response : order.answer, !first_hand});
}

void serve_confirmed(StepBuilder& step, Waiter& waiter, const Order& order) {
  if (!order.tombstone && order.payload == waiter.request->payload) return forward(step, waiter, order);

  Problem in_use = problem(Code::reference_in_use,
                           order.tombstone ? "your order with this reference exists; its answer is not kept"
                                           : "your order with this reference exists, with another payload",
                           &order);
  in_use.legacy_id = order.legacy_id;
  step.answer(waiter, in_use);
}

void serve_rejected(StepBuilder& step, Waiter& waiter, const Order& order) {
  if (order.answer) return forward(step, waiter, order);
  refuse(step, waiter, Code::reference_in_use, "the legacy already has an order with this reference");
}

bool rejection_is_replayed(const Order& order, const Request& request) {
  return request.key && request.key == order.key && order.answer && !is_unauthorized(order.answer->status) &&
         !means_try_later(order.answer->status);
}

void serve_accepted(StepBuilder& step, Waiter& waiter, const Order& order) {
  if (order.state == State::rejected) return serve_rejected(step, waiter, order);
  if (is_settled(order.state) || order.state == State::stuck || has_waited_as_asked(step, waiter)) {
    step.answer(waiter, standing(order, true));
  }
}

bool can_be_joined(const Order& order) {
  return order.state == State::queued ||
         ((order.state == State::pending || order.state == State::in_doubt) && answer_is_awaited(order));
}

/// The column "a repeat" of the table of states. Returns false where the repeat is left to the fence.
bool serve_repeat(StepBuilder& step, Waiter& waiter, Order& order) {
  const Request& request = *waiter.request;
  if (order.state == State::stuck) lend_credential(step, order, waiter);
  if (order.state == State::stuck || order.progress.cancelled) return false;

  if (order.state == State::unclaimed) {
    order.request_id = request.id;
    confirm(step, order, {.what = EventType::claimed, .detail = "a repeat came in time"});
    forward(step, waiter, order);
  } else if (request.async && !is_settled(order.state)) {
    accept(step, waiter);
    if (waiter.accepted) serve_accepted(step, waiter, order);
  } else if (can_be_joined(order)) {
    waiter.joined = true;
  } else if (order.state == State::rejected && (waiter.joined || rejection_is_replayed(order, request))) {
    serve_rejected(step, waiter, order);
  } else if (waiter.joined) {
    step.answer(waiter, failure_problem(step, order));
  } else {
    return false;
  }
  return true;
}

/// A confirmed order that may be this very one, placed under a credential that has since been replaced.
const Order* find_twin(const StepBuilder& step, const Request& request, const std::string* legacy_id) {
  const auto found = std::ranges::find_if(step.fence.orders, [&](const Order& order) {
    return order.state == State::confirmed && order.answer && order.payload == request.payload &&
           !order.legacy_id.empty() && (legacy_id == nullptr || order.legacy_id == *legacy_id);
  });
  return found == step.fence.orders.end() ? nullptr : &*found;
}

// Rule 4: with a lookup, no POST goes out unless the reference is known to be free.
bool is_free(StepBuilder& step, Waiter& waiter, const PermitRequest& ticket) {
  const Request& request = *waiter.request;
  const auto result = look_up(
      step, waiter.lookup,
      {.reference = request.reference, .envelope = request.envelope, .send_by = request.deadline}, ticket);
  if (!result) return false;
  if (result->status() == 404) return true;

  if (result->status() == 401) {
    // No repeat with this credential can pass. A 403 may only mean that --lookup-url is wrong.
    step.answer(waiter, Forwarded{result->response});
  } else if (!is_success(result->status())) {
    refuse(step, waiter, Code::not_sent, "the lookup failed, so nothing was sent: " + describe(*result));
  } else if (const Order* twin = find_twin(step, request, &result->legacy_id)) {
    step.answer(waiter, Forwarded{twin->answer, true});
  } else if (may_be_straggler(step.fence, party_of(step, request), result->legacy_id)) {
    Order& order = take_up(step, request);
    step.move(order, State::stuck, event_of(Verb::lookup, *result));
    stick(step, order, StuckReason::straggler);
  } else {
    refuse(step, waiter, Code::reference_in_use, "the legacy already has an order with this reference");
  }
  return false;
}

/// Whether the request holds a slot. If it never will, it is turned away.
bool has_slot(StepBuilder& step, Waiter& waiter, const PermitRequest& ticket) {
  if (!waiter.lookup && is_out_of_patience(step, waiter)) {
    refuse(step, waiter, Code::not_sent,
           "no slot for a call to the legacy came free in time (--max-in-flight)");
    return false;
  }
  const Slot* slot = step.slot(ticket);
  if (slot != nullptr && slot->refused_for) {
    Problem open = problem(Code::not_sent, "the legacy keeps failing, so the breaker is open",
                           own_order(step.fence, *waiter.request));
    open.retry_after = *slot->refused_for;
    step.answer(waiter, open);
    return false;
  }
  return slot != nullptr;
}

void begin_attempt(StepBuilder& step, Waiter& waiter) {
  const Request& request = *waiter.request;
  if (step.draining) return refuse(step, waiter, Code::not_sent, "the proxy is shutting down");

  if (step.now < step.policy.no_posts_before) {
    return step.answer(
        waiter, Problem{Code::not_sent, "the ledger was restored, and a call from before may still land",
                        std::chrono::ceil<Duration>(step.policy.no_posts_before - step.now)});
  }

  // A queued order is looked up when its turn comes, unless the lookup may turn it into a replay.
  const bool may_be_replay = step.policy.has_lookup && find_twin(step, request, nullptr) != nullptr;
  if (!request.async || may_be_replay) {
    const PermitRequest ticket{request.consumer, Lane::order};
    if (!has_slot(step, waiter, ticket)) return;
    if (step.policy.has_lookup && !is_free(step, waiter, ticket)) return;
  }
  if (request.async) return accept(step, waiter);
  if (step.now >= request.deadline) return refuse(step, waiter, Code::not_sent, "the lookup took too long");

  waiter.started = waiter.joined = true;
  post(step, take_up(step, request), request.body, request.deadline, waiter.request);
}

bool another_is_looking(const StepBuilder& step, const Waiter& waiter) {
  return std::ranges::any_of(step.memory.waiters, [&](const Waiter& other) {
    return other.lookup && &other != &waiter &&
           share_a_fence(party_of(step, *other.request), party_of(step, *waiter.request));
  });
}

}  // namespace

bool held_up_by_fence(StepBuilder& step, Waiter& waiter) {
  const Order* own = own_order(step.fence, *waiter.request);
  const Order* holder = fence_holder(step.fence, party_of(step, *waiter.request));
  if (holder == nullptr && own != nullptr && own->state == State::confirmed) {
    holder = fence_holder(step.fence, party_of(*own));
  }
  if (holder == nullptr && !another_is_looking(step, waiter)) return false;

  waiter.lookup.reset();
  const bool is_hopeless = holder != nullptr && holder->state == State::stuck;
  if (is_hopeless || waiter.hung_up || is_out_of_patience(step, waiter)) {
    step.answer(waiter, holder != nullptr
                            ? fence_problem(step, *holder, own)
                            : problem(Code::order_busy, "another request is looking this reference up", own));
  }
  return true;
}

void serve_place(StepBuilder& step, Waiter& waiter) {
  const Request& request = *waiter.request;
  if (key_has_other_payload(step, request, request.payload)) {
    return refuse(step, waiter, Code::key_reused, "this Idempotency-Key was used with another payload");
  }
  Order* own = own_order(step.fence, request);
  const int cancellations = own != nullptr ? own->progress.cancellations : 0;
  const bool is_repeat = own != nullptr && own->payload == request.payload;
  if (!waiter.cancellations || !is_repeat) waiter.cancellations = cancellations;

  if (own != nullptr && own->state == State::confirmed) return serve_confirmed(step, waiter, *own);
  if (is_repeat) {
    if (waiter.accepted) return serve_accepted(step, waiter, *own);
    if (waiter.cancellations != cancellations) {
      return refuse(step, waiter, Code::order_busy, "the order was cancelled while this request waited");
    }
    if (serve_repeat(step, waiter, *own)) return;
  }
  waiter.started = waiter.joined = waiter.accepted = false;
  if (!held_up_by_fence(step, waiter)) begin_attempt(step, waiter);
}

void serve_status(StepBuilder& step, Waiter& waiter) {
  const Order* own = own_order(step.fence, *waiter.request);
  if (own == nullptr) return step.answer(waiter, not_found());
  // A correction takes the place of an order that does not exist, and its fate is not that order's.
  if (!own->tombstone && key_has_other_payload(step, *waiter.request, own->payload)) {
    return refuse(
        step, waiter, Code::reference_in_use,
        "the order of this Idempotency-Key does not exist: another payload has taken its reference");
  }
  if (is_settled(own->state) || own->state == State::stuck || has_waited_as_asked(step, waiter)) {
    step.answer(waiter, standing(*own, false));
  }
}

}  // namespace order_proxy::protocol
