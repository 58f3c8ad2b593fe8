#include "core/protocol/requests.hpp"

#include <algorithm>
#include <functional>

#include "core/protocol/accepting.hpp"
#include "core/protocol/credentials.hpp"
#include "core/protocol/evidence.hpp"
#include "core/protocol/new_attempt.hpp"
#include "core/protocol/replies.hpp"
#include "core/protocol/stages/stages.hpp"
#include "core/protocol/transitions/transition.hpp"

namespace order_proxy::protocol {
namespace {

using Role = Waiter::Role;

/// An order of an older ledger has no account, and matches any.
bool is_of_other_account(const Order& order, const Request& request) {
  return order.progress.account && request.account && order.progress.account != request.account;
}

bool has_waited_as_asked(StepBuilder& step, const Waiter& waiter) {
  return waiter.hung_up ||
         step.reached(std::min(waiter.since + waiter.request->wait, waiter.request->deadline));
}

/// Whether the request's key is bound to a payload that `is_expected` does not take.
bool key_has_other_payload(const StepBuilder& step, const Request& request, const auto& is_expected) {
  return std::ranges::any_of(step.memory.bindings, [&](const KeyBinding& binding) {
    return binding.consumer == request.consumer && binding.key == request.key &&
           !is_expected(binding.payload);
  });
}

/// Only the request whose bytes were sent gets the answer as it came.
void forward(StepBuilder& step, Waiter& waiter, const Order& order) {
  const auto& first_hand = step.watch(order).replies.first_hand;
  step.answer(waiter, waiter.role == Role::sender && first_hand ? Forwarded{first_hand}
                                                                : Forwarded{order.answer, true});
}

void serve_confirmed(StepBuilder& step, Waiter& waiter, const Order& order) {
  // Retention erases the payload with the answer. So this tombstone is from an operator's --exists.
  if (waiter.request->has_payload(order.payload))
    return order.tombstone ? step.answer(waiter, standing(order, false)) : forward(step, waiter, order);

  Problem in_use = problem(Code::reference_in_use,
                           order.tombstone ? "your order with this reference exists; its answer is not kept"
                                           : "your order with this reference exists, with another payload",
                           &order);
  in_use.legacy_id = order.legacy_id;
  step.answer(waiter, in_use);
}

void serve_rejected(StepBuilder& step, Waiter& waiter, const Order& order) {
  if (order.answer) return forward(step, waiter, order);
  refuse(step, waiter, Code::reference_in_use, kReferenceIsInUse);
}

/// A `duplicate` may have had a passing cause, such as a locked table. So a lookup is asked, if there is one.
bool rejection_is_replayed(const StepBuilder& step, const Order& order, const Request& request) {
  return request.key && request.key == order.key && order.answer &&
         !(step.policy.has_lookup && order.progress.past.met_existing);
}

void serve_accepted(StepBuilder& step, Waiter& waiter, const Order& order) {
  if (order.state == State::rejected) return serve_rejected(step, waiter, order);
  if (is_settled(order.state) || order.state == State::stuck || has_waited_as_asked(step, waiter)) {
    step.answer(waiter, standing(order, true));
  }
}

/// Whether the attempt's outcome may still become known at any moment.
bool can_be_joined(const StepBuilder& step, const Order& order) {
  if (order.state == State::queued) return true;
  return is_posting(order.state) &&
         (answer_is_awaited(order) || awaits_sighting(order) || is_recoverable(step, order));
}

void join(StepBuilder& step, Waiter& waiter, const Order& order) {
  if (waiter.role == Role::newcomer) {
    waiter.role = Role::joined;
    look_afresh(step, order);
  }
  if (order.queue_entry() || !may_send_again(step, order)) return;
  // One request sends one POST. Its consumer's next repeat may send another.
  if (waiter.role == Role::sender) {
    refuse(step, waiter, Code::legacy_failed,
           "the legacy does not have the order yet; send the same request again");
  } else if (has_slot(step, waiter)) {
    apply(step, order, Post{.sender = &waiter, .is_first = false});
  }
}

/// The column "a repeat" of the table of states. Returns false where the repeat is left to the fence.
bool serve_repeat(StepBuilder& step, Waiter& waiter, const Order& order) {
  const Request& request = *waiter.request;
  if (order.state == State::stuck) apply(step, order, lend_credential(order, waiter));
  if (order.state == State::stuck || order.is_cancelled()) return false;

  if (order.state == State::unclaimed) {
    if (!can_be_claimed(step, order)) return false;
    Transition(step, order).claim(request);
    forward(step, waiter, order);
  } else if (request.async && !is_settled(order.state)) {
    accept(step, waiter);
    if (waiter.role == Role::accepted) serve_accepted(step, waiter, order);
  } else if (can_be_joined(step, order)) {
    join(step, waiter, order);
  } else if (order.state == State::rejected &&
             (waiter.awaits_outcome() || rejection_is_replayed(step, order, request))) {
    serve_rejected(step, waiter, order);
  } else if (waiter.awaits_outcome()) {
    step.answer(waiter, failure_problem(step, order));
  } else {
    return false;
  }
  return true;
}

}  // namespace

bool refuse_other_account(StepBuilder& step, Waiter& waiter) {
  const Request& request = *waiter.request;
  const Order* own = own_order(step.fence, request);
  if (own == nullptr || !is_of_other_account(*own, request)) return false;
  // An order that has left nothing holds no reference, as when it was sent with a mistyped key.
  if (request.kind == Request::Kind::place && is_settled(own->state) && !may_exist(*own)) return false;
  refuse(step, waiter, Code::reference_in_use,
         "your order with this reference was sent with other client keys beside the token");
  return true;
}

void serve_place(StepBuilder& step, Waiter& waiter) {
  const Request& request = *waiter.request;
  const Order* own = own_order(step.fence, request);
  // An order is compared under the `--ignore` that it was placed with.
  if (own != nullptr && own->progress.ignored != request.ignored &&
      own->progress.ignored != request.ignored_earlier) {
    return step.answer(waiter, Problem{.read_again_ignoring = own->progress.ignored});
  }
  if (key_has_other_payload(step, request, std::bind_front(&Request::has_payload, &request))) {
    return refuse(step, waiter, Code::key_reused, "this Idempotency-Key was used with another payload");
  }
  const int cancellations = own != nullptr ? own->progress.cancellations : 0;
  const bool is_repeat =
      own != nullptr && !is_of_other_account(*own, request) && request.has_payload(own->payload);
  if (!is_repeat) waiter.cancellations = cancellations;
  if (is_repeat && (own->state == State::confirmed || !is_settled(own->state)))
    Transition(step, *own).bind_key(request);

  // Rule 2: nothing tells a consumer that has gone from one that has only stopped sending, and still reads.
  const bool exists = is_repeat && (own->state == State::unclaimed || own->state == State::confirmed);
  if (exists && waiter.hung_up && waiter.awaits_outcome()) {
    return refuse(step, waiter, Code::deadline_exceeded,
                  "the connection was closed before the outcome came; send the same request again");
  }
  if (own != nullptr && own->state == State::confirmed) return serve_confirmed(step, waiter, *own);
  if (is_repeat) {
    if (waiter.role == Role::accepted) return serve_accepted(step, waiter, *own);
    if (waiter.cancellations != cancellations) {
      return refuse(step, waiter, Code::order_busy, "the order was cancelled while this request waited");
    }
    if (serve_repeat(step, waiter, *own)) return;
  }
  waiter.role = Role::newcomer;
  if (!held_up_by_fence(step, waiter)) try_new_attempt(step, waiter);
}

void serve_status(StepBuilder& step, Waiter& waiter) {
  const Order* own = own_order(step.fence, *waiter.request);
  if (own == nullptr) return step.answer(waiter, not_found());
  // A corrected payload has taken the reference since. Its state is not that of the order that this key
  // names.
  if (!own->tombstone &&
      key_has_other_payload(step, *waiter.request, std::bind_front(std::equal_to{}, own->payload))) {
    return refuse(
        step, waiter, Code::reference_in_use,
        "the order of this Idempotency-Key does not exist: another payload has taken its reference");
  }
  if (is_settled(own->state) || own->state == State::stuck || has_waited_as_asked(step, waiter)) {
    step.answer(waiter, standing(*own, false));
  }
}

}  // namespace order_proxy::protocol
