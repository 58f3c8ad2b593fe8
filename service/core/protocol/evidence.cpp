#include "core/protocol/evidence.hpp"

#include <algorithm>

#include "core/protocol/reference.hpp"

namespace order_proxy::protocol {

// Rule 4: with a lookup, no POST goes out unless the reference is known to be free.
Clearance clearance_of(const Fence& fence, Party party, const CallResult& result) {
  if (result.meaning == Meaning::absent) return Clearance::free;
  if (result.meaning == Meaning::unauthorized) return Clearance::unauthorized;
  if (result.meaning != Meaning::found) return Clearance::unclear;
  return may_be_straggler(fence, party, result) ? Clearance::straggler : Clearance::in_use;
}

const Record* sighting(const StepBuilder& step, const Order& order, const CallResult& result) {
  if (result.meaning != Meaning::found || result.records.size() != 1) return nullptr;
  const Record& record = result.records.front();
  const bool is_ours = order.legacy_id.empty() ? record.shows_reference : record.id == order.legacy_id;
  return is_ours && is_none_of_the_others(step.fence, order, record.id) ? &record : nullptr;
}

// Some legacies take the reference for the id, and then the id is no safer in a path.
bool delete_may_go_astray(const StepBuilder& step, const Order& order) {
  const bool id_is_reference =
      !order.legacy_id.empty() && fence_of({order.legacy_id}) == fence_of(order.reference);
  return (step.policy.deletes_by_path && !is_addressable_in_path(order.reference.text, step.policy)) ||
         (step.policy.id_is_in_path && id_is_reference &&
          !is_addressable_in_path(order.legacy_id, step.policy));
}

bool is_inherited(const StepBuilder& step, const Order& order) {
  return order.progress.epoch != step.memory.epoch;
}

// Only the lookup before the attempt shows that what is found now was not there before. After a gap in the
// history it shows nothing: this order may have been purged since, and another placed under its reference.
bool is_recoverable(const StepBuilder& step, const Order& order) {
  return step.policy.atomic_create && order.progress.attempt.looked_up &&
         order.progress.route == step.policy.route && !is_inherited(step, order);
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
