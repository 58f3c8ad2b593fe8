#include "ops/maintenance/erase.hpp"

#include "core/protocol/reference.hpp"
#include "ops/maintenance/amending.hpp"
#include "ops/reports/orders.hpp"

namespace order_proxy::maintenance {

Erasure erase(db::Store& store, const reports::Filter& filter, const std::string& reason,
              const std::string& by,
              const std::function<void(const Order&, const std::string& why)>& refused) {
  check_reason(reason);
  Erasure erasure;
  reports::for_each_page(store.connection(), filter, [&](std::span<const Order> orders) {
    std::vector<Change> changes;
    for (const Order& order : orders)
      changes.push_back({protocol::fence_of(order.reference), protocol::Erase{order.id, reason}, by});
    const std::vector<Amended> results = amend(store, changes);
    for (std::size_t n = 0; n < results.size(); ++n) {
      if (results[n].refusal) refused(orders[n], *results[n].refusal);
    }
    erasure.orders += std::ssize(orders);
    erasure.erased += std::ranges::count(results, true, &Amended::changed);
  });
  return erasure;
}

bool drop_old_versions(sql::Connection& connection) {
  if (connection.dialect() == sql::Dialect::postgresql) {
    connection.run_script("VACUUM orders");
    return true;
  }
  // The pages were overwritten (secure_delete), but the write-ahead log still has their earlier images.
  bool is_done = false;
  connection.query("PRAGMA wal_checkpoint(TRUNCATE)", {},
                   [&](const sql::Row& row) { is_done = row.integer(0) == 0; });
  return is_done;
}

}  // namespace order_proxy::maintenance
