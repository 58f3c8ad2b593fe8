#include "core/protocol/evidence.hpp"

#include <algorithm>

#include "core/protocol/reference.hpp"
#include "core/protocol/takeover.hpp"

namespace order_proxy::protocol {
namespace {

/// Whether a record with this order's reference may well be another order: one of another tenant, or of
/// another legacy.
bool reference_proves_nothing(const StepBuilder& step, const Order& order) {
  return may_have_other_tenant(order, step.policy) || has_other_route(step, order);
}

}  // namespace

// Rule 4: with a lookup, no POST goes out unless the reference is known to be free.
Clearance clearance_of(const Fence& fence, Party party, const CallResult& result) {
  if (result.meaning == Meaning::absent) return Clearance::free;
  if (result.meaning == Meaning::unauthorized) return Clearance::unauthorized;
  if (result.meaning != Meaning::found) return Clearance::unclear;
  return may_be_straggler(fence, party, result) ? Clearance::straggler : Clearance::in_use;
}

bool would_be_duplicate(const StepBuilder& step, Party party) {
  return step.policy.accepts_duplicates && confirmed_order_exists(step.fence, party);
}

std::optional<Embargo> embargo_on_posts(const StepBuilder& step) {
  const Policy& policy = step.policy;
  if (step.now < policy.no_posts_before) {
    return Embargo{"the ledger was restored, and a call from before may still land",
                   std::chrono::ceil<Duration>(policy.no_posts_before - step.now)};
  }
  // Any other legacy would refuse an order that the ledger does not know of.
  if (!policy.accepts_duplicates) return std::nullopt;
  if (!policy.has_lookup && step.memory.awaits_import)
    return Embargo{"the legacy accepts duplicates, and `ledger import` has yet to say which orders it has"};
  const auto& broken_at = step.memory.broken_at;
  const Duration wait = broken_at ? rest_of_settle(*broken_at, step.wall, policy.settle) : Duration::zero();
  if (wait > Duration::zero())
    return Embargo{"the ledger may have gone back in time, and a POST that it has forgotten may still land",
                   wait};
  return std::nullopt;
}

const Record* sighting(const StepBuilder& step, const Order& order, const CallResult& result) {
  if (result.meaning != Meaning::found || result.records.size() != 1) return nullptr;
  if (reference_proves_nothing(step, order) && !has_id_of_its_own(order)) return nullptr;
  const Record& record = result.records.front();
  const bool is_ours = order.legacy_id.empty() ? record.shows_reference : record.id == order.legacy_id;
  return is_ours && is_none_of_the_others(step.fence, order, record.id) ? &record : nullptr;
}

const Record* find_known_order(const StepBuilder& step, const Order& order, const CallResult& result) {
  if (result.meaning != Meaning::found || result.records.size() != 1) return nullptr;
  const Record& record = result.records.front();
  // Rule 7: where history is missing, only its id shows that the record is not a later order's.
  if (history_is_broken(step, order))
    return order.legacy_id.empty() ? nullptr : sighting(step, order, result);
  const bool is_ours = !ids_differ(record.id, order.legacy_id) && lookup_addresses(order, step.policy) &&
                       !has_other_route(step, order) && !another_order_exists(step.fence, order);
  return is_ours ? &record : sighting(step, order, result);
}

bool has_id_of_its_own(const Order& order) {
  const auto is_same = [id = fence_of({order.legacy_id})](std::string_view text) {
    return fence_of({std::string(text)}) == id;
  };
  return !order.legacy_id.empty() && !is_same(order.reference.text) &&
         std::ranges::none_of(order.reference.parts(), is_same);
}

bool has_other_route(const StepBuilder& step, const Order& order) {
  return order.progress.route != step.policy.route && !order.progress.removal.approved;
}

bool delete_may_go_astray(const StepBuilder& step, const Order& order) {
  const Policy& policy = step.policy;
  // Some legacies take the reference for the id, and then the id is no safer in a path.
  const bool id_goes_astray =
      policy.id_is_in_path && !has_id_of_its_own(order) && !is_addressable_in_path({order.legacy_id}, policy);
  return id_goes_astray || (policy.deletes_by_path && !is_addressable_in_path(order.reference, policy)) ||
         (policy.deletes_by_query && !is_addressable_in_search(order.reference, policy));
}

std::vector<Control> controls_for(const StepBuilder& step, const Order& order) {
  const auto latest = step.memory.latest_confirmed.find(order.consumer);
  if (latest == step.memory.latest_confirmed.end()) throw NeedsControls{order.consumer};
  return pick_controls(latest->second, order, step.policy);
}

bool history_has_gap(const StepBuilder& step, const Order& order) {
  return order.progress.epoch != step.memory.epoch;
}

bool history_is_broken(const StepBuilder& step, const Order& order) {
  return order.progress.epoch < step.memory.broken_epoch || order.progress.epoch > step.memory.epoch;
}

bool is_in_doubt_since_gap(const StepBuilder& step, const Order& order) {
  return history_has_gap(step, order) && order.progress.unsettled.cancelled_in != step.memory.epoch;
}

// Only the lookup before the attempt shows that what is found now was not there before. Where history is
// broken it shows nothing: this order may have been purged since, and another placed under its reference.
bool is_recoverable(const StepBuilder& step, const Order& order) {
  return step.policy.atomic_create && order.progress.attempt.looked_up &&
         order.progress.route == step.policy.route && !history_is_broken(step, order);
}

bool is_never_understood(const Order& order) {
  return order.progress.past.misread_answers >= 3 && !order.is_cancelled();
}

bool answer_is_awaited(const Order& order) {
  return std::ranges::any_of(order.progress.open_calls, &OpenCall::listening);
}

bool awaits_sighting(const Order& order) {
  return is_posting(order.state) && order.answer;
}

bool has_run_out(const StepBuilder& step, const QueueEntry& entry) {
  return entry.spent + entry.refusals >= step.policy.max_attempts || step.ledger_time >= entry.give_up_at;
}

State state_if_unsent(const Order& order) {
  return order.queue_entry() && order.queue_entry()->spent > 0 ? State::compensated : State::not_sent;
}

}  // namespace order_proxy::protocol
