#include <algorithm>
#include <utility>

#include "core/protocol/rules.hpp"

#include "core/protocol/reference.hpp"

namespace order_proxy::protocol {
namespace {

using Deletion = Removal::Deletion;
using Finding = Removal::Finding;

void record_deletion(Order& order, Deletion deletion) {
  order.progress.removal.deletion = std::max(order.progress.removal.deletion, deletion);
}

void on_gone(Order& order) {
  order.progress.removal.finding = Finding::gone;
  order.progress.past.found_nothing = order.progress.past.met_existing = false;
}

// Rule 5. `is_addressed` says that the `absent` is about this very order, and not about a path that went
// astray.
void on_absent(StepBuilder& step, Order& order, bool is_addressed) {
  Removal& compensation = order.progress.removal;
  if (compensation.deletion == Deletion::deleted) return on_gone(order);
  if (compensation.credential == Removal::Credential::service)
    return stick(step, order, StuckReason::hidden_from_service);
  if (!is_addressed) return doubt(step, order, StuckReason::not_addressable);

  const Evidence evidence = order.progress.attempt.evidence;
  const bool may_be_deleted = compensation.deletion == Deletion::may_have_worked || is_inherited(step, order);
  if (evidence != Evidence::none && !may_be_deleted) return doubt(step, order, StuckReason::not_found);
  compensation.finding = Finding::absent;
  if (evidence == Evidence::none) order.progress.past.found_nothing = true;
}

}  // namespace

void on_delete_ended(StepBuilder& step, Order& order, const CallResult& result) {
  step.note(order, event_of(Verb::purge, result));
  if (order.state != State::compensating) return;
  if (result.meaning == Meaning::unauthorized || result.meaning == Meaning::refused)
    return on_call_refused(step, order, result, Verb::purge);
  if (result.meaning == Meaning::failed) record_deletion(order, Deletion::may_have_worked);
  if (result.meaning == Meaning::deleted) record_deletion(order, Deletion::deleted);

  if (step.policy.has_lookup && !is_inconclusive(result.meaning)) {
    step.watch(order).to_verify = result.meaning;
  } else if (result.meaning == Meaning::deleted) {
    on_gone(order);
  } else if (result.meaning == Meaning::absent) {
    on_absent(step, order, !delete_may_go_astray(step, order));
  } else {
    ++order.progress.removal.retries;
  }
}

bool handle_unless_found(StepBuilder& step, Order& order, const CallResult& result) {
  if (is_inconclusive(result.meaning)) {
    ++order.progress.removal.retries;
    return true;
  }
  const std::optional<Meaning> of_delete = std::exchange(step.watch(order).to_verify, std::nullopt);
  if (result.meaning == Meaning::absent) {
    const bool delete_addresses = of_delete == Meaning::absent && !delete_may_go_astray(step, order);
    on_absent(step, order, delete_addresses || lookup_addresses(order.reference, step.policy));
  } else if (is_refusal_of_credential(result.meaning)) {
    on_call_refused(step, order, result, Verb::lookup);
  } else {
    return false;
  }
  return true;
}

void doubt(StepBuilder& step, Order& order, StuckReason reason) {
  Watch& watch = step.watch(order);
  if (!watch.doubt_until) watch.doubt_until = step.now + step.policy.settle;
  if (step.now >= *watch.doubt_until) return stick(step, order, reason);
  ++order.progress.removal.retries;
}

// Rule 5: with a lookup, nothing is gone until that says so.
void verify_delete(StepBuilder& step, Order& order) {
  const Meaning of_delete = *step.watch(order).to_verify;
  const auto result = look_for(step, order);
  if (!result) return;
  step.note(order, event_of(Verb::lookup, *result));
  if (handle_unless_found(step, order, *result)) return;

  if (result->meaning == Meaning::other) return doubt(step, order, StuckReason::not_identified);
  const auto is_another = [&](const Record& record) {
    return !record.id.empty() && record.id != order.legacy_id;
  };
  if (!order.legacy_id.empty() && std::ranges::all_of(result->records, is_another))
    return stick(step, order, StuckReason::other_order);
  order.progress.attempt.evidence = std::max(order.progress.attempt.evidence, Evidence::seen);
  if (of_delete == Meaning::failed) {
    ++order.progress.removal.retries;
  } else {
    doubt(step, order, of_delete == Meaning::deleted ? StuckReason::not_deleted : StuckReason::not_found);
  }
}

void conclude_gone(StepBuilder& step, Order& order, Event event) {
  order.answer.reset();
  order.tombstone = false;
  if (order.progress.removal.finding == Finding::absent) {
    order.progress.past.unfound_payload = order.payload;
    if (step.policy.has_lookup) order.progress.second_look_at = step.wall + 2 * step.policy.settle;
  }
  ++order.progress.round;
  requeue_or_settle(step, order, State::compensated, std::move(event));
}

// Rule 6: a POST that outlived its window would be at the legacy by now.
void take_second_look(StepBuilder& step, Order& order) {
  if (!step.reached(step.now + (*order.progress.second_look_at - step.wall))) return;
  if (!step.policy.has_lookup || order.progress.route != step.policy.route) {
    drop_second_look(order);
    return step.note(order,
                     {.what = EventType::lapsed, .detail = "no second look: the settings have changed"});
  }
  if (fence_holder(step.fence, party_of(order)) != nullptr) return;

  const auto result = look_for(step, order);
  if (!result) return;
  if (is_inconclusive(result->meaning))
    return look_again_later(step, order, result->retry_after, step.policy.settle);
  Event event = event_of(Verb::lookup, *result);
  event.detail = "a second look";
  if (result->meaning == Meaning::found && !is_explained(step.fence, party_of(order), *result)) {
    step.note(order, std::move(event));
    return stick_as_straggler(step, order);
  }
  drop_second_look(order);
  step.note(order, std::move(event));
}

void drop_second_look(Order& order) {
  order.progress.second_look_at.reset();
  if (!is_settled(order.state)) return;
  order.envelope.reset();
  order.progress.borrowing.refused.reset();
  order.progress.route.clear();
}

void stick_as_straggler(StepBuilder& step, Order& order) {
  order.legacy_id.clear();
  order.answer.reset();
  order.progress.second_look_at.reset();
  stick(step, order, StuckReason::straggler);
}

}  // namespace order_proxy::protocol
