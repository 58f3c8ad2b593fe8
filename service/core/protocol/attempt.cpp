#include <algorithm>

#include "core/protocol/reference.hpp"
#include "core/protocol/rules.hpp"
#include "core/protocol/transitions.hpp"

namespace order_proxy::protocol {
namespace {

/// Whether the request whose bytes were sent was still waiting when the outcome came.
bool sender_was_waiting(const StepBuilder& step, const Order& order, Instant when) {
  return std::ranges::any_of(step.memory.waiters, [&](const Waiter& waiter) {
    return waiter.role == Waiter::Role::sender && !waiter.hung_up && when < waiter.request->deadline &&
           own_order(step.fence, *waiter.request) == &order;
  });
}

/// A legacy with idempotency keys of its own may answer with the order that we have deleted since.
bool names_purged_order(const Order& order, const CallResult& result) {
  return !result.legacy_id.empty() && order.progress.past.purged_id == result.legacy_id &&
         fence_of({result.legacy_id}) != fence_of(order.reference);
}

bool was_turned_away(Meaning meaning) {
  return meaning == Meaning::no_route || meaning == Meaning::unauthorized || meaning == Meaning::later ||
         meaning == Meaning::unsent;
}

/// Rule 6: this attempt has met whatever an earlier one left under the fence, so no look needs to search for
/// it.
void drop_second_looks(StepBuilder& step, const Order& order) {
  for (Order& other : step.fence.orders) {
    if (other.progress.second_look_at && share_a_fence(party_of(other), party_of(order)))
      drop_second_look(other);
  }
}

void on_success(StepBuilder& step, Order& order, const CallResult& result, Event event) {
  order.legacy_id = result.legacy_id;
  keep_answer(step, order, result.answer);
  if (result.meaning == Meaning::accepted && step.policy.has_lookup)
    return step.note(order, std::move(event));
  if (!names_purged_order(order, result)) return on_created(step, order, result.ended, std::move(event));
  step.note(order, std::move(event));
  stick(step, order, StuckReason::replayed);
}

void on_duplicate(StepBuilder& step, Order& order, const CallResult& result, Event event) {
  order.progress.past.met_existing = true;
  if (!may_be_straggler(step.fence, party_of(order), result))
    return reject(step, order, result, std::move(event));
  step.note(order, std::move(event));
  stick_as_straggler(step, order);
}

/// The POST has done nothing, for a cause that may pass.
void on_turned_away(StepBuilder& step, Order& order, const CallResult& result, Event event) {
  auto& entry = order.progress.unsettled.queue_entry;
  if (entry) {
    --entry->spent;
    ++(result.meaning == Meaning::no_route ? entry->refusals : entry->outages);
  }
  const bool is_last_word = !entry || (result.meaning == Meaning::no_route && has_run_out(step, *entry));
  if (is_last_word && result.answer) return reject(step, order, result, std::move(event));
  requeue_or_settle(step, order, state_if_unsent(order), std::move(event), result.retry_after);
}

/// The POST may have left an order.
void on_failed(StepBuilder& step, Order& order, const CallResult& result, Event event) {
  if (auto& entry = order.progress.unsettled.queue_entry) {
    // Only the first POST of an attempt is followed by another without a wait.
    const int posts = order.progress.attempt.posts;
    const Duration wait =
        posts > 1 ? step.backoff(std::chrono::seconds{1}, posts - 2, step.policy.settle) : Duration{};
    entry->due_at = step.wall + std::max(wait, result.retry_after);
  }
  const bool may_yet_turn_up = post_is_open(order) || is_recoverable(step, order);
  step.move(order, may_yet_turn_up ? State::in_doubt : State::compensating, std::move(event));
}

/// The order has moved on while this POST was open: it was recovered, cancelled or found by another POST.
void on_result_after_outcome(StepBuilder& step, Order& order, const CallResult& result, Event event) {
  if (result.meaning == Meaning::created && order.progress.attempt.evidence != Evidence::ours) {
    order.progress.attempt.evidence = Evidence::ours;
    order.legacy_id = result.legacy_id;
  }
  step.note(order, std::move(event));
}

}  // namespace

Order& take_up(StepBuilder& step, const Request& request) {
  Order* own = own_order(step.fence, request);
  Order& order = own != nullptr ? *own : step.create(request.consumer, request.reference);
  order.scope = step.policy.scope;
  order.payload = request.payload;
  order.key.reset();
  order.batch = request.batch;
  order.request_id = request.id;
  order.envelope = request.envelope;
  order.progress.borrowing.refused.reset();
  order.legacy_id.clear();
  order.answer.reset();
  order.tombstone = false;
  order.progress.attempt = {.by_search = order.progress.attempt.by_search};
  order.progress.route = step.policy.route;
  order.progress.epoch = step.memory.epoch;
  ++order.progress.round;
  bind_key(step, order, request);
  return order;
}

void bind_key(StepBuilder& step, Order& order, const Request& request) {
  if (!request.key) return;
  order.key = request.key;
  const bool bound = std::ranges::any_of(step.memory.bindings, [&](const KeyBinding& binding) {
    return binding.consumer == request.consumer && binding.key == request.key;
  });
  if (bound) return;
  const KeyBinding binding{request.consumer, *request.key, request.payload, order.id};
  step.memory.bindings.push_back(binding);
  step.writes.bindings.push_back(binding);
}

void begin_attempt(StepBuilder& step, Order& order, Waiter* sender, const std::optional<Lookup>& clearance) {
  require(!is_held_by_another(step.fence, order),
          "no attempt begins beside an order that is under way or stuck");
  ++order.attempts;
  order.legacy_id.clear();
  order.progress.route = step.policy.route;
  order.progress.epoch = step.memory.epoch;
  order.progress.attempt = {.key = step.random(),
                            .looked_up = step.policy.has_lookup,
                            .by_search = clearance && clearance->result->is_search};
  if (step.policy.has_lookup) order.progress.past.met_existing = false;
  send_post(step, order, sender);
}

void send_post(StepBuilder& step, Order& order, Waiter* sender) {
  ++order.progress.attempt.posts;
  if (sender != nullptr) {
    sender->role = Waiter::Role::sender;
  } else {
    ++order.progress.unsettled.queue_entry->spent;
  }
  const Instant deadline = sender != nullptr ? sender->request->deadline : step.now + step.policy.deadline;
  Watch& watch = step.watch(order);
  watch.overdue_at = deadline;
  watch.look_at.reset();
  send_with_intent(step, order,
                   {.verb = Verb::post,
                    .reference = order.reference,
                    .envelope = envelope_for(step, order, Verb::post),
                    .body = sender != nullptr ? sender->request->body : order.body,
                    .attempt_key = {order.id, order.progress.attempt.key},
                    .send_by = deadline},
                   sender != nullptr ? Lane::order : Lane::queue,
                   sender != nullptr ? sender->request : nullptr);
}

CallResult reinterpret(const StepBuilder& step, const Order& order, CallResult result) {
  // The id in a 202 may be that of a job, and a DELETE by it would hit another order. Only a lookup shows
  // the order's own.
  if (result.meaning == Meaning::accepted && (step.policy.has_lookup || step.policy.deletes_by_id))
    result.legacy_id.clear();
  // After a purge, a legacy with idempotency keys of its own may say "created" and create nothing.
  if (result.meaning == Meaning::created && step.policy.has_lookup && order.progress.past.purged_id)
    result.meaning = Meaning::accepted;
  return result;
}

void on_post_ended(StepBuilder& step, Order& order, const CallResult& result) {
  Event event = event_of(Verb::post, result);
  if (order.state != State::pending && order.state != State::in_doubt)
    return on_result_after_outcome(step, order, result, std::move(event));
  step.watch(order).heard = result;
  if (!was_turned_away(result.meaning)) drop_second_looks(step, order);

  // A refusal of one POST says nothing of the attempt's others. It may even be caused by one of them.
  if (!takes_order(result.meaning) && order.progress.attempt.posts > 1) {
    if (result.meaning == Meaning::unauthorized) note_refusal(step, order, Verb::post);
    return on_failed(step, order, result, std::move(event));
  }
  if (result.meaning == Meaning::unauthorized && requeue_for_credential(step, order, event)) return;

  switch (result.meaning) {
    case Meaning::created:
    case Meaning::accepted: return on_success(step, order, result, std::move(event));
    case Meaning::rejected:
    case Meaning::unauthorized: return reject(step, order, result, std::move(event));
    case Meaning::duplicate: return on_duplicate(step, order, result, std::move(event));
    case Meaning::no_route:
    case Meaning::later:
    case Meaning::unsent: return on_turned_away(step, order, result, std::move(event));
    case Meaning::failed:
    case Meaning::unknown:
      if (order.progress.unsettled.queue_entry) order.progress.unsettled.queue_entry->outages = 0;
      return on_failed(step, order, result, std::move(event));
    case Meaning::found:
    case Meaning::other:
    case Meaning::forbidden:
    case Meaning::deleted:
    case Meaning::refused:
    case Meaning::absent: return require(false, "the result of a POST has a meaning that a POST can have");
  }
}

void await_outcome(StepBuilder& step, Order& order) {
  if (!post_is_open(order)) {
    // Whatever the legacy promised for this attempt, it was not seen to do it in time.
    if (awaits_sighting(order)) {
      order.answer.reset();
      order.legacy_id.clear();
    }
    if (!is_recoverable(step, order)) {
      return step.move(order, State::compensating,
                       {.what = EventType::lapsed, .detail = "the POST had no outcome within --settle"});
    }
  }
  Watch& watch = step.watch(order);
  if (!watch.overdue_at) watch.overdue_at = step.now + step.policy.deadline;
  if (order.state == State::pending && (!post_is_open(order) || step.reached(*watch.overdue_at))) {
    step.move(order, State::in_doubt, {.what = EventType::overdue});
  }
  if (awaits_sighting(order)) {
    seek_accepted(step, order);
  } else if (order.state == State::in_doubt && is_recoverable(step, order)) {
    recover(step, order);
  }
}

// Rule 2: an order that nobody is waiting for is kept only if a repeat claims it.
void on_created(StepBuilder& step, Order& order, Instant when, Event event) {
  order.progress.attempt.evidence = Evidence::ours;
  order.progress.past.met_existing = false;
  if (order.progress.unsettled.cancellation != Cancellation::none) {
    step.move(order, State::compensating, std::move(event));
  } else if (order.progress.unsettled.queue_entry || step.policy.no_delete ||
             sender_was_waiting(step, order, when)) {
    confirm(step, order, std::move(event));
  } else {
    step.move(order, State::unclaimed, std::move(event));
  }
}

// A cookie is for the one consumer that hears the answer first, so the ledger does not keep it.
void keep_answer(StepBuilder& step, Order& order, std::shared_ptr<const Response> answer) {
  order.answer = answer;
  if (find_header(answer->headers, "Set-Cookie") != nullptr) {
    Response copy = *answer;
    std::erase_if(copy.headers, [](const Header& header) { return header.is("Set-Cookie"); });
    order.answer = std::make_shared<const Response>(std::move(copy));
  }
  step.watch(order).first_hand = std::move(answer);
}

void confirm(StepBuilder& step, Order& order, Event event) {
  order.progress.past.found_nothing = false;
  order.progress.past.unfound_payload.reset();
  order.progress.second_look_at.reset();
  step.move(order, State::confirmed, std::move(event));
}

void reject(StepBuilder& step, Order& order, const CallResult& result, Event event) {
  keep_answer(step, order, result.answer);
  // A rejection is replayed to the order's key. One whose cause may pass is replayed to nobody.
  if (result.meaning != Meaning::rejected && result.meaning != Meaning::duplicate) order.key.reset();
  step.move(order, State::rejected, std::move(event));
}

}  // namespace order_proxy::protocol
