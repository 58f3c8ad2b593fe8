#include "core/protocol/calls.hpp"
#include "core/protocol/credentials.hpp"
#include "core/protocol/evidence.hpp"
#include "core/protocol/reference.hpp"
#include "core/protocol/stages/absence.hpp"
#include "core/protocol/stages/stages.hpp"

namespace order_proxy::protocol {
namespace {

constexpr Duration kFirstDeleteRetry{250};
/// After a restart of PostgreSQL, running replicas show within this time that they have lost no commit.
constexpr Duration kTimeToVouch = std::chrono::seconds{30};

/// A DELETE is blind if nothing has shown that our POST made the order.
bool is_blind(const Order& order) {
  return order.progress.attempt.evidence != Evidence::ours;
}

bool lacks_id(const StepBuilder& step, const Order& order) {
  return step.policy.deletes_by_id && flaw_of_reference(order.legacy_id).has_value();
}

/// Rule 7: whether the order may have been confirmed in history that is missing, and nobody has asked for its
/// removal since.
bool may_be_confirmed(const StepBuilder& step, const Order& order) {
  return history_is_broken(step, order) || is_in_doubt_since_gap(step, order);
}

/// Why no DELETE may go out, whatever a lookup shows.
std::optional<StuckReason> objection_to_delete(const StepBuilder& step, const Order& order) {
  if (is_id_of_another(step.fence, order, order.legacy_id)) return StuckReason::other_order;
  if (order.progress.removal.approved) return std::nullopt;
  if (is_never_understood(order)) return StuckReason::not_understood;
  if (has_other_route(step, order) && order.cancellation() != Cancellation::of_confirmed)
    return StuckReason::route_changed;
  if (may_be_confirmed(step, order) || !is_blind(order)) return std::nullopt;
  if (step.memory.awaits_import && !order.progress.attempt.looked_up) return StuckReason::not_imported;
  if (step.policy.hold_blind_deletes) return StuckReason::held;
  return std::nullopt;
}

/// Why no DELETE may go out if the order exists. The order can still settle if the lookup shows it absent.
std::optional<StuckReason> reason_not_to_delete(const StepBuilder& step, const Order& order) {
  if (step.policy.no_delete) return StuckReason::cannot_delete;
  // Rule 7: a removal that had begun was asked for. What missing history may have confirmed since is a later
  // attempt, and that has another id.
  const bool was_being_removed = !order.progress.removal.began_after_gap && has_id_of_its_own(order);
  if (may_be_confirmed(step, order) && (history_is_broken(step, order) || !was_being_removed))
    return StuckReason::restored;
  return std::nullopt;
}

/// Why the DELETE might hit another order, unless a sighting tells ours from the others. Without a lookup,
/// the order is stuck for this reason.
std::optional<StuckReason> reason_to_identify(const StepBuilder& step, const Order& order) {
  if (const auto reason = reason_not_to_delete(step, order)) return reason;
  if (may_be_confirmed(step, order)) return StuckReason::restored;
  if (has_other_route(step, order)) return StuckReason::route_changed;
  const bool may_hit_another = is_blind(order) || order.progress.removal.approved;
  if (may_hit_another && another_order_exists(step.fence, order)) return StuckReason::other_order;
  if (lacks_id(step, order)) return StuckReason::no_id;
  // A lookup that went astray has not shown that the reference was free before our POST.
  const bool may_be_older =
      is_blind(order) && step.policy.has_lookup && !lookup_addresses(order, step.policy);
  if (may_be_older || delete_may_go_astray(step, order) || may_have_other_tenant(order, step.policy))
    return StuckReason::not_addressable;
  // The order may have been removed by now, and its id given to another.
  if (step.policy.deletes_by_id && step.policy.has_lookup) return StuckReason::not_identified;
  // Only a sighting shows the values of the order's own record.
  if (step.policy.deletes_by_record) return StuckReason::not_identified;
  return std::nullopt;
}

/// What is wrong with a lookup that has found something, but is no sighting.
StuckReason why_no_sighting(const StepBuilder& step, const Order& order, const CallResult& result) {
  if (step.policy.no_delete) return StuckReason::cannot_delete;
  if (may_be_confirmed(step, order)) return StuckReason::restored;
  if (has_other_route(step, order)) return StuckReason::route_changed;
  if (result.meaning == Meaning::found && another_order_exists(step.fence, order))
    return StuckReason::other_order;
  return lookup_addresses(order, step.policy) ? StuckReason::not_identified : StuckReason::not_addressable;
}

Next look_before_delete(StepBuilder& step, const Order& order) {
  const auto look = look_in_removal(step, order);
  if (!look) return Stay{};
  const Event event = event_of(Verb::lookup, *look);
  const Record* record =
      reason_to_identify(step, order) ? sighting(step, order, *look) : find_known_order(step, order, *look);
  if (record == nullptr) {
    step.note(order, event);
    if (!shows_records(look->meaning)) return on_nothing_found(step, order, *look);
    return Stick{why_no_sighting(step, order, *look)};
  }
  const bool is_kept = step.policy.no_delete && is_recoverable(step, order) && !order.is_cancelled() &&
                       order.progress.removal.deletion == Removal::Deletion::none;
  if (is_kept) return Recovered{*record, *look};

  // An id that only this sighting brings says nothing of the time before a gap, so the reason comes first.
  auto reason = reason_not_to_delete(step, order);
  if (order.legacy_id.empty()) step.keep_id(order, record->id);
  if (!reason && lacks_id(step, order)) reason = StuckReason::no_id;
  if (!reason) return Sighted{event};
  step.attempt(order).learn(Evidence::seen);
  step.note(order, event);
  return Stick{*reason};
}

Next look_at_delete_url(StepBuilder& step, const Order& order) {
  if (step.policy.delete_url == Policy::DeleteUrl::is_action) return Stick{StuckReason::not_addressable};
  OrderLookup& lookup = step.watch(order).lookup;
  const auto result = lookup.look(step, order, OrderLookup::Way::at_delete_url);
  if (!result) return Stay{};
  step.note(order, event_of(Verb::lookup, *result));
  if (sighting(step, order, *result) != nullptr) {
    lookup.remember(Sight::ours_at_delete_url);
  } else if (is_inconclusive(result->meaning)) {
    lookup.remember(Sight::none);
    ++step.removal(order).retries;
  } else {
    return Stick{StuckReason::not_addressable};
  }
  return Stay{};
}

bool backoff_is_over(StepBuilder& step, const Order& order) {
  auto& removing = step.watch(order).removing;
  const int retries = order.progress.removal.retries;
  if (removing.retries != retries) {
    removing.retries = retries;
    removing.retry_at = step.now + step.backoff(kFirstDeleteRetry, retries, step.policy.settle / 5);
  }
  return step.reached(removing.retry_at);
}

Next send_delete(StepBuilder& step, const Order& order) {
  if (step.slot({order.consumer, Lane::removal}) == nullptr) return Stay{};
  step.watch(order).lookup.remember(Sight::none);
  Call call{.verb = Verb::remove,
            .reference = order.reference,
            .legacy_id = order.legacy_id,
            .record = step.watch(order).lookup.record(),
            .envelope = envelope_for(step, order, Verb::remove),
            .as_service = order.progress.removal.credential == Removal::Credential::service,
            .as_consumer = needs_consumers_authority(step, order),
            .send_by = step.now + step.policy.deadline};
  step.note(order, open_call(step, order, std::move(call), Lane::removal));
  return Stay{};
}

/// Rule 3: the fence holds until no DELETE can land on a later order.
Next await_open_calls(StepBuilder& step, const Order& order) {
  if (!order.progress.open_calls.empty()) return Stay{};
  // Rule 7: that includes a DELETE that the ledger has forgotten.
  if (history_has_gap(step, order) && !step.reached(step.watch(order).since + step.policy.settle))
    return Stay{};
  if (order.progress.removal.finding != Removal::Finding::exists) return Removed{};
  return Confirm{{.what = EventType::resolved, .detail = "it exists"}};
}

}  // namespace

Next advance_removal(StepBuilder& step, const Order& order) {
  if (order.progress.removal.finding != Removal::Finding::none) return await_open_calls(step, order);

  // Rule 3: a DELETE that overtook its POST would find nothing, and leave a ghost.
  if (post_is_open_under_fence(step.fence, party_of(order)) || answer_is_awaited(order)) return Stay{};
  Watch& watch = step.watch(order);
  if (step.policy.replicated && may_be_confirmed(step, order) && !history_is_broken(step, order)) {
    auto& vouch_until = watch.removing.vouch_until;
    if (!vouch_until) vouch_until = step.now + std::min(step.policy.settle, kTimeToVouch);
    if (!step.reached(*vouch_until)) return Stay{};
  }
  // Rule 4: delete only what is ours.
  if (const auto reason = objection_to_delete(step, order)) return Stick{*reason};
  const auto reason = reason_to_identify(step, order);
  if (reason && !step.policy.has_lookup) return Stick{*reason};

  // A pause uses up no window of doubt: that starts anew afterwards.
  if (step.paused) watch.removing.doubt_until.reset();
  if (step.draining || step.paused || !backoff_is_over(step, order)) return Stay{};
  if (watch.removing.to_verify) return verify_delete(step, order);

  // If the lookup cannot see an order that is known to exist, its `absent` after a DELETE would prove
  // nothing.
  const bool must_look =
      reason || (step.policy.has_lookup && order.progress.attempt.evidence != Evidence::none);
  if (!must_look) return send_delete(step, order);
  const Sight sight = watch.lookup.sight();
  if (reason_not_to_delete(step, order) || sight < Sight::ours) return look_before_delete(step, order);
  // The lookup shows that the order exists, but not which order the legacy would find at the DELETE's URL.
  if (delete_may_go_astray(step, order) && step.policy.delete_url != Policy::DeleteUrl::is_lookup &&
      sight != Sight::ours_at_delete_url)
    return look_at_delete_url(step, order);
  if (step.now - watch.lookup.last_result_at() <= step.policy.deadline) return send_delete(step, order);
  watch.lookup.forget();
  return look_before_delete(step, order);
}

}  // namespace order_proxy::protocol
