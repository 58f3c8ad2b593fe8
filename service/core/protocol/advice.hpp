#pragma once

#include <string_view>

#include "order_proxy/order.hpp"

namespace order_proxy::protocol {

/// What an operator is told about a stuck order.
struct Advice {
  std::string_view why;
  std::string_view what_to_do;
};

Advice advice(StuckReason stuck_reason);

}  // namespace order_proxy::protocol
