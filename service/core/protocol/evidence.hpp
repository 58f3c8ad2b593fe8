#pragma once

#include "core/protocol/fence.hpp"
#include "core/protocol/step_builder.hpp"

// What an order's record and a lookup's result prove (rules 4 and 7). These functions only read.

namespace order_proxy::protocol {

/// What the lookup before a first POST allows. Only `free` lets the POST go.
enum class Clearance { free, in_use, straggler, unauthorized, unclear };
Clearance clearance_of(const Fence& fence, Party party, const CallResult& result);

/// Whether the ledger itself has to refuse the party's order, since the legacy would take it as a second one.
bool would_be_duplicate(const StepBuilder& step, Party party);

/// Why no POST may leave for now, whatever its order.
struct Embargo {
  std::string_view why;
  Duration wait{};
};
std::optional<Embargo> embargo_on_posts(const StepBuilder& step);

/// The record that shows this very order, or null if the result is no sighting.
const Record* sighting(const StepBuilder& step, const Order& order, const CallResult& result);

/// The same for an order that the legacy has said it made. Its record need not show an id or the reference,
/// as long as the lookup addresses the order and the ledger knows no other under its fence.
const Record* find_known_order(const StepBuilder& step, const Order& order, const CallResult& result);

/// Whether the order's id is known and tells it from other orders with the same reference.
bool has_id_of_its_own(const Order& order);

/// Whether the order was sent under other URLs than today's, and no operator has vouched for these.
bool has_other_route(const StepBuilder& step, const Order& order);

/// Whether the DELETE's URL holds the reference where the legacy might read it as another, or as none.
bool delete_may_go_astray(const StepBuilder& step, const Order& order);

/// The confirmed orders whose lookups can show that this order's lookup is not blind (rule 5): the latest
/// three of its consumer's. Throws `NeedsControls` if the last load has not brought them.
std::vector<Control> controls_for(const StepBuilder& step, const Order& order);

/// Whether the order was active before a gap in the ledger's history, and may have gone on during the gap.
bool history_has_gap(const StepBuilder& step, const Order& order);
/// The same, where history is known to be broken and not merely unknown.
bool history_is_broken(const StepBuilder& step, const Order& order);

/// Whether a gap has cast doubt on the order, and its consumer has not asked to cancel it since.
bool is_in_doubt_since_gap(const StepBuilder& step, const Order& order);

/// Whether `--atomic-create` applies to the order's attempt, so that a lookup can stand in for a lost answer.
bool is_recoverable(const StepBuilder& step, const Order& order);

/// Whether three attempts in a row were answered with a success that the settings cannot read. Each of them
/// may have placed an order, so no fourth may follow.
bool is_never_understood(const Order& order);

/// Whether some process may yet hear the answer to one of the order's calls.
bool answer_is_awaited(const Order& order);

/// Whether the legacy has answered the POST with success, but only a lookup can show that the order exists.
bool awaits_sighting(const Order& order);

/// Whether a queued order has used up `--max-attempts` or `--give-up-after`.
bool has_run_out(const StepBuilder& step, const QueueEntry& entry);

/// The state in which an order ends if its next attempt is not sent. That depends on whether one was before.
State state_if_unsent(const Order& order);

}  // namespace order_proxy::protocol
