#include "ops/maintenance/erase.hpp"

#include "core/protocol/reference.hpp"
#include "db/ledger/rows.hpp"
#include "db/reports/history.hpp"
#include "db/reports/orders.hpp"
#include "ops/maintenance/amending.hpp"

namespace order_proxy::maintenance {

Erasure erase(db::Store& store, const reports::Filter& filter, const std::string& reason,
              const std::string& by,
              const std::function<void(const Order&, const std::string& why)>& refused) {
  check_reason(reason);
  Erasure erasure;
  db::CommandWriter writer(store);
  reports::for_each_page(store.connection(), filter, [&](std::span<const Order> orders) {
    std::vector<Change> changes;
    for (const Order& order : orders) {
      const protocol::Erase change{order.id, reason, reports::has_error_texts(store.connection(), order.id)};
      changes.push_back({protocol::fence_of_order(order), change, by});
    }
    const std::vector<Amended> results = amend(writer, changes);
    for (std::size_t n = 0; n < results.size(); ++n) {
      if (results[n].refusal) refused(orders[n], *results[n].refusal);
    }
    writer.run([&](db::Store& /*store*/) {
      sql::Transaction transaction(store.connection(), sql::Access::write);
      for (std::size_t n = 0; n < results.size(); ++n) {
        if (!results[n].refusal) db::erase_error_texts(store.connection(), orders[n].id);
      }
      transaction.commit();
    });
    erasure.orders += std::ssize(orders);
    erasure.erased += std::ranges::count(results, true, &Amended::changed);
  });
  return erasure;
}

}  // namespace order_proxy::maintenance
