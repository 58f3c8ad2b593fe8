#include <algorithm>
#include <utility>

#include "core/protocol/rules.hpp"

#include "core/protocol/reference.hpp"

namespace order_proxy::protocol {
namespace {

using namespace std::chrono_literals;

constexpr int kMostOpenPosts = 5;
/// While somebody wants the order, a legacy that has come back is noticed within this time.
constexpr Duration kLongestLookInterval = 4s;

bool is_wanted(const StepBuilder& step, const Order& order) {
  return order.progress.unsettled.queue_entry ||
         std::ranges::any_of(step.memory.waiters, [&](const Waiter& waiter) {
           return waiter.awaits_outcome() && own_order(step.fence, *waiter.request) == &order;
         });
}

void keep_looking(StepBuilder& step, const Order& order, const CallResult& result) {
  const Duration longest = step.policy.settle / 5;
  look_again_later(step, order, result.retry_after,
                   is_wanted(step, order) ? std::min(longest, kLongestLookInterval) : longest);
}

/// The legacy has said that it takes the order, so a record need not show a reference that the lookup
/// addresses.
const Record* find_accepted(const StepBuilder& step, const Order& order, const CallResult& result) {
  if (result.meaning != Meaning::found || result.records.size() != 1) return nullptr;
  const Record& record = result.records.front();
  // Rule 7: after a gap in the history, only its id shows that the record is not a later order's.
  if (is_inherited(step, order)) return order.legacy_id.empty() ? nullptr : sighting(step, order, result);
  const bool is_ours = !ids_differ(record.id, order.legacy_id) &&
                       lookup_addresses(order.reference, step.policy) &&
                       !another_order_exists(step.fence, order);
  return is_ours ? &record : sighting(step, order, result);
}

/// Every POST had closed before this lookup began, so it has the last word.
void on_last_look(StepBuilder& step, Order& order, const CallResult& result) {
  Event event = event_of(Verb::lookup, result);
  if (result.meaning != Meaning::absent || !lookup_addresses(order.reference, step.policy) ||
      is_inherited(step, order))
    return step.move(order, State::compensating, std::move(event));
  order.progress.past.found_nothing = true;
  order.progress.removal.finding = Removal::Finding::absent;
  conclude_gone(step, order, std::move(event));
}

/// Rule 8: an order that would be kept if it exists is not given up for a lookup that was refused.
bool can_wait_for_credential(const StepBuilder& step, const Order& order, const CallResult& result) {
  if (!is_refusal_of_credential(result.meaning) || !order.progress.borrowing.is_waiting ||
      order.progress.unsettled.cancellation != Cancellation::none)
    return false;
  if (const auto& entry = order.progress.unsettled.queue_entry) return step.wall < entry->give_up_at;
  return step.policy.no_delete && step.wall < order.updated_at + step.policy.give_up_after;
}

void send_again_from_queue(StepBuilder& step, Order& order) {
  const QueueEntry& entry = *order.progress.unsettled.queue_entry;
  if (has_run_out(step, entry) || !step.reached(step.now + (entry.due_at - step.wall))) return;
  const Slot* slot = step.slot({order.consumer, Lane::queue});
  if (slot != nullptr && !slot->refused) send_post(step, order, nullptr);
}

}  // namespace

void on_recovered(StepBuilder& step, Order& order, const Record& record, const CallResult& result) {
  order.legacy_id = record.id;
  keep_answer(step, order,
              std::make_shared<const Response>(Response{
                  200, {{"Content-Type", "application/json"}, {"Order-Recovered", "true"}}, record.json}));
  step.watch(order).sight = Sight::ours;
  Event event = event_of(Verb::lookup, result);
  event.what = EventType::recovered;
  on_created(step, order, result.ended, std::move(event));
}

bool awaits_sighting(const Order& order) {
  return (order.state == State::pending || order.state == State::in_doubt) && order.answer;
}

void seek_accepted(StepBuilder& step, Order& order) {
  const auto result = step.policy.has_lookup ? look_for(step, order) : std::nullopt;
  if (!result) return;
  const Record* record = find_accepted(step, order, *result);
  if (record == nullptr) return keep_looking(step, order, *result);

  if (order.legacy_id.empty()) order.legacy_id = record->id;
  // With several POSTs, nothing tells which of them has made the order, so all stay open.
  if (order.progress.attempt.posts == 1) close_call(step, order, order.progress.open_calls.front().serial);
  step.watch(order).sight = Sight::ours;
  on_created(step, order, result->ended, event_of(Verb::lookup, *result));
}

// Only the lookup before the attempt shows that what is found now was not there before. After a gap in the
// history it shows nothing: this order may have been purged since, and another placed under its reference.
bool is_recoverable(const StepBuilder& step, const Order& order) {
  return step.policy.atomic_create && order.progress.attempt.looked_up &&
         order.progress.route == step.policy.route && !is_inherited(step, order);
}

void recover(StepBuilder& step, Order& order) {
  Watch& watch = step.watch(order);
  if (order.progress.unsettled.queue_entry && may_send_again(step, order)) send_again_from_queue(step, order);
  if (order.state != State::in_doubt) return;

  // The last POST has closed since the last look, so there is no reason to wait.
  if (!post_is_open(order) && !std::exchange(watch.has_seen_all_closed, true)) watch.look_at.reset();
  const auto result = look_for(step, order);
  if (!result) return;
  if (const Record* record = sighting(step, order, *result))
    return on_recovered(step, order, *record, *result);
  if (!post_is_open(order) && !is_inconclusive(result->meaning) &&
      !can_wait_for_credential(step, order, *result))
    return on_last_look(step, order, *result);

  watch.sight = result->meaning == Meaning::absent ? Sight::absent : Sight::none;
  keep_looking(step, order, *result);
}

bool may_send_again(StepBuilder& step, const Order& order) {
  const Watch& watch = step.watch(order);
  const auto& calls = order.progress.open_calls;
  if (order.state != State::in_doubt || !is_recoverable(step, order) || awaits_sighting(order)) return false;
  if (watch.sight != Sight::absent || std::ssize(calls) >= kMostOpenPosts) return false;
  if (order.progress.unsettled.cancellation != Cancellation::none || step.draining ||
      step.now < step.policy.no_posts_before)
    return false;
  // A POST whose connection lives may only be slow. It gets a second deadline before it counts as lost.
  return !answer_is_awaited(order) || step.reached(*watch.overdue_at + step.policy.deadline);
}

}  // namespace order_proxy::protocol
