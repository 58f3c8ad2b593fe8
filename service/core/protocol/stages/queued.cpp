#include "core/protocol/credentials.hpp"
#include "core/protocol/evidence.hpp"
#include "core/protocol/stages/stages.hpp"

namespace order_proxy::protocol {
namespace {

/// The lookup before a queued order's POST has not shown the reference to be free.
Next on_not_free(StepBuilder& step, const Order& order, const CallResult& result) {
  const Event event = event_of(Verb::lookup, result);
  switch (clearance_of(step.fence, party_of(order), result)) {
    case Clearance::unauthorized:
      if (auto requeue = requeue_for_credential(step, order, Verb::lookup, result)) return *requeue;
      return Reject{result, event};
    case Clearance::in_use: return Reject{result, event};
    case Clearance::straggler: step.note(order, event); return Stick{StuckReason::straggler};
    case Clearance::free:
    case Clearance::unclear: break;
  }
  QueueEntry& entry = step.queue_entry(order);
  if (result.meaning == Meaning::forbidden) note_refusal(step, order, Verb::lookup, result);
  ++(result.meaning == Meaning::forbidden ? entry.refusals : entry.outages);
  return Requeue{state_if_unsent(order), event, result.retry_after};
}

}  // namespace

Next try_from_queue(StepBuilder& step, const Order& order) {
  Watch& watch = step.watch(order);
  bool& has_turn = watch.queued.has_turn;
  if (step.draining || step.paused || step.ledger_time < order.due_at()) has_turn = false;
  if (!has_turn) return Stay{};
  if (has_run_out(step, *order.queue_entry())) return Requeue{state_if_unsent(order), {EventType::gave_up}};
  if (is_held_by_another(step.fence, order) || embargo_on_posts(step)) {
    has_turn = false;
    return Stay{};
  }

  if (would_be_duplicate(step, party_of(order))) {
    return Reject{{.meaning = Meaning::found},
                  {.what = EventType::gave_up,
                   .meaning = Meaning::found,
                   .detail = "the ledger knows an order with this reference"}};
  }

  Lookup& lookup = watch.lookup.current();
  const CallResult* result = lookup.result(step);
  if (result != nullptr && result->meaning != Meaning::absent) return on_not_free(step, order, lookup.take());

  const PermitRequest permit{order.consumer, Lane::queue};
  const bool must_look = step.policy.has_lookup && result == nullptr;
  const Slot* slot = !must_look || lookup.needs_call(step, permit) ? step.slot(permit) : nullptr;
  if (slot == nullptr) return Stay{};
  if (slot->refused) {
    has_turn = false;
    return Stay{};
  }
  if (!must_look) return Post{.by_search = result != nullptr && result->is_search};
  lookup.send(step,
              {.reference = order.reference,
               .envelope = envelope_for(step, order, Verb::lookup),
               .send_by = step.now + step.policy.deadline},
              permit);
  return Stay{};
}

}  // namespace order_proxy::protocol
