#pragma once

#include "core/protocol/step_builder.hpp"

// The wording of what consumers are told.

namespace order_proxy::protocol {

inline constexpr const char* kReferenceIsInUse = "the legacy already has an order with this reference";

/// Answers the request with a problem, which names the state of the consumer's own order.
void refuse(StepBuilder& step, Waiter& waiter, Code code, std::string detail,
            Duration retry_after = std::chrono::seconds{1});
Problem problem(Code code, std::string detail, const Order* own);
/// The problem for a request that `holder` keeps from the fence.
Problem fence_problem(const StepBuilder& step, const Order& holder, const Order* own);
/// The problem for a request whose attempt has failed.
Problem failure_problem(StepBuilder& step, const Order& order);
Problem not_found();
Standing standing(const Order& order, bool accepted);
std::string describe(const CallResult& result);

}  // namespace order_proxy::protocol
