#include <algorithm>

#include "core/protocol/advice.hpp"
#include "core/protocol/calls.hpp"
#include "core/protocol/credentials.hpp"
#include "core/protocol/evidence.hpp"
#include "core/protocol/invariants.hpp"
#include "core/protocol/reference.hpp"
#include "core/protocol/remarks.hpp"
#include "core/protocol/transitions/transition.hpp"

namespace order_proxy::protocol {
namespace {

constexpr Duration kFirstRetry = std::chrono::seconds{1};
constexpr Duration kLongestAfterAttempt = std::chrono::minutes{10};
constexpr Duration kLongestInOutage = std::chrono::minutes{1};

/// Whether the request whose bytes were sent was still waiting when the outcome came.
bool sender_was_waiting(const StepBuilder& step, const Order& order, Instant when) {
  return std::ranges::any_of(step.memory.waiters, [&](const Waiter& waiter) {
    return waiter.role == Waiter::Role::sender && !waiter.hung_up && when < waiter.request->deadline &&
           own_order(step.fence, *waiter.request) == &order;
  });
}

/// Rule 6: whether a DELETE that nobody waits for any more could still remove this order.
bool may_be_hit_by_late_delete(const StepBuilder& step, const Order& order) {
  return history_has_gap(step, order) || step.has_unanswered_delete(order.legacy_id) ||
         delete_was_unanswered(step.fence, party_of(order));
}

void add_detail(Event& event, std::string_view text) {
  event.detail.append(event.detail.empty() ? "" : "; ").append(text);
}

bool was_turned_away(Meaning meaning) {
  return meaning == Meaning::no_route || meaning == Meaning::unauthorized || meaning == Meaning::later ||
         meaning == Meaning::unsent;
}

}  // namespace

void Transition::apply(Next next) {
  std::visit([this](auto& one) { to(std::move(one)); }, next);
}

Order& Transition::create(StepBuilder& step, const ConsumerId& consumer, const Reference& reference) {
  return step.fence_.orders.emplace_back(Order{.id = step.fresh_id_++,
                                               .consumer = consumer,
                                               .reference = reference,
                                               .created_at = step.wall,
                                               .resource = resource_of(step.fence_.name)});
}

void Transition::move(State state, Event event) {
  const bool is_change = state != order_.state;
  require(!is_change || is_legal_move(order_.state, state), "an order moves only by a legal transition");
  // What was seen of an order before its removal began is too old to delete on.
  if (is_change && state == State::compensating) {
    step_.watch(order_).lookup.forget();
    step_.watch(order_).lookup.end_backoff();
    progress_.removal.began_after_gap = history_has_gap(step_, order_);
  }
  if (is_change) progress_.borrowing.is_waiting = false;
  if (state != State::stuck) order_.stuck_reason.reset();
  order_.state = state;
  step_.record(order_, std::move(event), is_change);
  if (!is_settled(state)) return;

  order_.body.reset();
  progress_.unsettled = {};
  forget_attempt();
  forget_headers_unless_needed();
  if (state == State::confirmed) progress_.attempt.evidence = Evidence::ours;
}

// `by_search` describes the lookup more than the attempt, and a second look or a cancellation needs it.
void Transition::forget_attempt() {
  progress_.attempt = {.by_search = progress_.attempt.by_search};
  progress_.removal = {};
}

void Transition::look_again_after(Duration time) {
  progress_.second_look_at = std::max(progress_.second_look_at, std::optional(step_.ledger_time + time));
}

// Rule 6: where the legacy accepts duplicates, a straggler can land beside any later order.
void Transition::forget_look_for_straggler() {
  if (!step_.policy.accepts_duplicates) progress_.second_look_at.reset();
}

void Transition::forget_headers_unless_needed() {
  if (!is_settled(order_.state) || progress_.second_look_at) return;
  order_.envelope.reset();
  progress_.borrowing = {};
}

void Transition::suspect_attempt() {
  auto& payload = progress_.past.suspect_payload;
  payload = payload.value_or(order_.payload) == order_.payload ? order_.payload : Digest{};
}

void Transition::hear_post(const CallResult& result) {
  if (!is_posting(order_.state)) return;
  const Meaning meaning = result.meaning;
  Past& past = progress_.past;
  const bool is_only_post = progress_.attempt.posts == 1;
  // Rule 6: some legacies save an order, and then refuse it.
  if (is_only_post && step_.policy.has_lookup &&
      (meaning == Meaning::rejected || meaning == Meaning::later || meaning == Meaning::unauthorized)) {
    past.was_refused = true;
    suspect_attempt();
  }
  if (was_turned_away(meaning)) return;

  if (is_only_post) {
    past.met_existing = past.met_existing || meaning == Meaning::duplicate;
    past.misread_answers =
        meaning == Meaning::unknown && result.looks_successful ? past.misread_answers + 1 : 0;
  }
  // This attempt has met whatever an earlier one left under the fence, so no look need search for that.
  for (const Order& order : step_.fence.orders) {
    if (order.state == State::confirmed || !share_a_fence(party_of(order), party_of(order_))) continue;
    Transition other(step_, order);
    other.forget_look_for_straggler();
    other.forget_headers_unless_needed();
  }
}

void Transition::note_reference_is_free() {
  progress_.past.met_existing = false;
  for (Order& order : step_.fence_.orders) {
    if (!share_a_fence(party_of(order), party_of(order_))) continue;
    Past& past = order.progress.past;
    past.was_refused = false;
    if (!past.found_nothing) past.suspect_payload.reset();
  }
}

void Transition::to(Post post) {
  if (post.is_first) {
    require(!is_held_by_another(step_.fence, order_),
            "no attempt begins beside an order that is under way or stuck");
    ++order_.attempts;
    order_.legacy_id.clear();
    progress_.route = step_.policy.route;
    progress_.epoch = step_.memory.epoch;
    progress_.attempt = {
        .key = step_.random(), .looked_up = step_.policy.has_lookup, .by_search = post.by_search};
    progress_.past.settled_by_verdict = false;
    if (step_.policy.has_lookup) note_reference_is_free();
  }
  ++progress_.attempt.posts;
  const RequestPtr sender = post.sender != nullptr ? post.sender->request : nullptr;
  if (sender) {
    post.sender->role = Waiter::Role::sender;
  } else {
    ++step_.queue_entry(order_).spent;
  }

  const Instant deadline = sender ? sender->deadline : step_.now + step_.policy.deadline;
  step_.watch(order_).posting.overdue_at = deadline;
  step_.watch(order_).lookup.end_backoff();
  Call call{.verb = Verb::post,
            .reference = order_.reference,
            .envelope = envelope_for(step_, order_, Verb::post),
            .body = sender ? sender->body : order_.body,
            .attempt_key = {order_.id, progress_.attempt.key},
            .send_by = deadline};
  move(State::pending, open_call(step_, order_, std::move(call), sender ? Lane::order : Lane::queue, sender));
}

void Transition::to(Doubt doubt) {
  move(order_.state == State::pending ? State::in_doubt : order_.state, std::move(doubt.event));
}

// Rule 2: an order that nobody is waiting for is kept only if a repeat claims it.
void Transition::to(Created created) {
  progress_.attempt.evidence = Evidence::ours;
  progress_.past.met_existing = false;
  if (order_.is_cancelled()) return move(State::compensating, std::move(created.event));
  if (step_.policy.no_delete && !order_.queue_entry() && !sender_was_waiting(step_, order_, created.when))
    add_detail(created.event, kKeptUnheard);
  if (order_.queue_entry() || step_.policy.no_delete || sender_was_waiting(step_, order_, created.when))
    return to(Confirm{std::move(created.event)});
  move(State::unclaimed, std::move(created.event));
}

void Transition::to(Recovered recovered) {
  order_.legacy_id = recovered.record.id;
  const char* type = recovered.record.is_xml ? "application/xml; charset=utf-8" : "application/json";
  step_.keep_answer(
      order_,
      std::make_shared<const Response>(Response{
          200, {{"Content-Type", type}, {"Order-Recovered", "true"}}, std::move(recovered.record.text)}));
  step_.watch(order_).lookup.remember(Sight::ours);
  Event event = event_of(Verb::lookup, recovered.look);
  event.what = EventType::recovered;
  to(Created{recovered.look.ended, std::move(event)});
}

void Transition::to(Confirm confirm) {
  if (progress_.removal.finding == Removal::Finding::exists) {
    // An operator's word comes with no answer of the legacy's.
    order_.answer.reset();
    order_.tombstone = true;
  } else if (step_.policy.has_lookup && may_be_hit_by_late_delete(step_, order_)) {
    look_again_after(2 * step_.policy.settle);
  } else {
    forget_look_for_straggler();
  }
  progress_.query_names = query_names_of(order_);
  progress_.past = {.met_existing = progress_.past.met_existing,
                    .purged_id = progress_.past.purged_id,
                    .settled_by_verdict = progress_.past.settled_by_verdict};
  move(State::confirmed, std::move(confirm.event));
}

void Transition::to(Reject reject) {
  const Meaning meaning = reject.result.meaning;
  if (meaning == Meaning::found) progress_.past.met_existing = true;
  step_.keep_answer(order_, meaning == Meaning::found ? nullptr : reject.result.answer);
  // A rejection is replayed to the order's key. A rejection whose cause may pass is replayed to nobody.
  if (meaning != Meaning::rejected && meaning != Meaning::duplicate) order_.key.reset();
  if (meaning == Meaning::rejected && step_.policy.has_lookup) look_again_after({});
  move(State::rejected, std::move(reject.event));
}

void Transition::to(Requeue requeue) {
  Event& event = requeue.event;
  if (!order_.queue_entry() || order_.is_cancelled()) return move(requeue.otherwise, std::move(event));
  QueueEntry& entry = step_.queue_entry(order_);
  if (has_run_out(step_, entry)) {
    add_detail(event, "--max-attempts or --give-up-after is used up");
    return move(requeue.otherwise, std::move(event));
  }

  const Duration delay = entry.outages > 0
                             ? step_.backoff(kFirstRetry, entry.outages, kLongestInOutage)
                             : step_.backoff(kFirstRetry, entry.spent + entry.refusals, kLongestAfterAttempt);
  const WallTime earliest = std::max(entry.due_at, step_.ledger_time + std::max(delay, requeue.retry_after));
  entry.due_at = std::min(earliest, entry.give_up_at);
  forget_attempt();
  progress_.borrowing.is_waiting = false;
  ++progress_.round;
  move(State::queued, std::move(event));
  if (requeue.awaits_credential) await_credential(step_, order_);
}

void Transition::to(Remove remove) {
  move(State::compensating, std::move(remove.event));
}

// The removal starts without its backoff, but does not forget that a DELETE may have worked.
void Transition::to(Borrow borrow) {
  if (borrow.from == Borrow::From::request) {
    const Envelope& old = *order_.envelope;
    order_.envelope =
        std::make_shared<const Envelope>(Envelope{old.query, std::move(borrow.client_keys), old.headers});
    progress_.borrowing.refused.reset();
  }
  Removal& removal = progress_.removal;
  if (borrow.from == Borrow::From::newest) ++removal.borrowed;
  removal.credential =
      borrow.from == Borrow::From::service ? Removal::Credential::service : Removal::Credential::own;
  removal.retries = 0;
  removal.sighted = false;
  // No lookup has borne a `deleted` out, and one under the new credential may be unable to see the order.
  removal.deletion = std::min(removal.deletion, Removal::Deletion::may_have_worked);
  ++progress_.round;
  move(State::compensating, {.what = EventType::borrowed, .detail = std::move(borrow.why)});
}

void Transition::to(Sighted sighted) {
  progress_.attempt.learn(Evidence::seen);
  progress_.removal.sighted = true;
  // If the URLs have changed, the sighting shows that they lead to the same legacy.
  progress_.route = step_.policy.route;
  step_.watch(order_).lookup.remember(Sight::ours);
  step_.note(order_, std::move(sighted.event));
}

void Transition::to(Conclude conclude) {
  progress_.removal.finding = conclude.finding;
  Past& past = progress_.past;
  if (conclude.finding == Removal::Finding::gone) {
    past.found_nothing = past.met_existing = false;
    past.suspect_payload.reset();
  } else if (progress_.attempt.evidence == Evidence::none) {
    past.found_nothing = true;
  }
}

void Transition::to(Removed /*removed*/) {
  if (!order_.legacy_id.empty() || !progress_.past.purged_id) progress_.past.purged_id = order_.legacy_id;
  Event event{EventType::purged};
  // An order that is gone on an operator's word may have been removed by hand, or may never have existed.
  const bool is_by_verdict = progress_.removal.approved && progress_.past.settled_by_verdict;
  if (is_by_verdict || progress_.removal.deletion == Removal::Deletion::none) event.meaning = Meaning::absent;
  end_as_gone(std::move(event));
}

void Transition::to(NeverArrived never_arrived) {
  to(Conclude{Removal::Finding::absent});
  end_as_gone(std::move(never_arrived.event));
}

void Transition::end_as_gone(Event event) {
  order_.answer.reset();
  order_.tombstone = false;
  if (progress_.removal.finding == Removal::Finding::absent) {
    suspect_attempt();
    if (step_.policy.has_lookup) look_again_after(2 * step_.policy.settle);
  }
  ++progress_.round;
  to(Requeue{State::compensated, std::move(event)});
}

void Transition::to(EndSecondLook end) {
  if (end.event.meaning == Meaning::absent) progress_.past.was_refused = false;
  progress_.second_look_at.reset();
  forget_headers_unless_needed();
  step_.note(order_, std::move(end.event));
}

void Transition::to(Stick stick) {
  // The legacy has an order, and nothing else is known of it. So the record must not describe another.
  if (stick.reason == StuckReason::straggler) {
    progress_.attempt.learn(Evidence::seen);
    order_.legacy_id.clear();
    order_.answer.reset();
  }
  if (is_settled(order_.state) || stick.reason == StuckReason::straggler) progress_.second_look_at.reset();
  order_.stuck_reason = stick.reason;
  move(State::stuck, {.what = EventType::stuck, .detail = std::string(advice(stick.reason).why)});
  await_credential_if_stuck(step_, order_);
}

}  // namespace order_proxy::protocol
