#include "core/protocol/amend.hpp"

#include <algorithm>
#include <limits>

#include "core/protocol/fence.hpp"
#include "core/protocol/reference.hpp"
#include "core/protocol/replies.hpp"
#include "core/protocol/stages/stages.hpp"
#include "core/protocol/transitions/transition.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::protocol {
namespace {

using Verdict = Resolve::Verdict;

std::optional<std::string> objection_to_id(const Resolve& resolve, const Fence& fence, const Order& order) {
  if (const auto flaw = flaw_of_reference(resolve.legacy_id)) return "the legacy's id " + std::string(*flaw);
  // It was confirmed under this id before, so the verdict only calls its cancellation off.
  if (order.cancellation() == Cancellation::of_confirmed && order.legacy_id == resolve.legacy_id)
    return std::nullopt;
  for (const auto* others : {&fence.orders, &resolve.orders_with_id}) {
    for (const Order& other : *others) {
      // An import under the same fence is the dump's record of this very order.
      const bool is_same = other.id == order.id || (other.is_import() && fence.find(other.id) != nullptr);
      if (is_same || other.legacy_id != resolve.legacy_id || !may_exist(other)) continue;
      return "that id belongs to the order " + printable(other.reference.text) +
             (other.is_import() || other.consumer == order.consumer
                  ? ""
                  : " of the consumer " + printable(other.consumer.text));
    }
  }
  return std::nullopt;
}

std::optional<std::string> objection_of_lookup(const Resolve& resolve, const Fence& fence,
                                               const Order& order) {
  const CallResult& lookup = *resolve.lookup;
  if (lookup.meaning != Meaning::found && lookup.meaning != Meaning::absent)
    return "the verdict could not be checked: " + describe(lookup);
  if (resolve.verdict == Verdict::gone) {
    const auto may_be_this_order = [&](const Record& record) {
      return !ids_differ(record.id, order.legacy_id) && !is_id_of_another(fence, order, record.id);
    };
    if (std::ranges::any_of(lookup.records, may_be_this_order)) return "the lookup still finds the order";
  } else if (resolve.verdict == Verdict::exists) {
    if (lookup.meaning == Meaning::absent) return "the lookup finds no order with this reference";
    const auto may_have_id = [&](const Record& record) {
      return record.id.empty() || record.id == resolve.legacy_id;
    };
    if (!lookup.records.empty() && std::ranges::none_of(lookup.records, may_have_id))
      return "the lookup finds the order under the id " + printable(lookup.records.front().id);
  }
  return std::nullopt;
}

std::string how_it_was_checked(const Resolve& resolve, const Order& order) {
  if (!resolve.lookup) return " (not checked against the legacy)";
  if (resolve.lookup->meaning == Meaning::absent && order.progress.removal.was_missed)
    return " (not checked against the legacy: the lookup misses the order, but that is why it was stuck)";
  return " (checked against the legacy)";
}

std::optional<Refusal> refusal_of(const Resolve& resolve, const StepBuilder& step, const Order& order) {
  if (resolve.seen_version.value_or(version_of(order)) != version_of(order) ||
      order.updated_at > resolve.seen_at.value_or(WallTime::max()))
    return Refusal{"the order has changed since you looked, and is " + std::string(name_of(order.state)) +
                   " now"};
  auto objection = objection_to(resolve.verdict, step.fence, order, step.memory.awaits_import);
  if (!objection && trimmed(resolve.reason).empty()) objection = "a reason is needed, for the audit trail";
  if (!objection && resolve.verdict == Verdict::exists)
    objection = objection_to_id(resolve, step.fence, order);
  if (!objection && resolve.lookup && resolve.verdict != Verdict::retry) {
    objection = objection_of_lookup(resolve, step.fence, order);
    if (objection) *objection += "; if you are sure, give the verdict with --unchecked";
  }
  return objection ? std::optional(Refusal{*objection}) : std::nullopt;
}

std::optional<Refusal> carry_out(StepBuilder& step, const Resolve& resolve) {
  const Order* order = step.fence.find(resolve.order);
  if (order == nullptr) return Refusal{"there is no such order"};
  if (auto refusal = refusal_of(resolve, step, *order)) return refusal;

  std::string detail = std::string(name_of(resolve.verdict)) + ": " + resolve.reason;
  if (resolve.verdict != Verdict::retry) detail += how_it_was_checked(resolve, *order);
  Transition(step, *order).resolve(resolve, std::move(detail));
  if (resolve.verdict != Verdict::retry) apply(step, *order, advance_removal(step, *order));
  return std::nullopt;
}

std::optional<Refusal> carry_out(StepBuilder& step, const Erase& erase) {
  const Order* order = step.fence.find(erase.order);
  if (order == nullptr) return std::nullopt;
  if (!is_settled(order->state))
    return Refusal{"the order is " + std::string(name_of(order->state)) + ", and not yet settled"};
  if (order->answer || erase.has_error_texts) Transition(step, *order).erase_answer(erase.reason);
  return std::nullopt;
}

std::optional<Refusal> carry_out(StepBuilder& step, const Import& import) {
  if (const auto flaw = flaw_of_reference(import.reference.text)) {
    return Refusal{"the reference " + std::string(*flaw)};
  }
  const bool is_known = std::ranges::any_of(step.fence.orders, [&](const Order& order) {
    if (order.reference != import.reference || !may_exist(order)) return false;
    const bool is_same_order = !import.legacy_id.empty() && order.legacy_id == import.legacy_id;
    // The dump has caught an order of ours that is about to be claimed or purged.
    if (!is_settled(order.state)) return is_same_order && order.progress.attempt.evidence != Evidence::none;
    return order.is_import() ||
           (is_same_order && order.state == State::confirmed && order.scope == Scope::global);
  });
  if (!is_known) Transition::import(step, import);
  return std::nullopt;
}

std::optional<Refusal> carry_out(StepBuilder& step, const Restore& /*restore*/) {
  for (const Order& order : step.fence.orders) {
    if (!is_settled(order.state)) Transition(step, order).restore();
  }
  return std::nullopt;
}

std::optional<Refusal> carry_out(StepBuilder& step, const Missing& missing) {
  const Order* order = step.fence.find(missing.order);
  if (order != nullptr && order->state == State::confirmed) Transition(step, *order).mark_missing();
  return std::nullopt;
}

std::optional<Refusal> carry_out(StepBuilder& step, const Expire& expire) {
  Transition::expire(step, expire.before);
  return std::nullopt;
}

}  // namespace

