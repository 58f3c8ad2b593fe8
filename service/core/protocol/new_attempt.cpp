#include <algorithm>

#include "core/protocol/rules.hpp"

namespace order_proxy::protocol {
namespace {

Party party_of(const StepBuilder& step, const Request& request) {
  return {request.consumer, step.policy.scope};
}

/// An attempt that started with less than half its deadline left would mostly end in a time-out.
bool is_out_of_patience(StepBuilder& step, const Waiter& waiter) {
  return step.reached(std::min(waiter.since + step.policy.deadline / 2, waiter.request->deadline));
}

bool another_is_looking(const StepBuilder& step, const Waiter& waiter) {
  return std::ranges::any_of(step.memory.waiters, [&](const Waiter& other) {
    return other.lookup && &other != &waiter &&
           share_a_fence(party_of(step, *other.request), party_of(step, *waiter.request));
  });
}

/// Whether the lookup has shown the reference to be free. After any other result, the request is dealt with.
bool is_cleared(StepBuilder& step, Waiter& waiter) {
  const Request& request = *waiter.request;
  const auto result =
      look_up(step, waiter.lookup,
              {.reference = request.reference, .envelope = request.envelope, .send_by = request.deadline},
              {request.consumer, Lane::order});
  if (!result) return false;
  switch (clearance_of(step.fence, party_of(step, request), *result)) {
    case Clearance::free: return true;
    case Clearance::in_use:
      refuse(step, waiter, Code::reference_in_use, "the legacy already has an order with this reference");
      break;
    case Clearance::straggler: {
      Order& order = take_up(step, request);
      step.move(order, State::stuck, event_of(Verb::lookup, *result));
      stick_as_straggler(step, order);
      break;
    }
    case Clearance::unauthorized: step.answer(waiter, Forwarded{result->answer}); break;
    case Clearance::unclear:
      refuse(step, waiter, Code::not_sent, "the lookup failed, so nothing was sent: " + describe(*result),
             result->retry_after);
      break;
  }
  return false;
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

bool has_slot(StepBuilder& step, Waiter& waiter) {
  if (!waiter.lookup && is_out_of_patience(step, waiter)) {
    refuse(step, waiter, Code::not_sent,
           "no slot for a call to the legacy came free in time (--max-in-flight)");
    return false;
  }
  const Slot* slot = step.slot({waiter.request->consumer, Lane::order});
  if (slot != nullptr && slot->refused_for) {
    refuse(step, waiter, Code::not_sent, "the legacy keeps failing, so the breaker is open",
           *slot->refused_for);
    return false;
  }
  return slot != nullptr;
}

void try_new_attempt(StepBuilder& step, Waiter& waiter) {
  const Request& request = *waiter.request;
  if (step.draining) return refuse(step, waiter, Code::not_sent, "the proxy is shutting down");
  if (step.now < step.policy.no_posts_before) {
    return refuse(step, waiter, Code::not_sent,
                  "the ledger was restored, and a call from before may still land",
                  std::chrono::ceil<Duration>(step.policy.no_posts_before - step.now));
  }
  // A queued order gets its slot and its lookup when its turn comes.
  if (request.async) return accept(step, waiter);
  if (!has_slot(step, waiter) || (step.policy.has_lookup && !is_cleared(step, waiter))) return;
  if (step.now >= request.deadline) return refuse(step, waiter, Code::not_sent, "the lookup took too long");
  begin_attempt(step, take_up(step, request), &waiter);
}

}  // namespace order_proxy::protocol
