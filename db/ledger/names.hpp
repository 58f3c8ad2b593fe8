#pragma once

#include <map>

#include "db/drivers/sql.hpp"
#include "order_proxy/values.hpp"

namespace order_proxy::db {

/// The name of each id that has been given one.
using ConsumerNames = std::map<ConsumerId, ConsumerId>;

ConsumerNames read_consumer_names(sql::Connection& connection);

bool has_orders(sql::Connection& connection, const ConsumerId& consumer);

/// Until the caller's transaction ends, no other replica reads or gives a name.
void lock_consumer_names(sql::Connection& connection);
bool is_name_or_has_orders(sql::Connection& connection, const ConsumerId& id);
/// `but_for_named` leaves out the orders of consumers that an operator has given a name.
bool has_orders_of_consumer_scope(sql::Connection& connection, bool but_for_named);

/// Makes the name the consumer's id throughout the ledger, within the caller's transaction. If the name is in
/// use, the two become one consumer. No service may be running, since it would go on using the old id. Throws
/// if they cannot be joined yet.
void name_consumer(sql::Connection& connection, const ConsumerId& id, const ConsumerId& name);

}  // namespace order_proxy::db
