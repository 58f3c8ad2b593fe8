#include <algorithm>

#include "core/protocol/calls.hpp"
#include "core/protocol/evidence.hpp"
#include "core/protocol/reference.hpp"
#include "core/protocol/stages/stages.hpp"

namespace order_proxy::protocol {
namespace {

constexpr int kMostOpenPosts = 5;
/// While somebody wants the order, a legacy that has come back is noticed within this time.
constexpr Duration kLongestLookInterval = std::chrono::seconds{4};

bool is_wanted(const StepBuilder& step, const Order& order) {
  return order.queue_entry() || std::ranges::any_of(step.memory.waiters, [&](const Waiter& waiter) {
           return waiter.awaits_outcome() && own_order(step.fence, *waiter.request) == &order;
         });
}

Next keep_looking(StepBuilder& step, const Order& order, const CallResult& result) {
  const Duration longest = step.policy.settle / 5;
  step.watch(order).lookup.back_off(
      step, result.retry_after, is_wanted(step, order) ? std::min(longest, kLongestLookInterval) : longest);
  return Stay{};
}

Next look_for_accepted(StepBuilder& step, const Order& order) {
  OrderLookup& lookup = step.watch(order).lookup;
  const auto result = step.policy.has_lookup ? lookup.look(step, order) : std::nullopt;
  if (!result) return Stay{};
  const Record* record = find_known_order(step, order, *result);
  if (record == nullptr) return keep_looking(step, order, *result);
  if (order.legacy_id.empty()) step.keep_id(order, record->id);
  // With several POSTs, nothing tells which of them has made the order, so all stay open.
  if (order.progress.attempt.posts == 1) close_call(step, order, order.progress.open_calls.front().serial);
  lookup.remember(Sight::ours);
  return Created{result->ended, event_of(Verb::lookup, *result)};
}

/// Every POST had closed before this lookup began. A miss ends the attempt, unless something speaks against
/// the miss. Then a removal weighs it.
Next on_last_look(const StepBuilder& step, const Order& order, const Look& look) {
  const Event event = event_of(Verb::lookup, look);
  const bool is_miss =
      look.meaning == Meaning::absent && !look.misses_controls && lookup_addresses(order, step.policy);
  if (is_miss && order.progress.attempt.evidence == Evidence::none && !history_has_gap(step, order) &&
      !is_never_understood(order))
    return NeverArrived{event};
  return Remove{event};
}

/// Rule 8: an order that would be kept if it exists is not given up for a lookup that was refused.
bool can_wait_for_credential(StepBuilder& step, const Order& order, const CallResult& result) {
  if (!is_refusal_of_credential(result.meaning) || !order.awaits_credential() || order.is_cancelled())
    return false;
  if (const auto& entry = order.queue_entry()) return step.ledger_time < entry->give_up_at;
  return step.policy.no_delete && step.now < step.watch(order).since + step.policy.give_up_after;
}

bool queue_may_send_again(StepBuilder& step, const Order& order) {
  const auto& entry = order.queue_entry();
  if (!entry || !may_send_again(step, order) || has_run_out(step, *entry)) return false;
  if (!step.reached(step.now + (entry->due_at - step.ledger_time))) return false;
  const Slot* slot = step.slot({order.consumer, Lane::queue});
  return slot != nullptr && !slot->refused;
}

Next recover(StepBuilder& step, const Order& order) {
  if (queue_may_send_again(step, order)) return Post{.is_first = false};
  Watch& watch = step.watch(order);
  // The last POST has closed since the last look, so there is no reason to wait.
  if (!post_is_open(order) && !std::exchange(watch.posting.has_seen_all_closed, true))
    watch.lookup.end_backoff();
  using enum OrderLookup::Way;
  const auto result = watch.lookup.look(step, order, post_is_open(order) ? plain : with_controls);
  if (!result) return Stay{};
  if (const Record* record = sighting(step, order, *result)) return Recovered{*record, *result};
  if (!post_is_open(order) && !is_inconclusive(result->meaning) &&
      !can_wait_for_credential(step, order, *result))
    return on_last_look(step, order, *result);
  watch.lookup.remember(result->meaning == Meaning::absent ? Sight::absent : Sight::none);
  return keep_looking(step, order, *result);
}

}  // namespace

Next look_for_outcome(StepBuilder& step, const Order& order) {
  if (awaits_sighting(order)) return look_for_accepted(step, order);
  if (order.state == State::in_doubt && is_recoverable(step, order)) return recover(step, order);
  return Stay{};
}

void look_afresh(StepBuilder& step, const Order& order) {
  OrderLookup& lookup = step.watch(order).lookup;
  lookup.end_backoff();
  lookup.remember(Sight::none);
}

bool may_send_again(StepBuilder& step, const Order& order) {
  const Watch& watch = step.watch(order);
  if (order.state != State::in_doubt || !is_recoverable(step, order) || awaits_sighting(order)) return false;
  if (watch.lookup.sight() != Sight::absent || std::ssize(order.progress.open_calls) >= kMostOpenPosts)
    return false;
  if (order.is_cancelled() || step.draining || embargo_on_posts(step)) return false;
  // Only a unique field keeps two open POSTs from making two orders.
  if (step.policy.accepts_duplicates) return false;
  // Rule 7: a DELETE that the ledger has forgotten could land on the new order.
  if (history_has_gap(step, order)) return false;
  // A POST whose connection lives may only be slow. It gets a second deadline before it counts as lost.
  return !answer_is_awaited(order) || step.reached(*watch.posting.overdue_at + step.policy.deadline);
}

}  // namespace order_proxy::protocol
