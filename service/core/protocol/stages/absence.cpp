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
Next retry_or_stick(StepBuilder& step, const Order& order, StuckReason reason) {
  auto& doubt_until = step.watch(order).removing.doubt_until;
  if (!doubt_until) doubt_until = step.now + step.policy.settle;
  if (step.now >= *doubt_until) return Stick{reason};
  return try_again(step, order);
}

/// Whether a miss may be the truth: the order was never seen, or a DELETE may have removed it, be it one
/// that the ledger has forgotten.
bool may_be_gone(const StepBuilder& step, const Order& order) {
  return order.progress.attempt.evidence == Evidence::none ||
         order.progress.removal.deletion != Deletion::none ||
         (history_is_broken(step, order) && !order.progress.removal.was_missed);
}

bool delete_addresses(const StepBuilder& step, const Order& order) {
  return !delete_may_go_astray(step, order) && !may_have_other_tenant(order, step.policy);
}

/// `is_addressed` says that the `absent` is about this very order, and not about a call that went astray.
Next on_absent(StepBuilder& step, const Order& order, bool is_addressed) {
  const Removal& removal = order.progress.removal;
  if (has_other_route(step, order)) return retry_or_stick(step, order, StuckReason::route_changed);
  if (removal.deletion == Deletion::deleted) return Conclude{Removal::Finding::gone};
  if (removal.credential == Removal::Credential::service) return Stick{StuckReason::hidden_from_service};
  if (!is_addressed) return retry_or_stick(step, order, StuckReason::not_addressable);
  if (may_be_gone(step, order)) return Conclude{Removal::Finding::absent};
  step.removal(order).was_missed = true;
  return retry_or_stick(step, order, StuckReason::not_found);
}

Next on_refused(StepBuilder& step, const Order& order, const CallResult& result, Verb verb) {
  if (order.cancellation() == Cancellation::of_confirmed &&
      order.progress.removal.deletion == Deletion::none && !history_has_gap(step, order)) {
    step.watch(order).replies.last_result = result;
    return Confirm{{.what = EventType::claimed, .detail = "the legacy refused to cancel it"}};
  }
  if (result.meaning == Meaning::refused) return Stick{StuckReason::refused};
  return try_another_credential(step, order, verb, result);
}

}  // namespace

Next on_delete_ended(StepBuilder& step, const Order& order, const CallResult& result) {
  step.note(order, event_of(Verb::remove, result));
  if (order.state != State::compensating) return Stay{};
  // A legacy that takes a while to delete may refuse a second DELETE. That takes nothing back.
  const bool is_refusal = result.meaning == Meaning::unauthorized || result.meaning == Meaning::refused;
  if (is_refusal && order.progress.removal.deletion != Deletion::deleted)
    return on_refused(step, order, result, Verb::remove);
  if (result.meaning == Meaning::failed) step.removal(order).achieve(Deletion::may_have_worked);
  if (result.meaning == Meaning::deleted) step.removal(order).achieve(Deletion::deleted);

  if (step.policy.has_lookup && !is_inconclusive(result.meaning)) {
    step.watch(order).removing.to_verify = result.meaning;
    return Stay{};
  }
  if (result.meaning == Meaning::deleted) return Conclude{Removal::Finding::gone};
  if (result.meaning == Meaning::absent) return on_absent(step, order, delete_addresses(step, order));
  return try_again(step, order);
}

std::optional<Look> look_in_removal(StepBuilder& step, const Order& order) {
  using enum OrderLookup::Way;
  const bool needs_controls = may_be_gone(step, order) && !order.progress.removal.sighted;
  return step.watch(order).lookup.look(step, order, needs_controls ? with_controls : plain);
}

Next on_nothing_found(StepBuilder& step, const Order& order, const Look& look) {
  if (is_inconclusive(look.meaning)) return try_again(step, order);
  const auto of_delete = std::exchange(step.watch(order).removing.to_verify, std::nullopt);
  if (look.meaning != Meaning::absent) return on_refused(step, order, look, Verb::lookup);
  if (look.misses_controls) {
    const bool is_service = order.progress.removal.credential == Removal::Credential::service;
    return retry_or_stick(step, order,
                          is_service ? StuckReason::hidden_from_service : StuckReason::not_found);
  }
  return on_absent(step, order,
                   lookup_addresses(order, step.policy) ||
                       (of_delete == Meaning::absent && delete_addresses(step, order)));
}

Next verify_delete(StepBuilder& step, const Order& order) {
  Watch& watch = step.watch(order);
  const auto result = look_in_removal(step, order);
  if (!result) return Stay{};
  step.note(order, event_of(Verb::lookup, *result));
  if (!shows_records(result->meaning)) return on_nothing_found(step, order, *result);

  const auto of_delete = std::exchange(watch.removing.to_verify, std::nullopt);
  if (result->meaning == Meaning::other) return retry_or_stick(step, order, StuckReason::not_identified);
  const auto is_another = [&](const Record& record) { return ids_differ(record.id, order.legacy_id); };
  if (std::ranges::all_of(result->records, is_another)) return Stick{StuckReason::other_order};

  step.attempt(order).learn(Evidence::seen);
  if (order.progress.removal.deletion == Deletion::deleted)
    return retry_or_stick(step, order, StuckReason::not_deleted);
  return of_delete == Meaning::failed ? try_again(step, order)
                                      : retry_or_stick(step, order, StuckReason::not_found);
}

}  // namespace order_proxy::protocol
