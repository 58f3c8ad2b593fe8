#include "core/protocol/new_attempt.hpp"

#include <algorithm>

#include "core/protocol/accepting.hpp"
#include "core/protocol/advice.hpp"
#include "core/protocol/evidence.hpp"
#include "core/protocol/lookups.hpp"
#include "core/protocol/replies.hpp"
#include "core/protocol/transitions/transition.hpp"

namespace order_proxy::protocol {
namespace {

constexpr Duration kRetryAfterPause = std::chrono::seconds{5};

Party party_asking(const StepBuilder& step, const Request& request) {
  return {request.consumer, step.policy.scope};
}

/// An attempt that started with less than half its deadline left would mostly end in a time-out.
bool is_out_of_patience(StepBuilder& step, const Waiter& waiter) {
  return step.reached(std::min(waiter.since + step.policy.deadline / 2, waiter.request->deadline));
}

/// Where calls are slow, a request waits less for its slot: it leaves its calls twice as long as they usually
/// take.
Instant last_start(const StepBuilder& step, const Waiter& waiter) {
  const Duration deadline = step.policy.deadline;
  const Duration spare = deadline - 2 * step.usual_latency;
  // If no attempt can be in time anyway, a wait does no harm.
  const Duration patience =
      step.usual_latency >= deadline ? deadline / 2 : std::clamp(spare, deadline / 10, deadline / 2);
  return std::min(waiter.since + patience, waiter.request->deadline);
}

bool another_is_looking(const StepBuilder& step, const Waiter& waiter) {
  return std::ranges::any_of(step.memory.waiters, [&](const Waiter& other) {
    return other.lookup.has_begun() && &other != &waiter &&
           share_a_fence(party_asking(step, *other.request), party_asking(step, *waiter.request));
  });
}

/// Whether the lookup has shown the reference to be free. After any other result, the request is dealt with.
bool is_cleared(StepBuilder& step, Waiter& waiter) {
  const Request& request = *waiter.request;
  const PermitRequest permit{request.consumer, Lane::order};
  take_over_lookup(step, waiter);
  if (waiter.lookup.result(step) == nullptr) {
    if (waiter.lookup.needs_call(step, permit) && has_slot(step, waiter)) {
      waiter.lookup.send(
          step, {.reference = request.reference, .envelope = request.envelope, .send_by = request.deadline},
          permit);
    }
    return false;
  }
  // `absent` is kept until the POST has a slot. Any other result is used up here.
  const auto result = waiter.lookup.heard();
  if (result->meaning != Meaning::absent) waiter.lookup = {};
  switch (clearance_of(step.fence, party_asking(step, request), *result)) {
    case Clearance::free: return true;
    case Clearance::in_use: refuse(step, waiter, Code::reference_in_use, kReferenceIsInUse); break;
    case Clearance::straggler:
      Transition(step, Transition::take_up(step, request)).meet_straggler(event_of(Verb::lookup, *result));
      break;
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
  const Order* holder = fence_holder(step.fence, party_asking(step, *waiter.request));
  if (holder == nullptr && own != nullptr && own->state == State::confirmed) {
    holder = fence_holder(step.fence, party_of(*own));
  }
  if (holder == nullptr && !another_is_looking(step, waiter)) return false;

  waiter.lookup = {};
  const bool is_hopeless = holder != nullptr && holder->state == State::stuck;
  if (is_hopeless || waiter.hung_up || is_out_of_patience(step, waiter)) {
    step.answer(waiter, holder != nullptr
                            ? fence_problem(step, *holder, own)
                            : problem(Code::order_busy, "another request is looking this reference up", own));
  }
  return true;
}

bool has_slot(StepBuilder& step, Waiter& waiter) {
  if (step.paused) {
    refuse(step, waiter, Code::not_sent, kPausedDetail, kRetryAfterPause);
    return false;
  }
  const Slot* slot = step.slot({waiter.request->consumer, Lane::order});
  if (slot != nullptr && slot->refused) {
    const bool is_breaker = slot->refused->cause == Refused::Cause::breaker;
    refuse(step, waiter, Code::not_sent,
           is_breaker ? "the legacy keeps failing, so the breaker is open"
                      : "the legacy has asked this consumer to wait",
           slot->refused->wait);
    return false;
  }
  const bool has_looked = waiter.lookup.has_begun();
  const bool may_go =
      has_looked ? step.now < waiter.request->deadline : !step.reached(last_start(step, waiter));
  if (!may_go) {
    refuse(step, waiter, Code::not_sent,
           has_looked
               ? "the lookup took too long"
               : "the order did not get its turn in time: the legacy has all the calls that it can take, "
                 "or that --max-in-flight and --max-rate allow");
  }
  return may_go && slot != nullptr;
}

void try_new_attempt(StepBuilder& step, Waiter& waiter) {
  const Request& request = *waiter.request;
  if (step.draining) return refuse(step, waiter, Code::not_sent, "the proxy is shutting down");
  if (would_be_duplicate(step, party_asking(step, request)))
    return refuse(step, waiter, Code::reference_in_use, kReferenceIsInUse);
  if (const auto embargo = embargo_on_posts(step))
    return refuse(step, waiter, Code::not_sent, std::string(embargo->why), embargo->wait);
  // A queued order gets its slot and its lookup when its turn comes.
  if (request.async) return accept(step, waiter);
  if ((step.policy.has_lookup && !is_cleared(step, waiter)) || !has_slot(step, waiter)) return;
  const auto& clearance = waiter.lookup.heard();
  const Post post{.sender = &waiter, .by_search = clearance && clearance->is_search};
  apply(step, Transition::take_up(step, request), post);
}

}  // namespace order_proxy::protocol
