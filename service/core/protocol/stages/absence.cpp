#include "core/protocol/stages/absence.hpp"

#include <algorithm>

#include "core/protocol/credentials.hpp"
#include "core/protocol/evidence.hpp"
#include "core/protocol/reference.hpp"
#include "core/protocol/stages/stages.hpp"

namespace order_proxy::protocol {
namespace {

using Deletion = Removal::Deletion;

Next try_again(StepBuilder& step, const Order& order) {
  ++step.removal(order).retries;
  return Stay{};
}

/// The legacy contradicts what is known. The removal tries again for one window, in case a route is away or a
/// replica lags. After that the order is stuck.
Next doubt(StepBuilder& step, const Order& order, StuckReason reason) {
  auto& doubt_until = step.watch(order).removing.doubt_until;
  if (!doubt_until) doubt_until = step.now + step.policy.settle;
  if (step.now >= *doubt_until) return Stick{reason};
  return try_again(step, order);
}

/// `is_addressed` says that the `absent` is about this very order, and not about a path that went astray.
Next on_absent(StepBuilder& step, const Order& order, bool is_addressed) {
  const Removal& removal = order.progress.removal;
  if (removal.deletion == Deletion::deleted) return Conclude{Removal::Finding::gone};
  if (removal.credential == Removal::Credential::service) return Stick{StuckReason::hidden_from_service};
  if (!is_addressed) return doubt(step, order, StuckReason::not_addressable);

  const bool may_be_deleted = removal.deletion == Deletion::may_have_worked || is_inherited(step, order);
  if (order.progress.attempt.evidence != Evidence::none && !may_be_deleted)
    return doubt(step, order, StuckReason::not_found);
  return Conclude{Removal::Finding::absent};
}

Next on_refused(StepBuilder& step, const Order& order, const CallResult& result, Verb verb) {
  if (order.cancellation() == Cancellation::of_confirmed &&
      order.progress.removal.deletion == Deletion::none && !is_inherited(step, order)) {
    step.watch(order).replies.last_result = result;
    return Confirm{{.what = EventType::claimed, .detail = "the legacy refused to cancel it"}};
  }
  if (result.meaning == Meaning::refused) return Stick{StuckReason::refused};
  return try_another_credential(step, order, verb);
}

}  // namespace

Next on_delete_ended(StepBuilder& step, const Order& order, const CallResult& result) {
  step.note(order, event_of(Verb::purge, result));
  if (order.state != State::compensating) return Stay{};
  if (result.meaning == Meaning::unauthorized || result.meaning == Meaning::refused)
    return on_refused(step, order, result, Verb::purge);
  if (result.meaning == Meaning::failed) step.removal(order).achieve(Deletion::may_have_worked);
  if (result.meaning == Meaning::deleted) step.removal(order).achieve(Deletion::deleted);

  if (step.policy.has_lookup && !is_inconclusive(result.meaning)) {
    step.watch(order).removing.to_verify = result.meaning;
    return Stay{};
  }
  if (result.meaning == Meaning::deleted) return Conclude{Removal::Finding::gone};
  if (result.meaning == Meaning::absent) return on_absent(step, order, !delete_may_go_astray(step, order));
  return try_again(step, order);
}

Next on_nothing_found(StepBuilder& step, const Order& order, const CallResult& result) {
  if (is_inconclusive(result.meaning)) return try_again(step, order);
  const auto of_delete = std::exchange(step.watch(order).removing.to_verify, std::nullopt);
  if (result.meaning != Meaning::absent) return on_refused(step, order, result, Verb::lookup);
  const bool delete_addresses = of_delete == Meaning::absent && !delete_may_go_astray(step, order);
  return on_absent(step, order, delete_addresses || lookup_addresses(order.reference, step.policy));
}

Next verify_delete(StepBuilder& step, const Order& order) {
  Watch& watch = step.watch(order);
  const auto result = watch.lookup.look(step, order);
  if (!result) return Stay{};
  step.note(order, event_of(Verb::lookup, *result));
  if (!shows_records(result->meaning)) return on_nothing_found(step, order, *result);

  const auto of_delete = std::exchange(watch.removing.to_verify, std::nullopt);
  if (result->meaning == Meaning::other) return doubt(step, order, StuckReason::not_identified);
  const auto is_another = [&](const Record& record) { return ids_differ(record.id, order.legacy_id); };
  if (std::ranges::all_of(result->records, is_another)) return Stick{StuckReason::other_order};

  step.attempt(order).learn(Evidence::seen);
  if (of_delete == Meaning::failed) return try_again(step, order);
  return doubt(step, order,
               of_delete == Meaning::deleted ? StuckReason::not_deleted : StuckReason::not_found);
}

}  // namespace order_proxy::protocol
