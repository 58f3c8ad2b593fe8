#pragma once

#include "core/protocol/step_builder.hpp"

// The rules, by the file that holds them. Private to this folder. The numbers are docs/promise.md's.

namespace order_proxy::protocol {

// fence.cpp: whose orders stand in whose way (rules 3, 4 and 6). Given an excerpt that cannot settle the
// question, these throw `NeedsWholeFence`.

/// A consumer, and how far its fences reach.
struct Party {
  const ConsumerId& consumer;
  Scope scope;
};
inline Party party_of(const Order& order) {
  return {order.consumer, order.scope};
}
void need_orders_of(const Fence& fence, const ConsumerId& consumer);
bool share_a_fence(Party one, Party other);
Order* own_order(Fence& fence, const Request& request);
const Order* own_order(const Fence& fence, const Request& request);
const Order* fence_holder(const Fence& fence, Party party);
/// Whether another order under its fence is under way or stuck.
bool is_held_by_another(const Fence& fence, const Order& order);
/// Whether the legacy may have another order under this one's fence.
bool another_order_exists(const Fence& fence, const Order& order);
bool another_order_has_its_id(const Fence& fence, const Order& order);
/// Whether the legacy's order with this id is known to be none of the others under the fence.
bool is_none_of_the_others(const Fence& fence, const Order& order, const std::string& legacy_id);
/// Whether a confirmed order accounts for what a lookup has found, or for a `duplicate`.
bool is_explained(const Fence& fence, Party party, const CallResult& result);
/// Whether the order that this result reports may be a POST of ours that landed after its window.
bool may_be_straggler(const Fence& fence, Party party, const CallResult& result);
bool post_is_open_under_fence(const Fence& fence, Party party);

// calls.cpp: intents, and when a call is open (rule 1).

void send_with_intent(StepBuilder& step, Order& order, Call call, Lane lane,
                      RequestPtr on_behalf_of = nullptr);
/// Closes the call or lets its window run. Returns its verb, unless the record has closed it already.
std::optional<Verb> end_call(StepBuilder& step, Order& order, const CallEnded& ended);
void close_call(StepBuilder& step, Order& order, int serial);
void run_windows(StepBuilder& step, Order& order);
bool post_is_open(const Order& order);
bool answer_is_awaited(const Order& order);
Event event_of(Verb verb, const CallResult& result);

// lookups.cpp: making a lookup, and what it proves (rules 4 and 7).

/// The lookup's result, if it has one that is recent enough to act on.
const CallResult* result_of(const StepBuilder& step, std::optional<Lookup>& lookup);
/// Whether a call has to be made for a lookup without a result: its first, or another beside an overdue one.
bool needs_call(StepBuilder& step, const std::optional<Lookup>& lookup, const PermitRequest& permit);
/// Makes that call, with a slot that the caller has.
void send_lookup(StepBuilder& step, std::optional<Lookup>& lookup, Call call, const PermitRequest& permit);
void note_result(Lookup& lookup, const CallEnded& ended);
/// Gives the request the lookup that an earlier one of its kind has left, if there is one.
void take_over_lookup(StepBuilder& step, Waiter& waiter);
void forget_abandoned_lookups(StepBuilder& step);
/// Looks up an order that has been sent, once there is a slot and the backoff is over. Gives the result once.
std::optional<CallResult> look_for(StepBuilder& step, Order& order, bool at_delete_url = false);
/// Puts the next `look_for` off, for longer each time.
void look_again_later(StepBuilder& step, const Order& order, Duration at_least, Duration at_most);
/// A POST under this party's fence has been sent or has closed, so earlier lookups prove nothing.
void void_lookups(StepBuilder& step, Party party);
/// What the lookup before a first POST allows. Only `free` lets the POST go.
enum class Clearance { free, in_use, straggler, unauthorized, unclear };
Clearance clearance_of(const Fence& fence, Party party, const CallResult& result);
/// The record, if the result is a sighting of this order.
const Record* sighting(const StepBuilder& step, const Order& order, const CallResult& result);
/// Whether the order was active before a gap in the ledger's history, and may have gone on during it.
bool is_inherited(const StepBuilder& step, const Order& order);

// attempt.cpp: from the POST to its outcome (rules 2 and 6).

/// Makes the request's order anew, or its settled one ready for another attempt.
Order& take_up(StepBuilder& step, const Request& request);
void bind_key(StepBuilder& step, Order& order, const Request& request);
/// `sender` is null for a POST from the queue. `clearance` is the lookup that showed the reference free, if
/// any.
void begin_attempt(StepBuilder& step, Order& order, Waiter* sender, const std::optional<Lookup>& clearance);
void send_post(StepBuilder& step, Order& order, Waiter* sender);
/// What the result of a POST means for this order, given its past and the settings.
CallResult reinterpret(const StepBuilder& step, const Order& order, CallResult result);
void on_post_ended(StepBuilder& step, Order& order, const CallResult& result);
void await_outcome(StepBuilder& step, Order& order);
/// The order is known to exist and has its answer. It is kept if somebody still wants it.
void on_created(StepBuilder& step, Order& order, Instant when, Event event);
void keep_answer(StepBuilder& step, Order& order, std::shared_ptr<const Response> answer);
void confirm(StepBuilder& step, Order& order, Event event);
void reject(StepBuilder& step, Order& order, const CallResult& result, Event event);

// claims.cpp: an order that was created after its consumer had stopped waiting (rule 2).

bool can_be_claimed(StepBuilder& step, const Order& order);
void await_claim(StepBuilder& step, Order& order);

// recovery.cpp: learning the outcome of a POST from the lookup.

/// The legacy has said that it will create the order, or has said "created" in what may be a replay.
bool awaits_sighting(const Order& order);
void seek_accepted(StepBuilder& step, Order& order);
/// Whether `--atomic-create` applies to the order's attempt.
bool is_recoverable(const StepBuilder& step, const Order& order);
void recover(StepBuilder& step, Order& order);
void on_recovered(StepBuilder& step, Order& order, const Record& record, const CallResult& result);
/// Whether the attempt's POST may be sent once more, although an earlier one is open.
bool may_send_again(StepBuilder& step, const Order& order);

// deleting.cpp: whether a DELETE may go out, and sending it (rules 3, 4 and 7).

void compensate(StepBuilder& step, Order& order);
/// Whether the DELETE has the reference in its path, where a router might read it as another, or as none.
bool delete_may_go_astray(const StepBuilder& step, const Order& order);
void stick(StepBuilder& step, Order& order, StuckReason reason);

// absence.cpp: knowing that an order is gone (rules 5 and 6).

void on_delete_ended(StepBuilder& step, Order& order, const CallResult& result);
/// Deals with a lookup in a compensation, unless it is a `found` or an `other`. Returns whether it did.
bool handle_unless_found(StepBuilder& step, Order& order, const CallResult& result);
/// Tries again for one window, in case a route is away or a replica lags. After that the order is stuck.
void doubt(StepBuilder& step, Order& order, StuckReason reason);
void verify_delete(StepBuilder& step, Order& order);
/// Ends an attempt that has left nothing at the legacy.
void conclude_gone(StepBuilder& step, Order& order, Event event);
void take_second_look(StepBuilder& step, Order& order);
void drop_second_look(Order& order);
/// The order is stuck, since the legacy has one that may be a late POST of ours.
void stick_as_straggler(StepBuilder& step, Order& order);

// credentials.cpp: which credential a call carries, and what to try when the legacy refuses it (rules 5 and
// 8).

/// The headers for a call that is about to be made for the order.
std::shared_ptr<const Envelope> envelope_for(StepBuilder& step, const Order& order, Verb verb);
/// Notes that the credential of the last such call was refused, so that later ones carry the newest. Returns
/// whether there is one that has not been refused. The caller records an event.
bool note_refusal(StepBuilder& step, Order& order, Verb verb);
/// A queued order's POST or lookup was `unauthorized`. Returns false if that is the last word on it.
bool requeue_for_credential(StepBuilder& step, Order& order, const Event& event);
/// A lookup was refused outside a compensation. Returns whether it is to be made again at once.
bool look_again_with_newest(StepBuilder& step, Order& order, const CallResult& result);
/// If the order has just become stuck for want of a credential, its consumer's next one is to free it.
void await_credential_if_stuck(StepBuilder& step, Order& order);
void take_awaited_credential(StepBuilder& step, Order& order);
/// A call in a compensation was refused.
void on_call_refused(StepBuilder& step, Order& order, const CallResult& result, Verb verb);
/// Frees an order that is stuck for want of a credential, if the request brings another.
void lend_credential(StepBuilder& step, Order& order, Waiter& waiter);

// queue.cpp: orders that were accepted with 202.

void accept(StepBuilder& step, Waiter& waiter);
/// Undoes an acceptance that a stalled ledger recorded after its request had been answered with 503.
void withdraw(StepBuilder& step, const Request& request);
void send_queued(StepBuilder& step, Order& order);
bool has_run_out(const StepBuilder& step, const QueueEntry& entry);
/// Ends a try that left no trace: back to the queue if the order has tries left, else into `otherwise`.
void requeue_or_settle(StepBuilder& step, Order& order, State otherwise, Event event,
                       Duration retry_after = {});
/// How an order ends whose next attempt is not sent: that depends on whether an earlier one was.
State state_if_unsent(const Order& order);

// requests.cpp, new_attempt.cpp and cancel.cpp: what each request gets, and when.

void serve_place(StepBuilder& step, Waiter& waiter);
void serve_status(StepBuilder& step, Waiter& waiter);
void serve_cancel(StepBuilder& step, Waiter& waiter);
/// Lets the request wait or turns it away, if another order holds the fence. Returns whether one does.
bool held_up_by_fence(StepBuilder& step, Waiter& waiter);
/// Whether the request holds a slot for a POST. If it never will, it is turned away.
bool has_slot(StepBuilder& step, Waiter& waiter);
/// For a request whose fence is free: the slot, the lookup, and then the POST or the queue.
void try_new_attempt(StepBuilder& step, Waiter& waiter);

// replies.cpp: the wording.

void refuse(StepBuilder& step, Waiter& waiter, Code code, std::string detail,
            Duration retry_after = std::chrono::seconds{1});
Problem problem(Code code, std::string detail, const Order* own);
Problem fence_problem(const StepBuilder& step, const Order& holder, const Order* own);
Problem failure_problem(StepBuilder& step, const Order& order);
Problem not_found();
Standing standing(const Order& order, bool accepted);
std::string describe(const CallResult& result);

}  // namespace order_proxy::protocol
