#pragma once

#include <optional>
#include <string_view>

#include "order_proxy/order.hpp"

// What must be true of the state machine. A step that breaks any of it is a bug, and ends the process before
// anything is written. The ledger is built to survive that.

namespace order_proxy::protocol {

/// Whether an order may go from one state to another. A new order counts as coming from `not_sent`.
bool is_legal_move(State from, State to);

/// The invariant that the order breaks, if any, as a sentence.
std::optional<std::string_view> broken_invariant(const Order& order);

/// Prints the sentence and aborts, unless it holds.
void require(bool holds, std::string_view sentence);

}  // namespace order_proxy::protocol
