#include "ops/maintenance/upkeep.hpp"

#include <fmt/format.h>

#include <set>

#include "core/protocol/reference.hpp"
#include "db/ledger/rows.hpp"
#include "db/migrations/schema.hpp"
#include "ops/maintenance/amending.hpp"
#include "ops/reports/orders.hpp"
#include "order_proxy/clock.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::maintenance {
namespace {

constexpr std::size_t kChangesAtOnce = 1024;

/// Returns how many changed anything.
std::int64_t amend_or_throw(db::Store& store, std::span<const Change> changes, Pace pace) {
  const std::vector<Amended> results = amend(store, changes, pace);
  for (std::size_t n = 0; n < results.size(); ++n) {
    if (!results[n].refusal) continue;
    throw std::runtime_error(fmt::format("'{}': {}", printable(changes[n].fence.text), *results[n].refusal));
  }
  return std::ranges::count(results, true, &Amended::changed);
}

void set_fact(sql::Connection& connection, std::string_view name, std::optional<std::string_view> value) {
  sql::Transaction transaction(connection, sql::Access::write);
  db::write_fact(connection, name, value);
  transaction.commit();
}

}  // namespace

std::int64_t import_all(db::Store& store, std::span<const reports::Existing> existing) {
  // An empty dump is more likely an export that failed than a legacy without orders.
  if (existing.empty()) return 0;
  std::int64_t added = 0;
  while (!existing.empty()) {
    std::vector<Change> changes;
    for (const auto& [reference, legacy_id] : existing.first(std::min(existing.size(), kChangesAtOnce))) {
      changes.push_back({protocol::fence_of(reference), protocol::Import{reference, legacy_id}});
    }
    added += amend_or_throw(store, changes, Pace::yielding);
    existing = existing.subspan(changes.size());
  }
  set_fact(store.connection(), db::fact::kAwaitsImport, std::nullopt);
  return added;
}

std::int64_t mark_restored(db::Store& store) {
  // Replicas stand still from here on, also if this is interrupted.
  set_fact(store.connection(), db::fact::kLostCommits, "yes");
  set_fact(store.connection(), db::fact::kRestoredAt, std::to_string(db::millis(wall_clock())));
  set_fact(store.connection(), db::fact::kAwaitsImport, "yes");
  std::int64_t unsettled = 0;
  std::set<FenceName> marked;
  reports::for_each_page(store.connection(), {.states = reports::unsettled_states()},
                         [&](std::span<const Order> orders) {
                           std::vector<Change> changes;
                           for (const Order& order : orders) {
                             const auto [fence, is_new] = marked.insert(protocol::fence_of(order.reference));
                             if (is_new) changes.push_back({*fence, protocol::Restore{}});
                           }
                           amend_or_throw(store, changes, Pace::alone);
                           unsettled += std::ssize(orders);
                         });
  set_fact(store.connection(), db::fact::kLostCommits, std::nullopt);
  return unsettled;
}

// The walk is over events, which tombstones no longer have, so it does not get slower as they pile up.
std::int64_t expire(db::Store& store, WallTime before, const std::stop_token& stop) {
  std::int64_t expired = 0;
  OrderId last = 0;
  while (!stop.stop_requested()) {
    std::vector<Change> changes;
    store.connection().query(
        fmt::format("SELECT o.id, o.reference FROM events e CROSS JOIN orders o "
                    "WHERE e.order_id > $1 AND e.order_id < $2 AND e.number = 1 AND o.id = e.order_id "
                    "AND o.updated_at < $3 AND o.state IN {} ORDER BY e.order_id LIMIT $4",
                    db::kSettledStates),
        {last, first_order_id(before), db::millis(before), std::int64_t{kChangesAtOnce}},
        [&](const sql::Row& row) {
          last = row.integer(0);
          changes.push_back({protocol::fence_of({row.text(1)}), protocol::Expire{before}});
        });
    if (changes.empty()) break;
    expired += std::ranges::count_if(amend(store, changes), [](const Amended& one) { return !one.refusal; });
  }
  if (expired > 0) db::drop_spent_counters(store.connection(), before);
  return expired;
}

}  // namespace order_proxy::maintenance
