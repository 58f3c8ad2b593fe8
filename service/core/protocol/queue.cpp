#include <algorithm>
#include <utility>

#include "core/protocol/rules.hpp"

namespace order_proxy::protocol {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstRetry = 1s;
constexpr Duration kLongestAfterAttempt = 10min;
constexpr Duration kLongestInOutage = 1min;
constexpr const char* kRunOut = "--max-attempts or --give-up-after is used up";

/// With about what its rows, events and indexes take in the ledger.
std::int64_t size_in_queue(const Request& request) {
  const Envelope& envelope = *request.envelope;
  std::size_t size = 1024 + request.body->size() + envelope.query.size();
  for (const Headers* headers : {&envelope.client_keys, &envelope.headers}) {
    for (const Header& header : *headers) size += header.name.size() + header.value.size();
  }
  return static_cast<std::int64_t>(size);
}

/// The lookup before a queued order's POST has not shown the reference to be free.
void on_not_free(StepBuilder& step, Order& order, const CallResult& result) {
  const Clearance clearance = clearance_of(step.fence, party_of(order), result);
  Event event = event_of(Verb::lookup, result);
  QueueEntry& entry = *order.progress.unsettled.queue_entry;
  if (clearance == Clearance::unauthorized) {
    if (!requeue_for_credential(step, order, event)) reject(step, order, result, std::move(event));
  } else if (clearance == Clearance::straggler) {
    step.note(order, std::move(event));
    stick_as_straggler(step, order);
  } else if (clearance == Clearance::in_use) {
    order.progress.past.met_existing = true;
    step.move(order, State::rejected, std::move(event));
  } else {
    if (result.meaning == Meaning::forbidden) note_refusal(step, order, Verb::lookup);
    ++(result.meaning == Meaning::forbidden ? entry.refusals : entry.outages);
    requeue_or_settle(step, order, state_if_unsent(order), std::move(event), result.retry_after);
  }
}

}  // namespace

void accept(StepBuilder& step, Waiter& waiter) {
  const Request& request = *waiter.request;
  Order* order = own_order(step.fence, request);
  if (order != nullptr && order->progress.unsettled.queue_entry) {
    // A request that has ended without being withdrawn was told 202. From then on the order stands.
    auto& awaiting_202 = step.watch(*order).awaiting_202;
    if (std::ranges::any_of(awaiting_202, &std::weak_ptr<const Request>::expired)) awaiting_202.clear();
    if (!awaiting_202.empty()) awaiting_202.emplace_back(waiter.request);
    waiter.role = Waiter::Role::accepted;
    return;
  }
  std::int64_t& backlog = step.memory.backlogs[request.consumer];
  if (backlog >= step.policy.max_queued)
    return refuse(step, waiter, Code::queue_full, "this consumer already has --max-queued orders waiting",
                  5s);
  const std::int64_t stranger_bytes =
      step.memory.strangers.contains(request.consumer) ? size_in_queue(request) : 0;
  if (stranger_bytes > 0 && step.memory.stranger_bytes + stranger_bytes > step.policy.max_stranger_bytes) {
    return refuse(step, waiter, Code::queue_full,
                  "the legacy has yet to create an order for this consumer, and the room for such consumers' "
                  "orders is used up (--max-stranger-bytes); an order without respond-async needs none",
                  5s);
  }
  step.memory.stranger_bytes += stranger_bytes;
  ++backlog;

  const bool takes_over = order != nullptr && !is_settled(order->state);
  if (takes_over) {
    bind_key(step, *order, request);
  } else {
    order = &take_up(step, request);
  }
  step.watch(*order).awaiting_202 = {waiter.request};
  order->body = request.body;
  order->progress.unsettled.queue_entry = QueueEntry{.spent = takes_over ? 1 : 0,
                                                     .due_at = step.wall,
                                                     .give_up_at = step.wall + step.policy.give_up_after,
                                                     .stranger_bytes = stranger_bytes};
  step.move(*order, takes_over ? order->state : State::queued, {.what = EventType::accepted});
  waiter.role = Waiter::Role::accepted;
}

