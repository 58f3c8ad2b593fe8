#pragma once

#include <string>
#include <variant>

#include "core/protocol/amendments.hpp"
#include "core/protocol/effects.hpp"

// Changes that come from an operator or from housekeeping. They call nobody and answer nobody: the caller
// commits the step, and the running service finds what is left to do.

namespace order_proxy::protocol {

struct Refusal {
  std::string reason;
};

/// Differs whenever anything has happened to the order.
std::string version_of(const Order& order);

/// Why this verdict on the order would be refused, whatever id and reason came with it.
std::optional<std::string> objection_to(Resolve::Verdict verdict, const Fence& fence, const Order& order,
                                        bool awaits_import);

/// The step may change nothing, as when a reference is imported twice. `fresh_id` is for an import.
std::variant<Step, Refusal> amend(Loaded loaded, const Amendment& amendment, WallTime wall, OrderId fresh_id);

}  // namespace order_proxy::protocol
