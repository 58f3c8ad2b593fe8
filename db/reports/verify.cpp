#include "db/reports/verify.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/protocol/invariants.hpp"
#include "core/protocol/reference.hpp"
#include "db/ledger/late_indexes.hpp"
#include "db/ledger/rows.hpp"
#include "db/reports/conditions.hpp"

namespace order_proxy::reports {
namespace {

using OnFlaw = std::function<void(const std::string&)>;

/// The statement names whatever breaks the invariant. `{0}` stands for the settled states, `{1}` for all,
/// and `{2}` for the id at which the tail begins, whose keys and legacy ids need not be filed.
struct Invariant {
  std::string_view complaint;
  std::string_view statement;
};

constexpr auto kInvariants = std::to_array<Invariant>({
    // An order that is or was stuck may have been made so beside another, after a restore. References that
    // differ in more than ASCII case had separate fences in format 1.
    {"has two unsettled orders",
     "WITH unsettled AS NOT MATERIALIZED ("
     "  SELECT id, fence_id, reference, consumer, scope FROM orders o WHERE state NOT IN {0} "
     "  AND NOT EXISTS (SELECT 1 FROM events WHERE order_id = o.id AND state = 'stuck')) "
     "SELECT DISTINCT 'the fence of ' || a.reference "
     "FROM unsettled a JOIN unsettled b ON b.fence_id = a.fence_id "
     "WHERE a.id < b.id AND lower(trim(a.reference)) = lower(trim(b.reference)) "
     "AND (a.consumer = b.consumer OR a.scope = 'global' OR b.scope = 'global')"},
    {"has no order",
     "SELECT 'the fence ' || name FROM fences f "
     "WHERE NOT EXISTS (SELECT 1 FROM orders WHERE fence_id = f.id)"},
    {"is gone, but its events are not",
     "SELECT DISTINCT 'order ' || order_id FROM events e "
     "WHERE NOT EXISTS (SELECT 1 FROM orders WHERE id = e.order_id)"},
    {"is gone, but its keys are not",
     "SELECT DISTINCT 'order ' || order_id FROM bindings b "
     "WHERE NOT EXISTS (SELECT 1 FROM orders WHERE id = b.order_id)"},
    {"has a key that is not filed",
     "SELECT DISTINCT 'order ' || order_id FROM bindings b WHERE order_id < {2} AND NOT EXISTS ("
     "  SELECT 1 FROM filed_keys k WHERE k.key = b.key AND k.consumer = b.consumer"
     "  AND k.resource = b.resource AND k.order_id = b.order_id)"},
    {"is filed under a key that it does not have",
     "SELECT DISTINCT 'order ' || order_id FROM filed_keys k WHERE NOT EXISTS ("
     "  SELECT 1 FROM bindings b WHERE b.order_id = k.order_id "
     "  AND b.key = k.key AND b.consumer = k.consumer AND b.resource = k.resource)"},
    {"has a key that another order has too",
     "SELECT 'order ' || max(order_id) FROM bindings WHERE order_id >= {2} "
     "GROUP BY key, consumer, resource HAVING count(*) > 1 "
     "UNION SELECT 'order ' || b.order_id FROM bindings b CROSS JOIN filed_keys k WHERE b.order_id >= {2} "
     "AND k.key = b.key AND k.consumer = b.consumer AND k.resource = b.resource "
     "AND k.order_id <> b.order_id"},
    {"has a legacy id that is not filed",
     "SELECT 'order ' || id FROM orders o WHERE id < {2} AND legacy_id IS NOT NULL AND NOT EXISTS ("
     "  SELECT 1 FROM filed_legacy_ids l WHERE l.legacy_id = o.legacy_id AND l.order_id = o.id)"},
    {"is filed under a legacy id that it does not have",
     "SELECT DISTINCT 'order ' || order_id FROM filed_legacy_ids l WHERE NOT EXISTS ("
     "  SELECT 1 FROM orders o WHERE o.id = l.order_id AND o.legacy_id = l.legacy_id)"},
    {"has queued orders that its backlog does not count",
     "SELECT 'the consumer ' || consumer FROM orders o WHERE due_at IS NOT NULL GROUP BY consumer, resource "
     "HAVING count(*) > coalesce((SELECT b.orders FROM backlogs b "
     "  WHERE b.consumer = o.consumer AND b.resource = o.resource), 0)"},
    {"has orders, but no row",
     "SELECT DISTINCT 'the resource ' || resource FROM orders "
     "WHERE resource NOT IN (SELECT name FROM resources)"},
    {"has another count in the statistics than there are orders",
     "SELECT 'the state ' || state FROM ("
     "  SELECT state, count(*) AS total FROM orders o"
     "  WHERE consumer <> '' AND EXISTS (SELECT 1 FROM events WHERE order_id = o.id) GROUP BY state"
     "  UNION ALL SELECT measure, -sum(total) FROM counters WHERE measure IN {1} GROUP BY measure"
     ") counts GROUP BY state HAVING sum(total) <> 0"},
});

const std::string kSelectOrders = fmt::format(
    "SELECT {}, o.request, o.answer, o.active, o.due_at, "
    "(SELECT name FROM fences WHERE id = o.fence_id) AS fence, "
    "(SELECT count(*) FROM events WHERE order_id = o.id) AS events, "
    "(SELECT state FROM events WHERE order_id = o.id ORDER BY number DESC LIMIT 1) AS last_state "
    "FROM orders o WHERE o.id > $1 ORDER BY o.id LIMIT 1000",
    db::kOrderColumns);

/// The protocol's invariants ask only whether an order has its secrets. Without the keys, empty ones stand
/// in.
void assume_secrets(Order& order, const sql::Row& row) {
  if (!row["request"].is_null()) order.envelope = std::make_shared<const Envelope>();
  if (order.envelope && order.queue_entry()) order.body = std::make_shared<const std::string>();
  if (!row["answer"].is_null()) order.answer = std::make_shared<const Response>();
}

/// Throws `sql::Error` if the row cannot be read at all.
std::optional<std::string> flaw_of(const sql::Row& row, const std::optional<db::Keys>& keys) {
  Order order = db::read_order(row);
  keys ? db::open_secrets(order, row, *keys) : assume_secrets(order, row);

  if (protocol::fence_of_order(order).text != row["fence"].bytes()) return "it is not under its fence";
  if (row["events"].integer() != order.progress.events) return "events have been removed or added";
  if (order.progress.events > 0 && row["last_state"].bytes() != name_of(order.state)) {
    return "its state is not that of its last event";
  }
  if (order.is_active() == row["active"].is_null() ||
      (order.state == State::queued) == row["due_at"].is_null()) {
    return "the proxy would not find it";
  }
  if (const auto broken = protocol::broken_invariant(order))
    return fmt::format("it should hold that {}", *broken);
  return std::nullopt;
}

std::int64_t verify_orders(sql::Connection& connection, const std::optional<db::Keys>& keys,
                           const OnFlaw& report) {
  std::int64_t orders = 0;
  OrderId last = 0;
  for (std::int64_t so_far = -1; so_far != orders;) {
    so_far = orders;
    connection.query(kSelectOrders, {last}, [&](const sql::Row& row) {
      ++orders;
      last = row["id"].integer();
      const auto tell = [&](std::string_view flaw) {
        report(fmt::format("the order {}: {}", row["reference"].bytes(), flaw));
      };
      try {
        if (const auto flaw = flaw_of(row, keys)) tell(*flaw);
      } catch (const sql::Error& error) {
        tell(error.what());
      }
    });
  }
  return orders;
}

}  // namespace

std::int64_t verify(sql::Connection& connection, const std::optional<db::Keys>& keys, const OnFlaw& report) {
  const std::int64_t orders = verify_orders(connection, keys, report);
  for (const Invariant& invariant : kInvariants) {
    const sql::Transaction snapshot(connection, sql::Access::read);
    connection.query(
        fmt::format(fmt::runtime(invariant.statement), db::kSettledStates, sql_list(all_states()),
                    db::start_of_tail(connection)),
        {}, [&](const sql::Row& row) { report(fmt::format("{} {}", row.bytes(0), invariant.complaint)); });
  }
  return orders;
}

}  // namespace order_proxy::reports
