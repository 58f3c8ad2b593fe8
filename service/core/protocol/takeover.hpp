#pragma once

#include <optional>
#include <string>

#include "order_proxy/values.hpp"

// The rules for a process that takes up a ledger with a past.

namespace order_proxy::protocol {

/// Why consumers may not be identified by `identity` from now on, if they may not. Under consumer scope a
/// consumer with a new id would share no fence with its own earlier orders, so a DELETE could hit them.
std::optional<std::string> objection_to_identity(std::string_view last_identity, std::string_view identity,
                                                 bool has_orders_under_consumer_scope);

/// How long no POST may go out. A DELETE that the restored ledger has forgotten may still be open, for any
/// reference, and could land on a new order.
Duration wait_after_restore(WallTime restored_at, WallTime now, Duration settle);

/// What a process finds when it tends the ledger.
struct Absence {
  Duration untended_for{};
  bool is_on_another_timeline = false;  ///< PostgreSQL has been promoted, or recovered to an earlier time.
  bool was_shut_down = false;           ///< The last process left in good order.
};

/// Rule 7. A volume that went back to a snapshot looks like a crash and a long silence.
bool history_may_be_missing(const Absence& absence, Duration longest_outage);

/// Rule 7. Missing history may hold confirmed orders, which only a lookup or an import protects.
bool needs_import_after(const Absence& absence, bool has_lookup);

}  // namespace order_proxy::protocol
