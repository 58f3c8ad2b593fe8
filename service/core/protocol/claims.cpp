#include "core/protocol/rules.hpp"

namespace order_proxy::protocol {
namespace {

/// Rule 7: in the history that is missing, the order may have been purged, so it has to be seen again.
void look_before_claim(StepBuilder& step, Order& order) {
  const auto give_up = [&](Event event) { step.move(order, State::compensating, std::move(event)); };
  if (!step.policy.has_lookup) {
    give_up({.what = EventType::lapsed, .detail = "history may be missing, so it cannot be claimed"});
  } else if (const auto result = look_for(step, order)) {
    if (sighting(step, order, *result) != nullptr) {
      step.watch(order).sight = Sight::ours;
      step.note(order, event_of(Verb::lookup, *result));
    } else if (is_inconclusive(result->meaning)) {
      look_again_later(step, order, result->retry_after, step.policy.settle / 5);
    } else {
      give_up(event_of(Verb::lookup, *result));
    }
  }
}

}  // namespace

bool can_be_claimed(StepBuilder& step, const Order& order) {
  return !is_inherited(step, order) || step.watch(order).sight == Sight::ours;
}

void await_claim(StepBuilder& step, Order& order) {
  if (!can_be_claimed(step, order)) return look_before_claim(step, order);
  if (step.policy.claim_window == kForever || step.policy.no_delete) {
    return confirm(step, order,
                   {.what = EventType::claimed,
                    .detail = step.policy.no_delete ? "--no-delete keeps it" : "--claim-window is forever"});
  }
  Watch& watch = step.watch(order);
  if (!watch.claim_until) watch.claim_until = step.now + step.policy.claim_window;
  // No DELETE can go out while a POST is open, so until then a repeat may as well have the order.
  if (step.reached(*watch.claim_until) && !post_is_open(order)) {
    step.move(order, State::compensating,
              {.what = EventType::lapsed, .detail = "no repeat came within --claim-window"});
  }
}

}  // namespace order_proxy::protocol
