#pragma once

#include "db/drivers/sql.hpp"
#include "db/ledger/sealing.hpp"
#include "order_proxy/order.hpp"

// Orders and events as rows, and back.

namespace order_proxy::db {

template <class Enum>
Enum read_enum(const sql::Row& row, int column) {
  if (const auto value = named<Enum>(row.bytes(column))) return *value;
  throw sql::Error(sql::Error::Kind::corrupt, "a row holds the unknown name '" + row.text(column) + "'");
}

/// The columns that `read_order` expects first, of the table `orders` under the name `o`.
inline constexpr std::string_view kOrderColumns =
    "o.id, o.consumer, o.reference, o.scope, o.state, o.trouble, o.tombstone, o.attempts, o.legacy_id, "
    "o.batch, o.request_id, o.created_at, o.updated_at, o.progress";
inline constexpr int kOrderColumnCount = 14;

/// For `state IN`.
inline constexpr std::string_view kSettledStates = "('confirmed', 'rejected', 'compensated', 'not_sent')";
/// The condition of the index `orders_by_state`, which only a statement that spells it out can use.
inline constexpr std::string_view kInIndexOfStates = "o.state <> 'pending' AND o.state <> 'confirmed'";

/// All but the secrets.
Order read_order(const sql::Row& row);
/// Fills in the secrets from the columns `request` and `answer`.
void open_secrets(Order& order, std::string_view request, std::string_view answer, const Keys& keys);
void write_order(sql::Connection& connection, const Order& order, const FenceName& fence, bool is_new,
                 const Keys& keys);

/// The columns that `read_event` expects first, of the table `events`.
inline constexpr std::string_view kEventColumns =
    "order_id, number, at, what, state, attempt, call, status, took_ms, legacy_id, request_id, detail";

Event read_event(const sql::Row& row);
void write_event(sql::Connection& connection, const Event& event);

inline std::int64_t millis(WallTime time) {
  return time.time_since_epoch().count();
}
inline WallTime wall_time(std::int64_t millis) {
  return WallTime{Duration{millis}};
}

}  // namespace order_proxy::db
