#include "core/protocol/fence.hpp"
#include "core/protocol/stages/stages.hpp"

namespace order_proxy::protocol {

// Rule 6: a POST that outlived its window would be at the legacy by now.
Next take_second_look(StepBuilder& step, const Order& order) {
  const auto& due_at = order.progress.second_look_at;
  if (!due_at || !step.reached(step.now + (*due_at - step.ledger_time))) return Stay{};
  if (!step.policy.has_lookup || order.progress.route != step.policy.route)
    return EndSecondLook{{.what = EventType::lapsed, .detail = "no second look: the settings have changed"}};
  if (fence_holder(step.fence, party_of(order)) != nullptr) return Stay{};

  OrderLookup& lookup = step.watch(order).lookup;
  const auto result = lookup.look(step, order);
  if (!result) return Stay{};
  if (is_inconclusive(result->meaning)) {
    lookup.back_off(step, result->retry_after, step.policy.settle);
    return Stay{};
  }
  Event event = event_of(Verb::lookup, *result);
  event.detail = "a second look";
  if (result->meaning != Meaning::found || is_explained(step.fence, party_of(order), *result))
    return EndSecondLook{event};
  step.note(order, event);
  return Stick{StuckReason::straggler};
}

}  // namespace order_proxy::protocol
