#include "core/coordinator/dispatcher.hpp"

#include <utility>

namespace order_proxy {
namespace {

/// What a dispatched order takes beside its body.
constexpr std::size_t kOverhead = 4096;
constexpr Duration kNudgeDelay{20};

std::size_t weight_of(const DueOrder& order) {
  return order.bytes + kOverhead;
}

}  // namespace

void Dispatcher::tick() {
  if (has_queue_) fetch(true);
}

void Dispatcher::nudge() {
  has_queue_ = true;
  if (std::exchange(nudged_, true)) return;
  timer_.after(kNudgeDelay, [this] {
    nudged_ = false;
    if (fetching_) return nudge();
    fetch(false);
  });
}

void Dispatcher::forget(const FenceName& fence) {
  const auto entry = dispatched_.extract(fence);
  if (!entry) return;
  const DueOrder& order = entry.mapped();
  bytes_ -= weight_of(order);
  if (order.is_strangers) strangers_bytes_ -= weight_of(order);
  std::size_t& held = bytes_by_consumer_[order.consumer];
  held -= weight_of(order);
  if (held == 0) bytes_by_consumer_.erase(order.consumer);
}

void Dispatcher::fetch(bool despite_refusal) {
  if (context_.draining || context_.paused || std::exchange(fetching_, true)) return;
  // The suspects that an open breaker holds up are the oldest in the queue, so each tick looks past them.
  const Breaker& breaker = context_.admission.breaker();
  const std::size_t held_up = despite_refusal && breaker.open_circuits() > 0 ? breaker.suspects() : 0;
  context_.ledger.due(context_.ledger.time(), batch_ + held_up,
                      [this, despite_refusal](std::optional<std::vector<DueOrder>> due) {
                        fetching_ = false;
                        if (due) offer_some(*due, despite_refusal);
                      });
}

// Of the orders that would be refused, a batch is enough: they are offered only so that they can run out of
// time.
void Dispatcher::offer_some(const std::vector<DueOrder>& due, bool despite_refusal) {
  std::map<ConsumerId, std::size_t> refused;
  for (const DueOrder& order : due) {
    if (!context_.admission.refusal({order.consumer, protocol::Lane::queue}, hash_of(order.fence)) ||
        (despite_refusal && ++refused[order.consumer] <= batch_))
      offer(order);
  }
}

// The queues take up to half of the memory, in equal shares. A consumer gets more only while it holds less
// than is left, so one whose orders linger leaves about half. Strangers share out one half in the same way.
void Dispatcher::offer(const DueOrder& due) {
  if (!dispatched_.contains(due.fence)) {
    const std::size_t budget = context_.memory.size() / 2 / resources_;
    const auto held = bytes_by_consumer_.find(due.consumer);
    const std::size_t own = held != bytes_by_consumer_.end() ? held->second : 0;
    if (bytes_ + own >= budget || (due.is_strangers && strangers_bytes_ + own >= budget / 2)) return;
    if (due.is_strangers) strangers_bytes_ += weight_of(due);
    dispatched_.emplace(due.fence, due);
    bytes_ += weight_of(due);
    bytes_by_consumer_[due.consumer] += weight_of(due);
  }
  dispatch_(due);
}

}  // namespace order_proxy
