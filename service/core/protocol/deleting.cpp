#include <algorithm>

#include "core/protocol/advice.hpp"
#include "core/protocol/reference.hpp"
#include "core/protocol/rules.hpp"

namespace order_proxy::protocol {
namespace {

constexpr Duration kFirstDeleteRetry{250};

bool is_blind(const Order& order) {
  return order.progress.attempt.evidence != Evidence::ours;
}

bool lacks_id(const StepBuilder& step, const Order& order) {
  return step.policy.deletes_by_id && flaw_of_reference(order.legacy_id).has_value();
}

/// Why no DELETE may go out, whatever a lookup shows.
std::optional<StuckReason> objection_to_delete(const StepBuilder& step, const Order& order) {
  if (another_order_has_its_id(step.fence, order)) return StuckReason::other_order;
  if (order.progress.removal.approved) return std::nullopt;
  if (order.progress.route != step.policy.route) return StuckReason::route_changed;
  if (is_inherited(step, order) || !is_blind(order)) return std::nullopt;
  if (step.memory.awaits_import && !order.progress.attempt.looked_up) return StuckReason::not_imported;
  if (step.policy.hold_blind_deletes) return StuckReason::held;
  return std::nullopt;
}

/// Why no DELETE may go out for an order that exists. It can still settle, if the lookup shows that it does
/// not.
std::optional<StuckReason> reason_not_to_delete(const StepBuilder& step, const Order& order) {
  if (step.policy.no_delete) return StuckReason::cannot_delete;
  if (is_inherited(step, order)) return StuckReason::restored;
  return std::nullopt;
}

/// Why the DELETE needs a sighting first. The order is stuck for this reason if there is no lookup.
std::optional<StuckReason> reason_to_look(const StepBuilder& step, const Order& order) {
  if (const auto reason = reason_not_to_delete(step, order)) return reason;
  const bool may_hit_another = is_blind(order) || order.progress.removal.approved;
  if (may_hit_another && another_order_exists(step.fence, order)) return StuckReason::other_order;
  if (lacks_id(step, order)) return StuckReason::no_id;
  // If an earlier DELETE has worked, the legacy may have given the id to a new order since.
  const bool may_be_reused =
      step.policy.deletes_by_id && order.progress.removal.deletion != Removal::Deletion::none;
  if (may_be_reused && step.policy.has_lookup && lookup_addresses(order.reference, step.policy))
    return StuckReason::not_identified;
  // A lookup that went astray has not shown that the reference was free before our POST.
  const bool may_be_older = is_blind(order) && !lookup_addresses(order.reference, step.policy);
  if (may_be_older || delete_may_go_astray(step, order)) return StuckReason::not_addressable;
  return std::nullopt;
}

/// What is wrong with a lookup that has found something, but is no sighting.
StuckReason why_no_sighting(const StepBuilder& step, const Order& order, const CallResult& result) {
  if (const auto reason = reason_not_to_delete(step, order)) return *reason;
  if (result.meaning == Meaning::found && another_order_exists(step.fence, order))
    return StuckReason::other_order;
  return lookup_addresses(order.reference, step.policy) ? StuckReason::not_identified
                                                        : StuckReason::not_addressable;
}

void seek_by_lookup(StepBuilder& step, Order& order) {
  const auto result = look_for(step, order);
  if (!result) return;
  const Record* record = sighting(step, order, *result);
  const bool is_kept = step.policy.no_delete && is_recoverable(step, order) &&
                       order.progress.unsettled.cancellation == Cancellation::none &&
                       order.progress.removal.deletion == Removal::Deletion::none;
  if (record != nullptr && is_kept) return on_recovered(step, order, *record, *result);
  if (record != nullptr && order.legacy_id.empty()) order.legacy_id = record->id;
  step.note(order, event_of(Verb::lookup, *result));
  if (handle_unless_found(step, order, *result)) return;

  if (record == nullptr) return stick(step, order, why_no_sighting(step, order, *result));
  order.progress.attempt.evidence = std::max(order.progress.attempt.evidence, Evidence::seen);
  if (const auto reason = reason_not_to_delete(step, order)) return stick(step, order, *reason);
  if (lacks_id(step, order)) return stick(step, order, StuckReason::no_id);
  step.watch(order).sight = Sight::ours;
}

void seek_at_delete_url(StepBuilder& step, Order& order) {
  if (step.policy.delete_url == Policy::DeleteUrl::is_action)
    return stick(step, order, StuckReason::not_addressable);
  const auto result = look_for(step, order, true);
  if (!result) return;
  step.note(order, event_of(Verb::lookup, *result));
  Watch& watch = step.watch(order);
  if (sighting(step, order, *result) != nullptr) {
    watch.sight = Sight::ours_at_delete_url;
  } else if (is_inconclusive(result->meaning)) {
    watch.sight = Sight::none;
    ++order.progress.removal.retries;
  } else {
    stick(step, order, StuckReason::not_addressable);
  }
}

bool backoff_is_over(StepBuilder& step, const Order& order) {
  Watch& watch = step.watch(order);
  const int retries = order.progress.removal.retries;
  if (watch.retries != retries) {
    watch.retries = retries;
    watch.retry_at = step.now + step.backoff(kFirstDeleteRetry, retries, step.policy.settle / 5);
  }
  return step.reached(watch.retry_at);
}

void send_delete(StepBuilder& step, Order& order) {
  if (step.slot({order.consumer, Lane::compensation}) == nullptr) return;
  step.watch(order).sight = Sight::none;
  send_with_intent(step, order,
                   {.verb = Verb::purge,
                    .reference = order.reference,
                    .legacy_id = order.legacy_id,
                    .envelope = envelope_for(step, order, Verb::purge),
                    .as_service = order.progress.removal.credential == Removal::Credential::service,
                    .send_by = step.now + step.policy.deadline},
                   Lane::compensation);
}

/// Rule 3: the fence holds until no DELETE can land on a later order.
void conclude(StepBuilder& step, Order& order) {
  if (!order.progress.open_calls.empty()) return;
  // Rule 7: that includes a DELETE that the ledger has forgotten.
  if (is_inherited(step, order) && !step.reached(step.watch(order).since + step.policy.settle)) return;
  if (order.progress.removal.finding == Removal::Finding::exists) {
    order.answer.reset();
    order.tombstone = true;
    return confirm(step, order, {.what = EventType::resolved, .detail = "it exists"});
  }
  if (!order.legacy_id.empty() || !order.progress.past.purged_id)
    order.progress.past.purged_id = order.legacy_id;
  conclude_gone(step, order, {.what = EventType::purged});
}

}  // namespace

void compensate(StepBuilder& step, Order& order) {
  if (order.progress.removal.finding != Removal::Finding::none) return conclude(step, order);
  // Rule 3: a DELETE that overtook its POST would find nothing, and leave a ghost.
  if (post_is_open_under_fence(step.fence, party_of(order)) || answer_is_awaited(order)) return;
  // Rule 4: delete only what is ours.
  if (const auto reason = objection_to_delete(step, order)) return stick(step, order, *reason);
  if (const auto reason = reason_to_look(step, order); reason && !step.policy.has_lookup)
    return stick(step, order, *reason);
  // A pause uses up no window of doubt: that starts anew afterwards.
  if (step.paused) step.watch(order).doubt_until.reset();
  if (step.draining || step.paused || !backoff_is_over(step, order)) return;

  const Watch& watch = step.watch(order);
  if (watch.to_verify) return verify_delete(step, order);
  if (!reason_to_look(step, order)) return send_delete(step, order);
  if (reason_not_to_delete(step, order) || watch.sight < Sight::ours) return seek_by_lookup(step, order);
  // The lookup shows that the order exists, but not which order a router would find at the DELETE's path.
  if (delete_may_go_astray(step, order) && step.policy.delete_url != Policy::DeleteUrl::is_lookup &&
      watch.sight != Sight::ours_at_delete_url)
    return seek_at_delete_url(step, order);
  send_delete(step, order);
}

// Some legacies take the reference for the id, and then the id is no safer in a path.
bool delete_may_go_astray(const StepBuilder& step, const Order& order) {
  const bool id_is_reference =
      !order.legacy_id.empty() && fence_of({order.legacy_id}) == fence_of(order.reference);
  return (step.policy.deletes_by_path && !is_addressable_in_path(order.reference.text, step.policy)) ||
         (step.policy.id_is_in_path && id_is_reference &&
          !is_addressable_in_path(order.legacy_id, step.policy));
}

void stick(StepBuilder& step, Order& order, StuckReason reason) {
  order.stuck_reason = reason;
  step.move(order, State::stuck, {.what = EventType::stuck, .detail = std::string(advice(reason).why)});
  await_credential_if_stuck(step, order);
}

}  // namespace order_proxy::protocol
