#include <algorithm>

#include "core/protocol/rules.hpp"

namespace order_proxy::protocol {
namespace {

/// A cookie is for the one consumer that hears the answer first.
std::shared_ptr<const Response> fit_to_keep(std::shared_ptr<const Response> response) {
  if (find_header(response->headers, "Set-Cookie") == nullptr) return response;
  Response copy = *response;
  std::erase_if(copy.headers, [](const Header& header) { return header.is("Set-Cookie"); });
  return std::make_shared<const Response>(std::move(copy));
}

// Rule 2: a late 2xx is kept only if somebody still wants it.
void on_created(StepBuilder& step, Order& order, const CallResult& result) {
  order.progress.created = true;
  order.progress.met_existing = false;
  order.legacy_id = result.legacy_id;
  order.answer = fit_to_keep(result.response);

  const Event event = event_of(Verb::post, result);
  if (order.progress.cancelled) {
    step.move(order, State::compensating, event);
  } else if (order.progress.queue_entry || result.ended < step.watch(order).in_time_until) {
    confirm(step, order, event);
  } else {
    step.move(order, State::unclaimed, event);
  }
}

void on_refused(StepBuilder& step, Order& order, const CallResult& result) {
  const Event event = event_of(Verb::post, result);
  if (result.status() == 409) order.progress.met_existing = true;
  if (result.status() == 409 && may_be_straggler(step.fence, party_of(order), "")) {
    step.note(order, event);
    stick(step, order, StuckReason::straggler);
  } else if (order.progress.queue_entry && means_try_later(result.status())) {
    requeue_or_settle(step, order, State::compensated, event, result.retry_after);
  } else {
    reject(step, order, result, event);
  }
}

void on_unsent(StepBuilder& step, Order& order, const CallResult& result) {
  if (auto& queue_entry = order.progress.queue_entry) {
    --queue_entry->spent;
    ++queue_entry->outages;
  }
  requeue_or_settle(step, order, state_if_unsent(order), event_of(Verb::post, result));
}

}  // namespace

Order& take_up(StepBuilder& step, const Request& request) {
  Order* own = own_order(step.fence, request);
  Order& order = own != nullptr ? *own : step.create(request.consumer, request.reference);
  order.scope = step.policy.scope;
  order.payload = request.payload;
  order.key.reset();
  order.batch = request.batch;
  order.request_id = request.id;
  order.envelope = request.envelope;
  order.legacy_id.clear();
  order.answer.reset();
  order.tombstone = false;
  order.progress.created = false;
  order.progress.route = step.policy.route;
  ++order.progress.round;
  bind_key(step, order, request);
  return order;
}

void bind_key(StepBuilder& step, Order& order, const Request& request) {
  if (!request.key) return;
  order.key = request.key;
  const bool bound = std::ranges::any_of(step.memory.bindings, [&](const KeyBinding& binding) {
    return binding.consumer == request.consumer && binding.key == request.key;
  });
  if (bound) return;
  const KeyBinding binding{request.consumer, *request.key, request.payload, order.id};
  step.memory.bindings.push_back(binding);
  step.writes.bindings.push_back(binding);
}

void post(StepBuilder& step, Order& order, Body body, Instant deadline, RequestPtr on_behalf_of) {
  ++order.attempts;
  order.progress.looked_up = step.policy.has_lookup;
  if (order.progress.looked_up) order.progress.met_existing = false;
  Watch& watch = step.watch(order);
  watch.in_time_until = watch.overdue_at = deadline;
  const Lane lane = on_behalf_of ? Lane::order : Lane::queue;
  send_with_intent(step, order,
                   {.verb = Verb::post,
                    .reference = order.reference,
                    .envelope = order.envelope,
                    .body = std::move(body),
                    .send_by = deadline},
                   lane, std::move(on_behalf_of));
}

void on_post_ended(StepBuilder& step, Order& order, const CallResult& result) {
  step.watch(order).heard = result;
  if (result.fate == CallResult::Fate::unsent) return on_unsent(step, order, result);

  if (order.progress.queue_entry) order.progress.queue_entry->outages = 0;
  if (is_success(result.status())) return on_created(step, order, result);
  if (is_client_error(result.status())) return on_refused(step, order, result);

  if (order.progress.queue_entry) order.progress.queue_entry->due_at = step.wall + result.retry_after;
  step.move(order, post_is_open(order) ? State::in_doubt : State::compensating, event_of(Verb::post, result));
}

void await_outcome(StepBuilder& step, Order& order) {
  if (!post_is_open(order)) {
    return step.move(order, State::compensating,
                     {.what = EventType::lapsed, .detail = "the POST was not answered within --settle"});
  }
  Watch& watch = step.watch(order);
  if (!watch.overdue_at) watch.overdue_at = step.now + step.policy.deadline;
  if (order.state == State::pending && step.reached(*watch.overdue_at)) {
    step.move(order, State::in_doubt, {.what = EventType::overdue});
  }
}

void await_claim(StepBuilder& step, Order& order) {
  if (step.policy.claim_window == kForever) {
    return confirm(step, order, {.what = EventType::claimed, .detail = "--claim-window is forever"});
  }
  Watch& watch = step.watch(order);
  if (!watch.claim_until) watch.claim_until = step.now + step.policy.claim_window;
  if (step.reached(*watch.claim_until)) {
    step.move(order, State::compensating,
              {.what = EventType::lapsed, .detail = "no repeat came within --claim-window"});
  }
}

void confirm(StepBuilder& step, Order& order, Event event) {
  order.progress.found_nothing = false;
  step.move(order, State::confirmed, std::move(event));
}

void reject(StepBuilder& step, Order& order, const CallResult& result, Event event) {
  order.answer = fit_to_keep(result.response);
  step.move(order, State::rejected, std::move(event));
}

}  // namespace order_proxy::protocol
