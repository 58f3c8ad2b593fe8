#pragma once

#include "core/protocol/next.hpp"
#include "core/protocol/step_builder.hpp"

// The half of a removal that reads results, and knows when an order is gone (rule 5). The other half, in
// removing.cpp, decides which call to make.

namespace order_proxy::protocol {

/// Looks up an order that is being removed. A miss that could end the removal comes with its controls.
std::optional<Look> look_in_removal(StepBuilder& step, const Order& order);

/// What follows from a removal's lookup that has shown no record: a miss, a refusal or a failure.
Next on_nothing_found(StepBuilder& step, const Order& order, const Look& look);

/// Looks the order up after a DELETE has ended. With a lookup, nothing is gone until the lookup says so.
Next verify_delete(StepBuilder& step, const Order& order);

constexpr bool shows_records(Meaning meaning) {
  return meaning == Meaning::found || meaning == Meaning::other;
}

}  // namespace order_proxy::protocol
