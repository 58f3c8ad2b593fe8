#include "db/ledger/controls.hpp"

#include <fmt/format.h>

#include "db/ledger/rows.hpp"

namespace order_proxy::db {
namespace {

constexpr int kMostControls = 64;
constexpr Duration kOldestControl = std::chrono::days{1};

// Erasing an answer also moves `updated_at`, so the events must show that the order was not confirmed before.
const std::string kSelectLatestConfirmed = fmt::format(
    "SELECT {} FROM orders o WHERE o.consumer = $1 AND o.resource = $3 AND o.state = 'confirmed' "
    "AND o.updated_at >= $2 "
    "AND coalesce((SELECT e.state FROM events e WHERE e.order_id = o.id AND e.at < $2 "
    "ORDER BY e.number DESC LIMIT 1), '') <> 'confirmed' ORDER BY o.updated_at DESC LIMIT {}",
    kOrderColumns, kMostControls);

}  // namespace

void send_for_latest_confirmed(sql::Connection& connection, const ResourceName& resource,
                               const ConsumerId& consumer, WallTime now, std::vector<Order>& orders) {
  connection.send(kSelectLatestConfirmed, {consumer.text, millis(now - kOldestControl), resource.text},
                  [&orders](const sql::Row& row) {
                    try {
                      orders.push_back(read_order(row));
                    } catch (const sql::Error&) {
                      return;
                    }
                  });
}

}  // namespace order_proxy::db
