#pragma once

#include "core/protocol/step_builder.hpp"

// What a request needs before its POST may go: the fence, a slot and the lookup (rules 3 and 4).

namespace order_proxy::protocol {

/// Returns whether another order holds the fence. If so, the request waits or is turned away.
bool held_up_by_fence(StepBuilder& step, Waiter& waiter);
/// Whether the request holds a slot for a POST. If it never will, it is turned away.
bool has_slot(StepBuilder& step, Waiter& waiter);
/// Takes a request whose fence is free through the slot and the lookup, to the POST or the queue.
void try_new_attempt(StepBuilder& step, Waiter& waiter);

}  // namespace order_proxy::protocol
