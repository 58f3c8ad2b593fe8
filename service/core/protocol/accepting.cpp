#include "core/protocol/accepting.hpp"

#include <algorithm>

#include "core/protocol/fence.hpp"
#include "core/protocol/replies.hpp"
#include "core/protocol/transitions/transition.hpp"

namespace order_proxy::protocol {
namespace {

using namespace std::chrono_literals;

/// The request's size, with about what its rows, events and indexes take in the ledger.
std::int64_t size_in_queue(const Request& request) {
  const Envelope& envelope = *request.envelope;
  std::size_t size = 1024 + request.body->size() + envelope.query.size();
  for (const Headers* headers : {&envelope.client_keys, &envelope.headers}) {
    for (const Header& header : *headers) size += header.name.size() + header.value.size();
  }
  return static_cast<std::int64_t>(size);
}

}  // namespace

void accept(StepBuilder& step, Waiter& waiter) {
  const Request& request = *waiter.request;
  const Order* order = own_order(step.fence, request);
  if (order != nullptr && order->queue_entry()) {
    // A request that has ended without being withdrawn was told 202. From then on the order stands.
    auto& awaiting_202 = step.watch(*order).replies.awaiting_202;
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

  if (order == nullptr || is_settled(order->state)) order = &Transition::take_up(step, request);
  step.watch(*order).replies.awaiting_202 = {waiter.request};
  Transition(step, *order).accept(request, stranger_bytes);
  waiter.role = Waiter::Role::accepted;
}

// With replicas this is never done: another one may have told a repeat 202, which takes no write.
void withdraw(StepBuilder& step, const Request& request) {
  const Order* own = own_order(step.fence, request);
  if (own == nullptr || !own->queue_entry() || step.policy.replicated) return;
  auto& awaiting_202 = step.watch(*own).replies.awaiting_202;
  const auto is_it = [&](const auto& other) { return other.lock().get() == &request; };
  if (std::erase_if(awaiting_202, is_it) == 0 || !awaiting_202.empty()) return;

  Transition(step, *own).withdraw();
}

}  // namespace order_proxy::protocol
