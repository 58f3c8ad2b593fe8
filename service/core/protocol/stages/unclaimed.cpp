#include "core/protocol/evidence.hpp"
#include "core/protocol/stages/stages.hpp"

namespace order_proxy::protocol {
namespace {

/// Rule 7: in the history that is missing, the order may have been purged, so it has to be seen again.
Next look_before_claim(StepBuilder& step, const Order& order) {
  if (!step.policy.has_lookup)
    return Remove{{.what = EventType::lapsed, .detail = "history may be missing, so it cannot be claimed"}};
  OrderLookup& lookup = step.watch(order).lookup;
  const auto result = lookup.look(step, order);
  if (!result) return Stay{};
  if (sighting(step, order, *result) != nullptr) {
    lookup.remember(Sight::ours);
    step.note(order, event_of(Verb::lookup, *result));
  } else if (is_inconclusive(result->meaning)) {
    lookup.back_off(step, result->retry_after, step.policy.settle / 5);
  } else {
    return Remove{event_of(Verb::lookup, *result)};
  }
  return Stay{};
}

}  // namespace

bool can_be_claimed(StepBuilder& step, const Order& order) {
  return !history_has_gap(step, order) || step.watch(order).lookup.sight() == Sight::ours;
}

Next await_claim(StepBuilder& step, const Order& order) {
  if (!can_be_claimed(step, order)) return look_before_claim(step, order);
  if (step.policy.no_delete) return Confirm{{.what = EventType::claimed, .detail = "--no-delete keeps it"}};
  if (step.policy.claim_window == kForever)
    return Confirm{{.what = EventType::claimed, .detail = "--claim-window is forever"}};

  auto& claim_until = step.watch(order).unclaimed.claim_until;
  if (!claim_until) claim_until = step.now + step.policy.claim_window;
  // No DELETE can go out while a POST is open, so until then a repeat may as well have the order.
  if (!step.reached(*claim_until) || post_is_open(order)) return Stay{};
  return Remove{{.what = EventType::lapsed, .detail = "no repeat came within --claim-window"}};
}

}  // namespace order_proxy::protocol
