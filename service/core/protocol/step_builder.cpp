#include "core/protocol/step_builder.hpp"

#include <algorithm>
#include <utility>

#include "core/protocol/invariants.hpp"

namespace order_proxy::protocol {
namespace {

/// Whether the answer tells what went wrong. Any other answer holds an order, or nothing of interest.
bool is_error(Meaning meaning) {
  return !takes_order(meaning) && meaning != Meaning::found && meaning != Meaning::other &&
         meaning != Meaning::deleted && meaning != Meaning::absent;
}

}  // namespace

StepBuilder::StepBuilder(Fence fence_before, Memory memory_before, const Environment& environment)
    : policy(environment.policy),
      now(environment.now),
      wall(environment.wall),
      ledger_time(environment.ledger_time),
      draining(environment.draining),
      paused(environment.paused),
      usual_latency(environment.usual_latency),
      memory(std::move(memory_before)),
      fence_(std::move(fence_before)),
      slots_(environment.slots.begin(), environment.slots.end()),
      credentials_(environment.credentials),
      unanswered_deletes_(environment.unanswered_deletes),
      entropy_(environment.entropy),
      fresh_id_(environment.fresh_id) {}

void StepBuilder::record(const Order& order, Event event, bool changed_state) {
  event.order = order.id;
  event.number = ++edit(order).progress.events;
  event.at = edit(order).updated_at = wall;
  event.state = order.state;
  event.changed_state = changed_state;
  event.attempt = order.attempts;
  event.legacy_id = order.legacy_id;
  event.request_id = order.request_id;
  writes_.events.push_back(std::move(event));
}

// A cookie is for the one consumer that hears the answer first, so the ledger does not keep it.
void StepBuilder::keep_answer(const Order& order, std::shared_ptr<const Response> answer) {
  edit(order).answer = answer;
  if (answer && find_header(answer->headers, "Set-Cookie") != nullptr) {
    Response copy = *answer;
    std::erase_if(copy.headers, [](const Header& header) { return header.is("Set-Cookie"); });
    edit(order).answer = std::make_shared<const Response>(std::move(copy));
  }
  watch(order).replies.first_hand = std::move(answer);
}

Watch& StepBuilder::watch(const Order& order) {
  const auto [entry, is_new] = memory.watches.try_emplace(order.id);
  Watch& watch = entry->second;
  if (is_new || watch.round != order.progress.round) watch = {.round = order.progress.round, .since = now};
  return watch;
}

void StepBuilder::answer(Waiter& waiter, Reply reply) {
  waiter.role = Waiter::Role::answered;
  abandon_lookup(waiter);
  effects_.answers.push_back({waiter.request, std::move(reply)});
}

void StepBuilder::abandon_lookup(Waiter& waiter) {
  if (!waiter.lookup.has_begun()) return;
  const Request& request = *waiter.request;
  memory.abandoned.push_back(
      {request.consumer, request.reference, request.envelope->client_keys, std::exchange(waiter.lookup, {})});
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
  for (const Event& event : writes_.events) {
    if (const auto broken = broken_invariant(*fence.find(event.order))) require(false, *broken);
  }
  memory.latest_confirmed.clear();
  std::erase_if(memory.waiters, [](const Waiter& waiter) { return waiter.role == Waiter::Role::answered; });
  std::erase_if(memory.watches, [&](const auto& entry) {
    const Order* order = fence.find(entry.first);
    return order == nullptr || (is_settled(order->state) && !order->is_active());
  });
  return {std::move(fence_), std::move(memory), std::move(writes_), std::move(effects_)};
}

Event event_of(Verb verb, const CallResult& result) {
  constexpr std::size_t kLongestErrorText = 500;
  Event event{.what = EventType::unsent,
              .call = verb,
              .serial = result.serial,
              .meaning = Meaning::unsent,
              .detail = result.cause};
  if (result.fate == CallResult::Fate::unsent) return event;

  event.what = result.response ? EventType::answered : EventType::unanswered;
  event.status = result.status();
  event.meaning = result.meaning;
  event.took = std::chrono::round<Duration>(result.ended - result.started);
  if (result.response && is_error(result.meaning))
    event.error_text = result.response->body.substr(0, kLongestErrorText);
  // The event's `legacy_id` is the order's own, and a lookup may find another.
  if (event.detail.empty() && !result.records.empty() && !result.records.front().id.empty()) {
    event.detail = "it shows the id " + result.records.front().id;
    if (result.records.size() > 1)
      event.detail += " and " + std::to_string(result.records.size() - 1) + " more";
  }
  return event;
}

}  // namespace order_proxy::protocol
