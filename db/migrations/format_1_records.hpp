#pragma once

#include <string_view>

#include "order_proxy/order.hpp"

// The only reader of format 1's records, which had their fields in a fixed order and no tags. Each function
// fills in today's `Order`, and throws `sql::Error` if the bytes are cut short.

namespace order_proxy::db::format_1 {

/// The order's `state` must be set.
void read_progress(std::string_view bytes, Order& order);
void read_request(std::string_view bytes, Order& order);
void read_answer(std::string_view bytes, Order& order);

}  // namespace order_proxy::db::format_1
