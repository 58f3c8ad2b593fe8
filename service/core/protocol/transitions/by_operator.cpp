#include "core/protocol/fence.hpp"
#include "core/protocol/transitions/transition.hpp"

namespace order_proxy::protocol {

// A verdict passes through `compensating`, which holds the fence until the order's calls have closed.
void Transition::resolve(const Resolve& resolve, std::string detail) {
  using Verdict = Resolve::Verdict;
  // The operator has looked, which answers the suspicion of rule 6.
  for (Order& other : step_.fence_.orders) {
    Past& past = other.progress.past;
    if (share_a_fence(party_of(other), party_of(order_))) past.found_nothing = past.was_refused = false;
  }
  if (resolve.verdict == Verdict::exists) order_.legacy_id = resolve.legacy_id;
  // A straggler holds the payload of an earlier attempt. The request that ran into it may have had another
  // payload, and must not be told that its own was placed.
  const bool has_other_payload =
      order_.stuck_reason == StuckReason::straggler && progress_.past.suspect_payload != order_.payload;
  const bool is_tried_again = resolve.verdict != Verdict::exists && order_.queue_entry();
  if (has_other_payload && !is_tried_again) order_.payload = {};
  progress_.past.settled_by_verdict =
      resolve.verdict != Verdict::retry && !(has_other_payload && is_tried_again);
  progress_.past.misread_answers = 0;

  // Rule 6: an unanswered DELETE may yet remove an order that is kept. An order that a second look has missed
  // gets no other, since its key may be unable to read.
  progress_.second_look_at.reset();
  if (resolve.verdict == Verdict::exists && resolve.lookup && progress_.had_unanswered_delete &&
      order_.stuck_reason.value_or(StuckReason::missing) != StuckReason::missing)
    progress_.second_look_at = step_.ledger_time + 2 * resolve.settle;
  progress_.removal = {.finding = resolve.verdict == Verdict::gone     ? Removal::Finding::gone
                                  : resolve.verdict == Verdict::exists ? Removal::Finding::exists
                                                                       : Removal::Finding::none,
                       .deletion = progress_.removal.deletion,
                       .approved = true,
                       .borrowed = progress_.removal.borrowed};
  progress_.epoch = step_.memory.epoch;
  ++progress_.round;
  move(State::compensating, {.what = EventType::resolved, .detail = std::move(detail)});
}

// A confirmed order stays as a tombstone with its id, so that rule 4 protects it and a repeat is answered.
void Transition::erase_answer(std::string reason) {
  order_.answer.reset();
  order_.tombstone = order_.state == State::confirmed;
  step_.note(order_, {.what = EventType::erased, .detail = std::move(reason)});
}

// The ledger that was lost may have made calls that this ledger has never heard of.
void Transition::restore() {
  for (OpenCall& call : progress_.open_calls) call.listening = false;
  for (const Verb verb : {Verb::post, Verb::remove})
    progress_.open_calls.push_back({.serial = ++progress_.calls, .verb = verb, .listening = false});
  progress_.removal = {.deletion = Removal::Deletion::may_have_worked};
  progress_.attempt.evidence = Evidence::none;
  step_.note(order_, {EventType::restored});
  to(Stick{StuckReason::restored});
}

void Transition::mark_missing() {
  // The verdict passes through `compensating`, where every order has headers, although it will make no call.
  if (!order_.envelope) order_.envelope = std::make_shared<const Envelope>();
  to(Stick{StuckReason::missing});
}

void Transition::import(StepBuilder& step, const Import& import) {
  Order& order = create(step, {}, import.reference);
  order.state = State::confirmed;
  order.tombstone = true;
  order.legacy_id = import.legacy_id;
  order.progress.attempt.evidence = Evidence::ours;
  step.record(order, {EventType::imported}, true);
}

// Rule 4 needs to know of a confirmed order for good, so that order leaves a tombstone.
void Transition::expire(StepBuilder& step, WallTime before) {
  const auto has_expired = [&](const Order& order) {
    return is_settled(order.state) && !order.is_active() && order.updated_at < before;
  };
  for (Order& order : step.fence_.orders) {
    if (!has_expired(order) || order.progress.events == 0) continue;
    step.writes_.forgotten.push_back(order.id);
    order.tombstone = true;
    order.answer.reset();
    order.key.reset();
    order.payload = {};
    order.batch.clear();
    order.request_id.clear();
    order.progress.events = 0;
  }
  std::erase_if(step.fence_.orders,
                [&](const Order& order) { return has_expired(order) && order.state != State::confirmed; });
}

}  // namespace order_proxy::protocol
