

#include "core/protocol/evidence.hpp"
#include "core/protocol/stages/stages.hpp"

namespace order_proxy::protocol {

namespace {

/// How the lookup's result contradicts the way in which the order has settled, if it does.
std::optional<StuckReason> contradiction(const StepBuilder& step, const Order& order,
                                         const CallResult& result) {
  const auto finds_unknown_order = [&] {
    return result.meaning == Meaning::found && !is_explained(step.fence, party_of(order), result);
  };
  if (order.state != State::confirmed)
    return finds_unknown_order() ? std::optional(StuckReason::straggler) : std::nullopt;
  if ((result.meaning == Meaning::found || result.meaning == Meaning::absent) &&
      lookup_addresses(order, step.policy) && !Control{order.reference, order.legacy_id}.is_shown_by(result))
    return StuckReason::missing;
  if (step.policy.accepts_duplicates && finds_unknown_order()) return StuckReason::doubled;
  return std::nullopt;
}

}  // namespace

// Rule 6: by now the legacy would show a refusal that saved the order, or a call that outlived its window.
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
  const auto reason = contradiction(step, order, *result);
  if (!reason) return EndSecondLook{event};
  step.note(order, event);
  return Stick{*reason};
}

}  // namespace order_proxy::protocol
