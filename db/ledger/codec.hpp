#pragma once

#include <string>
#include <string_view>

#include "order_proxy/order.hpp"

// The ledger's format for the parts of an order that are not columns: fields in a fixed order, numbers as
// base-128 varints, strings and lists after their length. A change here is a change of format.
// Decoding throws `sql::Error` on bytes that encoding cannot have made.

namespace order_proxy::db {

/// The order's `payload`, `key` and `progress`.
std::string encode_progress(const Order& order);
void decode_progress(std::string_view bytes, Order& order);

/// The order's `envelope` and `body`.
std::string encode_request(const Order& order);
void decode_request(std::string_view bytes, Order& order);

std::string encode_answer(const Order& order);
void decode_answer(std::string_view bytes, Order& order);

}  // namespace order_proxy::db
