#include <algorithm>

#include "core/protocol/rules.hpp"

namespace order_proxy::protocol {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstRetry = 1s;
constexpr Duration kLongestAfterAttempt = 10min;
constexpr Duration kLongestInOutage = 1min;
constexpr const char* kRunOut = "--max-attempts or --give-up-after is used up";

bool has_run_out(const StepBuilder& step, const QueueEntry& queue_entry) {
  return queue_entry.spent >= step.policy.max_attempts || step.wall >= queue_entry.give_up_at;
}

/// Whether the lookup has shown the reference to be free. If it showed anything else, that is dealt with.
bool is_free(StepBuilder& step, Order& order, const PermitRequest& ticket) {
  const auto result = look_up(
      step, step.watch(order).lookup,
      {.reference = order.reference, .envelope = order.envelope, .send_by = step.now + step.policy.deadline},
      ticket);
  if (!result) return false;
  if (result->status() == 404) return true;

  const Event event = event_of(Verb::lookup, *result);
  if (is_unauthorized(result->status())) {
    // No later try has another credential, and meanwhile the order would hold the fence.
    reject(step, order, *result, event);
  } else if (!is_success(result->status())) {
    ++order.progress.queue_entry->outages;
    requeue_or_settle(step, order, state_if_unsent(order), event, result->retry_after);
  } else if (may_be_straggler(step.fence, party_of(order), result->legacy_id)) {
    step.note(order, event);
    stick(step, order, StuckReason::straggler);
  } else {
    order.progress.met_existing = true;
    step.move(order, State::rejected, event);
  }
  return false;
}

}  // namespace

void accept(StepBuilder& step, Waiter& waiter) {
  const Request& request = *waiter.request;
  Order* order = own_order(step.fence, request);
  if (order != nullptr && order->progress.queue_entry) {
    // One that is gone without having been withdrawn has had its 202.
    auto& awaiting_202 = step.watch(*order).awaiting_202;
    if (std::ranges::any_of(awaiting_202, &std::weak_ptr<const Request>::expired)) awaiting_202.clear();
    if (!awaiting_202.empty()) awaiting_202.emplace_back(waiter.request);
    waiter.accepted = true;
    return;
  }
  std::int64_t& backlog = step.memory.backlogs[request.consumer];
  if (backlog >= step.policy.max_queued) {
    Problem full = problem(Code::queue_full, "this consumer already has --max-queued orders waiting", order);
    full.retry_after = 5s;
    return step.answer(waiter, full);
  }
  ++backlog;

  const bool takes_over = order != nullptr && !is_settled(order->state);
  if (takes_over) {
    bind_key(step, *order, request);
  } else {
    order = &take_up(step, request);
  }
  step.watch(*order).awaiting_202 = {waiter.request};
  order->body = request.body;
  order->progress.queue_entry = QueueEntry{
      .spent = takes_over ? 1 : 0, .due_at = step.wall, .give_up_at = step.wall + step.policy.give_up_after};
  step.move(*order, takes_over ? order->state : State::queued, {.what = EventType::accepted});
  waiter.accepted = true;
}

// Only where nobody else can have heard of it: another replica tells a repeat 202 without a write.
void withdraw(StepBuilder& step, const Request& request) {
  Order* own = own_order(step.fence, request);
  if (own == nullptr || !own->progress.queue_entry || step.policy.replicated) return;
  auto& awaiting_202 = step.watch(*own).awaiting_202;
  const auto is_it = [&](const auto& sponsor) { return sponsor.lock().get() == &request; };
  if (std::erase_if(awaiting_202, is_it) == 0 || !awaiting_202.empty()) return;

  const State state = own->state == State::queued ? state_if_unsent(*own) : own->state;
  own->progress.queue_entry.reset();
  own->body.reset();
  step.move(*own, state,
            {.what = EventType::withdrawn, .detail = "its request had got 503 before it was recorded"});
}

void take_turn(StepBuilder& step, Order& order) {
  Watch& watch = step.watch(order);
  QueueEntry& queue_entry = *order.progress.queue_entry;
  if (step.draining || step.wall < queue_entry.due_at) watch.dispatched = false;
  if (!watch.dispatched) return;
  if (has_run_out(step, queue_entry)) {
    return step.move(order, state_if_unsent(order), {.what = EventType::gave_up, .detail = kRunOut});
  }

  const PermitRequest ticket{order.consumer, Lane::queue};
  const Slot* slot = step.slot(ticket);
  if (slot == nullptr) return;
  if (slot->refused_for) {
    watch.dispatched = false;
    return;
  }
  if (step.policy.has_lookup && !is_free(step, order, ticket)) return;

  ++queue_entry.spent;
  order.legacy_id.clear();
  order.progress.route = step.policy.route;
  post(step, order, order.body, step.now + step.policy.deadline, nullptr);
}

void requeue_or_settle(StepBuilder& step, Order& order, State otherwise, Event event, Duration retry_after) {
  auto& queue_entry = order.progress.queue_entry;
  if (!queue_entry || order.progress.cancelled) return step.move(order, otherwise, std::move(event));
  if (has_run_out(step, *queue_entry)) {
    event.detail += (event.detail.empty() ? "" : "; ") + std::string(kRunOut);
    return step.move(order, otherwise, std::move(event));
  }

  const Duration delay = queue_entry->outages > 0
                             ? step.backoff(kFirstRetry, queue_entry->outages, kLongestInOutage)
                             : step.backoff(kFirstRetry, queue_entry->spent, kLongestAfterAttempt);
  const WallTime earliest = std::max(queue_entry->due_at, step.wall + std::max(delay, retry_after));
  queue_entry->due_at = std::min(earliest, queue_entry->give_up_at);
  order.progress.compensation = {};
  ++order.progress.round;
  step.move(order, State::queued, std::move(event));
}

State state_if_unsent(const Order& order) {
  const auto& queue_entry = order.progress.queue_entry;
  return queue_entry && queue_entry->spent > 0 ? State::compensated : State::not_sent;
}

}  // namespace order_proxy::protocol