std::string version_of(const Order& order) {
  // Retention starts the count of events afresh, but not that of rounds.
  return std::to_string(order.progress.round) + "." + std::to_string(order.progress.events);
}

std::optional<std::string> objection_to(Verdict verdict, const Fence& fence, const Order& order,
                                        bool awaits_import) {
  const bool is_correction =
      verdict == Verdict::exists && is_settled(order.state) && order.progress.past.settled_by_verdict;
  if (order.state != State::stuck && !is_correction &&
      (order.state != State::confirmed || verdict != Verdict::gone))
    return "the order is " + std::string(name_of(order.state)) + ", and only a stuck one can be resolved";
  if (is_correction && fence_holder(fence, party_of(order)) != nullptr)
    return "another order with this reference is not settled yet";
  if (verdict == Verdict::retry) {
    if (another_order_exists(fence, order))
      return "another order exists under this reference, and a DELETE might hit that one";
    if (order.stuck_reason == StuckReason::missing || order.stuck_reason == StuckReason::doubled)
      return "there is nothing to retry: say whether the order is gone or exists";
    const bool is_due_to_restore =
        order.stuck_reason == StuckReason::restored || order.stuck_reason == StuckReason::not_imported;
    if (is_due_to_restore && awaits_import)
      return "a consumer may hold this order, and the ledger has forgotten it; run `ledger import` first";
    return std::nullopt;
  }
  // The operator sees what the legacy holds now, not what a call that is still open will make of it.
  const Verb contrary = verdict == Verdict::exists ? Verb::remove : Verb::post;
  if (std::ranges::count(order.progress.open_calls, contrary, &OpenCall::verb) == 0) return std::nullopt;
  return "a " + std::string(name_of(contrary)) +
         " may still take effect; let the proxy run for --settle, and look at the legacy again";
}

std::variant<Step, Refusal> amend(Loaded loaded, const Amendment& amendment, WallTime wall,
                                  OrderId fresh_id) {
  // An amendment has no settings. The service checks a queued order's attempts when its turn comes.
  static const Policy kNoLimits{.max_attempts = std::numeric_limits<int>::max()};
  StepBuilder step(
      std::move(loaded.fence),
      {.awaits_import = loaded.awaits_import, .epoch = loaded.epoch, .broken_epoch = loaded.broken_epoch},
      {.policy = kNoLimits, .wall = wall, .ledger_time = loaded.time.value_or(wall), .fresh_id = fresh_id});
  if (auto refusal = std::visit([&](const auto& change) { return carry_out(step, change); }, amendment))
    return *refusal;
  return std::move(step).finish();
}

}  // namespace order_proxy::protocol
