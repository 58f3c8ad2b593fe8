#pragma once

#include <string_view>

#include "order_proxy/order.hpp"
#include "order_proxy/policy.hpp"

namespace order_proxy::protocol {

/// What an operator is told about a stuck order.
struct Advice {
  std::string_view why;
  std::string_view what_to_do;
};

Advice advice(StuckReason stuck_reason);

/// For the audit trail: which parameters of the order's query keep lookups and DELETEs from reaching it for
/// certain. Empty if none does.
std::string warning_of_query(const Order& order, const Policy& policy);

/// What a request is told during a pause.
inline constexpr const char* kPausedDetail = "an operator has paused all calls to the legacy";

}  // namespace order_proxy::protocol
