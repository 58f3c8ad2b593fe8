#include <algorithm>

#include "core/protocol/credentials.hpp"
#include "core/protocol/evidence.hpp"
#include "core/protocol/invariants.hpp"

#include "core/protocol/stages/stages.hpp"

namespace order_proxy::protocol {
namespace {

/// A legacy with idempotency keys of its own may answer with the order that we have deleted since.
bool has_purged_id(const Order& order) {
  return has_id_of_its_own(order) && order.progress.past.purged_id == order.legacy_id;
}

Next on_success(StepBuilder& step, const Order& order, const CallResult& result, const Event& event) {
  step.keep_id(order, result.legacy_id);
  step.keep_answer(order, result.answer);
  const bool needs_sighting = result.meaning == Meaning::accepted && step.policy.has_lookup;
  if (!needs_sighting && !has_purged_id(order)) return Created{result.ended, event};
  step.note(order, event);
  if (needs_sighting) return Stay{};
  return Stick{StuckReason::replayed};
}

Next on_duplicate(StepBuilder& step, const Order& order, const CallResult& result, const Event& event) {
  if (!may_be_straggler(step.fence, party_of(order), result)) return Reject{result, event};
  step.note(order, event);
  return Stick{StuckReason::straggler};
}

/// The POST has done nothing, for a cause that may pass.
Next on_turned_away(StepBuilder& step, const Order& order, const CallResult& result, const Event& event) {
  bool is_last_word = true;
  if (order.queue_entry()) {
    QueueEntry& entry = step.queue_entry(order);
    --entry.spent;
    ++(result.meaning == Meaning::no_route ? entry.refusals : entry.outages);
    is_last_word = result.meaning == Meaning::no_route && has_run_out(step, entry);
  }
  if (is_last_word && result.answer) return Reject{result, event};
  return Requeue{state_if_unsent(order), event, result.retry_after};
}

/// The POST may have left an order.
Next on_failed(StepBuilder& step, const Order& order, const CallResult& result, const Event& event) {
  if (order.queue_entry()) {
    // Only the first POST of an attempt is followed by another without a wait.
    const int posts = order.progress.attempt.posts;
    const Duration wait =
        posts > 1 ? step.backoff(std::chrono::seconds{1}, posts - 2, step.policy.settle) : Duration{};
    step.queue_entry(order).due_at = step.ledger_time + std::max(wait, result.retry_after);
  }
  if (post_is_open(order) || is_recoverable(step, order)) return Doubt{event};
  return Remove{event};
}

/// The order has moved on while this POST was open: it was recovered, cancelled or found by another POST.
Next on_result_after_outcome(StepBuilder& step, const Order& order, const CallResult& result) {
  if (result.meaning == Meaning::created && order.progress.attempt.evidence != Evidence::ours) {
    step.attempt(order).evidence = Evidence::ours;
    step.keep_id(order, result.legacy_id);
  }
  step.note(order, event_of(Verb::post, result));
  return Stay{};
}

}  // namespace

CallResult reinterpret(StepBuilder& step, const Order& order, CallResult result) {
  // The id in a 202 may be that of a job, and a DELETE by it would hit another order. Only a lookup shows
  // the order's own.
  if (result.meaning == Meaning::accepted && (step.policy.has_lookup || step.policy.deletes_by_id))
    result.legacy_id.clear();
  // After a purge, a legacy with idempotency keys of its own may say "created" and create nothing.
  if (result.meaning == Meaning::created && step.policy.has_lookup && order.progress.past.purged_id) {
    result.meaning = Meaning::accepted;
    if (is_posting(order.state)) step.attempt(order).learn(Evidence::seen);
  }
  return result;
}

Next on_post_ended(StepBuilder& step, const Order& order, const CallResult& result) {
  if (!is_posting(order.state)) return on_result_after_outcome(step, order, result);
  const Event event = event_of(Verb::post, result);
  step.watch(order).replies.last_result = result;

  // A refusal of one POST says nothing of the attempt's others. It may even be caused by one of them.
  if (!takes_order(result.meaning) && order.progress.attempt.posts > 1) {
    if (result.meaning == Meaning::unauthorized) note_refusal(step, order, Verb::post, result);
    return on_failed(step, order, result, event);
  }
  switch (result.meaning) {
    case Meaning::created:
    case Meaning::accepted: return on_success(step, order, result, event);
    case Meaning::unauthorized:
      if (auto requeue = requeue_for_credential(step, order, Verb::post, result)) return *requeue;
      return Reject{result, event};
    case Meaning::rejected: return Reject{result, event};
    case Meaning::duplicate: return on_duplicate(step, order, result, event);
    case Meaning::no_route:
    case Meaning::later:
    case Meaning::unsent: return on_turned_away(step, order, result, event);
    case Meaning::failed:
    case Meaning::unknown:
      if (order.queue_entry()) step.queue_entry(order).outages = 0;
      return on_failed(step, order, result, event);
    case Meaning::found:
    case Meaning::other:
    case Meaning::forbidden:
    case Meaning::deleted:
    case Meaning::refused:
    case Meaning::absent: break;
  }
  require(false, "the result of a POST has a meaning that a POST can have");
  return Stay{};
}

Next time_the_post(StepBuilder& step, const Order& order) {
  if (!post_is_open(order)) {
    // Whatever the legacy promised for this attempt, it was not seen to do it in time.
    if (awaits_sighting(order)) {
      step.keep_answer(order, nullptr);
      step.keep_id(order, "");
    }
    if (!is_recoverable(step, order))
      return Remove{{.what = EventType::lapsed, .detail = "the POST had no outcome within --settle"}};
  }
  auto& overdue_at = step.watch(order).posting.overdue_at;
  if (!overdue_at) overdue_at = step.now + step.policy.deadline;
  if (order.state == State::pending && (!post_is_open(order) || step.reached(*overdue_at)))
    return Doubt{{EventType::overdue}};
  return Stay{};
}

}  // namespace order_proxy::protocol