// With replicas this is never done: another one may have told a repeat 202, which takes no write.
void withdraw(StepBuilder& step, const Request& request) {
  Order* own = own_order(step.fence, request);
  if (own == nullptr || !own->progress.unsettled.queue_entry || step.policy.replicated) return;
  auto& awaiting_202 = step.watch(*own).awaiting_202;
  const auto is_it = [&](const auto& other) { return other.lock().get() == &request; };
  if (std::erase_if(awaiting_202, is_it) == 0 || !awaiting_202.empty()) return;

  const State state = own->state == State::queued ? state_if_unsent(*own) : own->state;
  own->progress.unsettled.queue_entry.reset();
  own->body.reset();
  step.move(*own, state,
            {.what = EventType::withdrawn, .detail = "its request had got 503 before it was recorded"});
}

void send_queued(StepBuilder& step, Order& order) {
  Watch& watch = step.watch(order);
  const QueueEntry& entry = *order.progress.unsettled.queue_entry;
  if (step.draining || step.paused || step.wall < order.due_at()) watch.dispatched = false;
  if (!watch.dispatched) return;
  if (has_run_out(step, entry)) {
    return step.move(order, state_if_unsent(order), {.what = EventType::gave_up, .detail = kRunOut});
  }
  if (is_held_by_another(step.fence, order) || step.now < step.policy.no_posts_before) {
    watch.dispatched = false;
    return;
  }

  const CallResult* looked = result_of(step, watch.lookup);
  if (looked != nullptr && looked->meaning != Meaning::absent)
    return on_not_free(step, order, *std::exchange(watch.lookup, std::nullopt)->result);

  const PermitRequest permit{order.consumer, Lane::queue};
  const bool must_look = step.policy.has_lookup && looked == nullptr;
  const Slot* slot = !must_look || needs_call(step, watch.lookup, permit) ? step.slot(permit) : nullptr;
  if (slot == nullptr) return;
  if (slot->refused) {
    watch.dispatched = false;
  } else if (must_look) {
    send_lookup(step, watch.lookup,
                {.reference = order.reference,
                 .envelope = envelope_for(step, order, Verb::lookup),
                 .send_by = step.now + step.policy.deadline},
                permit);
  } else {
    begin_attempt(step, order, nullptr, watch.lookup);
  }
}

bool has_run_out(const StepBuilder& step, const QueueEntry& entry) {
  return entry.spent + entry.refusals >= step.policy.max_attempts || step.wall >= entry.give_up_at;
}

void requeue_or_settle(StepBuilder& step, Order& order, State otherwise, Event event, Duration retry_after) {
  auto& entry = order.progress.unsettled.queue_entry;
  if (!entry || order.progress.unsettled.cancellation != Cancellation::none)
    return step.move(order, otherwise, std::move(event));
  if (has_run_out(step, *entry)) {
    event.detail += (event.detail.empty() ? "" : "; ") + std::string(kRunOut);
    return step.move(order, otherwise, std::move(event));
  }

  const Duration delay =
      entry->outages > 0 ? step.backoff(kFirstRetry, entry->outages, kLongestInOutage)
                         : step.backoff(kFirstRetry, entry->spent + entry->refusals, kLongestAfterAttempt);
  const WallTime earliest = std::max(entry->due_at, step.wall + std::max(delay, retry_after));
  entry->due_at = std::min(earliest, entry->give_up_at);
  order.progress.attempt = {.by_search = order.progress.attempt.by_search};
  order.progress.removal = {};
  order.progress.borrowing.is_waiting = false;
  ++order.progress.round;
  step.move(order, State::queued, std::move(event));
}

State state_if_unsent(const Order& order) {
  const auto& entry = order.progress.unsettled.queue_entry;
  return entry && entry->spent > 0 ? State::compensated : State::not_sent;
}

}  // namespace order_proxy::protocol
