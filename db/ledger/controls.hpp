#pragma once

#include <vector>

#include "db/drivers/sql.hpp"
#include "order_proxy/order.hpp"

// A control is a confirmed order that the protocol looks up, to learn whether a lookup can see any order.

namespace order_proxy::db {

/// Fills `orders` by the next `finish`, as `Loaded::latest_confirmed` describes. An order whose record is
/// damaged is left out.
void send_for_latest_confirmed(sql::Connection& connection, const ResourceName& resource,
                               const ConsumerId& consumer, WallTime now, std::vector<Order>& orders);

}  // namespace order_proxy::db
