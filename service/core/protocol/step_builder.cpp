#include "core/protocol/step_builder.hpp"

#include <algorithm>
#include <utility>

#include "core/protocol/transitions.hpp"

namespace order_proxy::protocol {
namespace {

/// A settled order keeps nothing of its request, and nothing that only an unsettled one needs.
void settle(Order& order) {
  Progress& progress = order.progress;
  if (!progress.second_look_at) {
    order.envelope.reset();
    progress.route.clear();
    progress.borrowing.refused.reset();
  }
  order.body.reset();
  progress.attempt = {.evidence = order.state == State::confirmed ? Evidence::ours : Evidence::none,
                      .by_search = progress.attempt.by_search};
  progress.removal = {};
  progress.unsettled.queue_entry.reset();
  progress.unsettled.cancellation = Cancellation::none;
}

}  // namespace

StepBuilder::StepBuilder(Fence fence_before, Memory memory_before, const Environment& environment)
    : policy(environment.policy),
      now(environment.now),
      wall(environment.wall),
      draining(environment.draining),
      paused(environment.paused),
      usual_latency(environment.usual_latency),
      fence(std::move(fence_before)),
      memory(std::move(memory_before)),
      slots_(environment.slots.begin(), environment.slots.end()),
      credentials_(environment.credentials),
      entropy_(environment.entropy),
      fresh_id_(environment.fresh_id) {}

Order& StepBuilder::create(const ConsumerId& consumer, const Reference& reference, State state) {
  return fence.orders.emplace_back(Order{
      .id = fresh_id_++, .consumer = consumer, .reference = reference, .state = state, .created_at = wall});
}

void StepBuilder::move(Order& order, State state, Event event) {
  require(state == order.state || is_legal_move(order.state, state),
          "an order moves only by a legal transition");
  event.order = order.id;
  event.number = ++order.progress.events;
  event.at = wall;
  event.state = state;
  event.changed_state = state != order.state || event.what == EventType::imported;
  event.attempt = order.attempts;
  event.legacy_id = order.legacy_id;
  event.request_id = order.request_id;
  writes.events.push_back(std::move(event));

  // What was seen of an order before its removal began is too old to delete on.
  if (state == State::compensating && order.state != state) {
    Watch& seen = watch(order);
    seen.lookup.reset();
    seen.look_at.reset();
    seen.sight = Sight::none;
  }
  if (state != order.state) order.progress.borrowing.is_waiting = false;
  order.state = state;
  order.updated_at = wall;
  if (state != State::stuck) order.stuck_reason.reset();
  if (is_settled(state)) settle(order);
}

Watch& StepBuilder::watch(const Order& order) {
  const Watch fresh{.round = order.progress.round, .since = now};
  Watch& watch = memory.watches.try_emplace(order.id, fresh).first->second;
  if (watch.round != order.progress.round) watch = fresh;
  return watch;
}

const NewestCredential* StepBuilder::newest_credential(const ConsumerId& consumer) const {
  if (credentials_ == nullptr) return nullptr;
  const auto found = credentials_->find(consumer);
  return found == credentials_->end() ? nullptr : &found->second;
}

void StepBuilder::answer(Waiter& waiter, Reply reply) {
  waiter.role = Waiter::Role::answered;
  abandon_lookup(waiter);
  effects_.answers.push_back({waiter.request, std::move(reply)});
}

void StepBuilder::abandon_lookup(Waiter& waiter) {
  if (!waiter.lookup) return;
  const Request& request = *waiter.request;
  memory.abandoned.push_back({request.consumer, request.reference, request.envelope->client_keys,
                              *std::exchange(waiter.lookup, std::nullopt)});
}

void StepBuilder::send(Send send) {
  slots_.erase(std::ranges::find(slots_, send.permit, &Slot::request));
  std::erase(effects_.wants, send.permit);
  effects_.sends.push_back(std::move(send));
}

const Slot* StepBuilder::slot(const PermitRequest& request) {
  if (paused) return nullptr;
  const auto found = std::ranges::find(slots_, request, &Slot::request);
  const Slot* slot = found == slots_.end() ? nullptr : &*found;
  const bool is_refused = slot != nullptr && slot->refused;
  if (!is_refused && std::ranges::count(effects_.wants, request) == 0) effects_.wants.push_back(request);
  return slot;
}

bool StepBuilder::reached(Instant time) {
  if (now >= time) return true;
  effects_.wake = std::min(effects_.wake.value_or(time), time);
  return false;
}

std::uint64_t StepBuilder::random() {
  entropy_ = entropy_ * 6364136223846793005U + 1442695040888963407U;  // Knuth's MMIX generator
  return entropy_;
}

Duration StepBuilder::backoff(Duration first, int doublings, Duration most) {
  const Duration ceiling = std::min<Duration>(first * (1L << std::clamp(doublings, 0, 20)), most);
  const Duration floor = std::min(std::max(first, ceiling / 2), ceiling);
  return floor + Duration{static_cast<std::int64_t>(random() >> 33U) % ((ceiling - floor).count() + 1)};
}

void StepBuilder::begin_pass() {
  effects_.wants.clear();
  effects_.holds.clear();
  effects_.wake.reset();
}

Step StepBuilder::finish() && {
  for (const Event& event : writes.events) {
    if (const auto broken = broken_invariant(*fence.find(event.order))) require(false, *broken);
  }
  std::erase_if(memory.waiters, [](const Waiter& waiter) { return waiter.role == Waiter::Role::answered; });
  std::erase_if(memory.watches, [&](const auto& entry) {
    const Order* order = fence.find(entry.first);
    return order == nullptr || (is_settled(order->state) && !order->is_active());
  });
  return {std::move(fence), std::move(memory), std::move(writes), std::move(effects_)};
}

}  // namespace order_proxy::protocol
