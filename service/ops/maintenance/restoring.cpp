#include "ops/maintenance/restoring.hpp"

#include <set>

#include "core/protocol/reference.hpp"
#include "db/ledger/resources.hpp"
#include "db/ledger/rows.hpp"
#include "db/migrations/schema.hpp"
#include "db/reports/orders.hpp"
#include "ops/maintenance/amending.hpp"
#include "order_proxy/clock.hpp"

namespace order_proxy::maintenance {
namespace {

/// Replicas stand still from here on, also if the restore is interrupted.
void begin_restore(sql::Connection& ledger) {
  const std::string now = std::to_string(db::millis(wall_clock()));
  sql::Transaction transaction(ledger, sql::Access::write);
  // The restore deals with the missing history, so the next start must not find a gap and want another
  // import.
  db::forget_tending(ledger);
  db::write_fact(ledger, db::fact::kShutDown, "yes");
  db::write_fact(ledger, db::fact::kLostCommits, "yes");
  db::write_fact(ledger, db::fact::kRestoredAt, now);
  db::hold_until_import(ledger, db::Loss::since_backup);
  transaction.commit();
}

}  // namespace

std::int64_t mark_restored(db::Store& store) {
  sql::Connection& ledger = store.connection();
  begin_restore(ledger);
  std::int64_t unsettled = 0;
  std::set<FenceName> marked;
  db::CommandWriter writer(store, db::CommandWriter::Pace::alone);
  const auto mark = [&](std::span<const Order> orders) {
    std::vector<Change> changes;
    for (const Order& order : orders) {
      const auto [fence, is_new] = marked.insert(protocol::fence_of_order(order));
      if (is_new) changes.push_back({*fence, protocol::Restore{}});
    }
    amend_all(writer, changes);
    unsettled += std::ssize(orders);
  };
  reports::for_each_page(ledger, {.states = reports::unsettled_states()}, mark);

  sql::Transaction transaction(ledger, sql::Access::write);
  db::write_fact(ledger, db::fact::kLostCommits, std::nullopt);
  transaction.commit();
  return unsettled;
}

}  // namespace order_proxy::maintenance
