#pragma once

#include "core/protocol/fence.hpp"
#include "core/protocol/step_builder.hpp"

// What an order's record and a lookup's result prove (rules 4 and 7). These functions only read.

namespace order_proxy::protocol {

/// What the lookup before a first POST allows. Only `free` lets the POST go.
enum class Clearance { free, in_use, straggler, unauthorized, unclear };
Clearance clearance_of(const Fence& fence, Party party, const CallResult& result);

/// The record that shows this very order, or null if the result is no sighting.
const Record* sighting(const StepBuilder& step, const Order& order, const CallResult& result);

/// Whether the DELETE has the reference in its path, where a router might read it as another, or as none.
bool delete_may_go_astray(const StepBuilder& step, const Order& order);

/// Whether the order was active before a gap in the ledger's history, and may have gone on during the gap.
bool is_inherited(const StepBuilder& step, const Order& order);

/// Whether `--atomic-create` applies to the order's attempt, so that a lookup can stand in for a lost answer.
bool is_recoverable(const StepBuilder& step, const Order& order);

/// Whether some process may yet hear the answer to one of the order's calls.
bool answer_is_awaited(const Order& order);

/// Whether the legacy has answered the POST with success, but only a lookup can show that the order exists.
bool awaits_sighting(const Order& order);

/// Whether a queued order has used up `--max-attempts` or `--give-up-after`.
bool has_run_out(const StepBuilder& step, const QueueEntry& entry);

/// The state in which an order ends if its next attempt is not sent. That depends on whether one was before.
State state_if_unsent(const Order& order);

}  // namespace order_proxy::protocol
