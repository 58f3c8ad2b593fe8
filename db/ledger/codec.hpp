#pragma once

#include <string>
#include <string_view>

#include "order_proxy/order.hpp"

// The ledger's format for the parts of an order that are not columns. A record is its fields in the order of
// their tags, each as the tag and then the value, and ends with the tag 0. A field that is zero or empty is
// left out. Numbers are base-128 varints, and a text or list follows its length.
// Decoding throws `sql::Error` on an unknown tag, a value out of range, and a record that is cut short.

namespace order_proxy::db {

/// The order's `payload`, `key` and `progress`.
std::string encode_progress(const Order& order);
void decode_progress(std::string_view bytes, Order& order);

/// The order's `envelope` and `body`.
std::string encode_request(const Order& order);
void decode_request(std::string_view bytes, Order& order);

std::string encode_answer(const Order& order);
void decode_answer(std::string_view bytes, Order& order);

/// Its `client_keys`.
std::string encode_credential(const NewestCredential& credential);
void decode_credential(std::string_view bytes, NewestCredential& credential);

}  // namespace order_proxy::db
