#pragma once

#include "core/protocol/step_builder.hpp"

// Requests that hand an order over to the queue, with `Prefer: respond-async`.

namespace order_proxy::protocol {

/// Gives the request's order a place in the queue, or refuses the request if there is no room.
void accept(StepBuilder& step, Waiter& waiter);
/// Undoes an acceptance that a stalled ledger recorded after its request had been answered with 503.
void withdraw(StepBuilder& step, const Request& request);

}  // namespace order_proxy::protocol
