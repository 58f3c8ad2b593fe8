#pragma once

#include "core/protocol/step_builder.hpp"

// What each kind of request gets, and when. Each function is called until its request has been answered.

namespace order_proxy::protocol {

/// Refuses a request whose other client keys are not those of its consumer's order, and returns whether it
/// did.
bool refuse_other_account(StepBuilder& step, Waiter& waiter);
void serve_place(StepBuilder& step, Waiter& waiter);
void serve_status(StepBuilder& step, Waiter& waiter);
/// This one is in cancel.cpp.
void serve_cancel(StepBuilder& step, Waiter& waiter);

}  // namespace order_proxy::protocol
