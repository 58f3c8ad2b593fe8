#pragma once

#include "core/protocol/step_builder.hpp"

// The rules, by the file that holds them. Private to this folder. The numbers are docs/promise.md's.

namespace order_proxy::protocol {

// fence.cpp: whose orders stand in whose way (rules 3, 4 and 6).

/// A consumer, and how far its fences reach.
struct Party {
  const ConsumerId& consumer;
  Scope scope;
};
inline Party party_of(const Order& order) {
  return {order.consumer, order.scope};
}
bool share_a_fence(Party one, Party other);
Order* own_order(Fence& fence, const Request& request);
const Order* own_order(const Fence& fence, const Request& request);
const Order* fence_holder(const Fence& fence, Party party);
bool another_order_exists(const Fence& fence, const Order& order);
bool another_order_has_its_id(const Fence& fence, const Order& order);
/// Whether an order that the legacy says it has (under `legacy_id`, if it said) may be a straggler of ours.
bool may_be_straggler(const Fence& fence, Party party, const std::string& legacy_id);

// calls.cpp: intents, and when a call is open (rule 1).

void send_with_intent(StepBuilder& step, Order& order, Call call, Lane lane,
                      RequestPtr on_behalf_of = nullptr);
/// Closes the call or lets its window run. Returns its verb, unless the record has closed it already.
std::optional<Verb> end_call(StepBuilder& step, Order& order, const CallEnded& ended);
void run_windows(StepBuilder& step, Order& order);
bool post_is_open(const Order& order);
bool answer_is_awaited(const Order& order);
/// Starts a lookup, or gives its result once there is one.
std::optional<CallResult> look_up(StepBuilder& step, std::optional<Lookup>& lookup, Call call,
                                  const PermitRequest& ticket);
Event event_of(Verb verb, const CallResult& result);

// attempt.cpp: from the POST to its outcome (rules 2 and 6).

/// Makes the request's order anew, or its settled one ready for another attempt.
Order& take_up(StepBuilder& step, const Request& request);
void bind_key(StepBuilder& step, Order& order, const Request& request);
void post(StepBuilder& step, Order& order, Body body, Instant deadline, RequestPtr on_behalf_of);
void on_post_ended(StepBuilder& step, Order& order, const CallResult& result);
void await_outcome(StepBuilder& step, Order& order);
void await_claim(StepBuilder& step, Order& order);
void confirm(StepBuilder& step, Order& order, Event event);
void reject(StepBuilder& step, Order& order, const CallResult& result, Event event);

// compensation.cpp: from the DELETE to knowing that the order is gone (rules 3, 4 and 5).

void compensate(StepBuilder& step, Order& order);
void on_delete_ended(StepBuilder& step, Order& order, const CallResult& result);
void stick(StepBuilder& step, Order& order, StuckReason stuck_reason);
/// Frees an order that is stuck for want of a credential, if the request brings another.
void lend_credential(StepBuilder& step, Order& order, Waiter& waiter);

// mandate.cpp: orders that were accepted with 202.

void accept(StepBuilder& step, Waiter& waiter);
/// Undoes a mandate that a stalled ledger recorded for a request that had been turned away.
void withdraw(StepBuilder& step, const Request& request);
void take_turn(StepBuilder& step, Order& order);
/// Ends an attempt that left no trace: back to the queue if the mandate lasts, else into `otherwise`.
void requeue_or_settle(StepBuilder& step, Order& order, State otherwise, Event event,
                       Duration retry_after = {});
/// How an order ends whose next attempt is not sent: that depends on whether an earlier one was.
State state_if_unsent(const Order& order);

// requests.cpp and cancel.cpp: what each request gets, and when.

void serve_place(StepBuilder& step, Waiter& waiter);
void serve_status(StepBuilder& step, Waiter& waiter);
void serve_cancel(StepBuilder& step, Waiter& waiter);
/// Lets the request wait or turns it away, if another order holds the fence. Returns whether one does.
bool held_up_by_fence(StepBuilder& step, Waiter& waiter);

// replies.cpp: the wording.

Problem problem(Code code, std::string detail, const Order* own);
Problem fence_problem(const StepBuilder& step, const Order& holder, const Order* own);
Problem failure_problem(StepBuilder& step, const Order& order);
Problem not_found();
Standing standing(const Order& order, bool accepted);
std::string describe(const CallResult& result);

}  // namespace order_proxy::protocol
