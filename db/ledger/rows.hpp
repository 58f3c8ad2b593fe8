#pragma once

#include <fmt/core.h>

#include "db/drivers/sql.hpp"
#include "db/ledger/sealing.hpp"
#include "order_proxy/order.hpp"

// Orders and events as rows, and back. rows.cpp lists the columns, and builds every statement from that list.

namespace order_proxy::db {

template <class Enum>
Enum read_enum(const sql::Cell& cell) {
  if (const auto value = named<Enum>(cell.bytes())) return *value;
  throw sql::Error(sql::Error::Kind::corrupt, "a row holds the unknown name '" + cell.text() + "'");
}

/// The states of a phase, as a list for `state IN`.
std::string states_in(Phase phase);
inline const std::string kSettledStates = states_in(Phase::settled);
inline const std::string kActiveStates = states_in(Phase::active);
/// The condition of the index `orders_by_state`, which only a statement that spells it out can use.
inline constexpr std::string_view kInIndexOfStates = "o.state <> 'pending' AND o.state <> 'confirmed'";

std::string list_order_columns();
/// What a statement must select first for `read_order`, from the table `orders` under the name `o`.
inline const std::string kOrderColumns = list_order_columns();

/// All but the secrets.
Order read_order(const sql::Row& row);
/// Fills in the secrets. The row must have the columns `request` and `answer`.
void open_secrets(Order& order, const sql::Row& row, const Keys& keys);
void write_order(sql::Connection& connection, const Order& order, const FenceName& fence, bool is_new,
                 const Keys& keys);

/// What a sealed column is bound to, so that its value cannot be moved to another column or order.
inline std::string place_of(std::string_view column, OrderId order) {
  return fmt::format("{} {}", column, order);
}

std::string list_event_columns();
/// What a statement must select first for `read_event`, from the table `events`.
inline const std::string kEventColumns = list_event_columns();

Event read_event(const sql::Row& row);
/// Its `error_text` is sealed into a table of its own, so that it can be erased while the event stays.
void write_event(sql::Connection& connection, const Event& event, const Keys& keys);
void erase_error_texts(sql::Connection& connection, OrderId order);

inline std::int64_t millis(WallTime time) {
  return time.time_since_epoch().count();
}
inline WallTime wall_time(std::int64_t millis) {
  return WallTime{Duration{millis}};
}

}  // namespace order_proxy::db
