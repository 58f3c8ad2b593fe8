#include "db/ledger/names.hpp"

#include <fmt/format.h>

#include "db/drivers/engine.hpp"
#include "db/ledger/late_indexes.hpp"
#include "db/ledger/rows.hpp"

namespace order_proxy::db {
namespace {

// In these $1 is the old id and $2 the name. Where both have a row with one primary key, the name's stays.
constexpr auto kRenamings = std::to_array<std::string_view>({
    "UPDATE orders SET consumer = $2 WHERE consumer = $1",
    "UPDATE webhooks SET consumer = $2 WHERE consumer = $1",
    "UPDATE filed_keys SET consumer = $2 WHERE consumer = $1 AND NOT EXISTS (SELECT 1 FROM filed_keys k "
    "WHERE k.key = filed_keys.key AND k.consumer = $2 AND k.resource = filed_keys.resource)",
    "UPDATE bindings SET consumer = $2 WHERE consumer = $1 AND NOT EXISTS (SELECT 1 FROM filed_keys k "
    "WHERE k.key = bindings.key AND k.consumer = $1 AND k.resource = bindings.resource)",
    "INSERT INTO known_consumers SELECT $2, resource FROM known_consumers WHERE consumer = $1 ON CONFLICT DO "
    "NOTHING",
    "INSERT INTO backlogs SELECT $2, resource, orders, stranger FROM backlogs WHERE consumer = $1 "
    "ON CONFLICT (consumer, resource) DO UPDATE SET orders = backlogs.orders + excluded.orders",
    "UPDATE requests SET consumer = $2 WHERE consumer = $1 AND NOT EXISTS (SELECT 1 FROM requests r "
    "WHERE r.batch = requests.batch AND r.consumer = $2 AND r.reference = requests.reference "
    "AND r.body = requests.body AND r.resource = requests.resource)",
    "DELETE FROM requests WHERE consumer IN ($1, $2) AND EXISTS (SELECT 1 FROM fences f CROSS JOIN orders o "
    "WHERE f.name = requests.fence AND o.fence_id = f.id AND o.consumer = $2 "
    "AND o.reference = requests.reference AND o.batch || '' = requests.batch)",
    "UPDATE consumer_names SET name = $2 WHERE name = $1",
});
constexpr std::array kTablesToClear{"known_consumers", "backlogs", "credentials", "subscribers"};

/// A consumer has one order for each reference. Where both have one, the confirmed one becomes the name's,
/// and these are the others.
std::vector<OrderId> orders_to_leave_behind(sql::Connection& connection, const ConsumerId& id,
                                            const ConsumerId& name) {
  std::vector<OrderId> left;
  std::string unsettled;
  connection.query(
      "SELECT a.id, a.state, b.id, b.state, a.reference FROM orders a CROSS JOIN orders b "
      "WHERE a.consumer = $1 AND b.fence_id = a.fence_id AND b.reference = a.reference AND b.consumer || '' "
      "= $2",
      {id.text, name.text}, [&](const sql::Row& row) {
        const auto of_id = read_enum<State>({row, 1});
        const auto of_name = read_enum<State>({row, 3});
        if (!is_settled(of_id) || !is_settled(of_name)) unsettled = row.text(4);
        left.push_back(row.integer(of_id == State::confirmed && of_name != State::confirmed ? 2 : 0));
      });
  if (unsettled.empty()) return left;
  throw std::runtime_error(fmt::format(
      "{} and {} each have an order {}, and one is not settled. Serve without this name until it is", id.text,
      name.text, unsettled));
}

}  // namespace

ConsumerNames read_consumer_names(sql::Connection& connection) {
  ConsumerNames names;
  connection.query("SELECT id, name FROM consumer_names", {},
                   [&](const sql::Row& row) { names[{row.text(0)}] = {row.text(1)}; });
  return names;
}

bool has_orders(sql::Connection& connection, const ConsumerId& consumer) {
  bool has_any = false;
  connection.query("SELECT 1 FROM orders WHERE consumer = $1 LIMIT 1", {consumer.text},
                   [&](const sql::Row& /*row*/) { has_any = true; });
  return has_any;
}

void lock_consumer_names(sql::Connection& connection) {
  connection.engine().lock_tables(connection, "consumer_names");
}

bool is_name_or_has_orders(sql::Connection& connection, const ConsumerId& id) {
  return connection.number(
             "SELECT 1 FROM consumer_names WHERE name = $1 UNION ALL "
             "SELECT 1 FROM orders WHERE consumer = $1 LIMIT 1",
             {id.text}) == 1;
}

bool has_orders_of_consumer_scope(sql::Connection& connection, bool but_for_named) {
  return connection.number(
             "SELECT 1 FROM orders WHERE scope = 'consumer' "
             "AND ($1 = 0 OR consumer NOT IN (SELECT name FROM consumer_names)) LIMIT 1",
             {but_for_named ? 1 : 0}) == 1;
}

void name_consumer(sql::Connection& connection, const ConsumerId& id, const ConsumerId& name) {
  connection.query("INSERT INTO consumer_names VALUES ($1, $2)", {id.text, name.text});
  if (id == name) return;
  const std::vector<OrderId> left = orders_to_leave_behind(connection, id, name);
  file_tail(connection);
  for (const std::string_view statement : kRenamings) connection.query(statement, {id.text, name.text});
  for (const char* table : kTablesToClear)
    connection.query(fmt::format("DELETE FROM {} WHERE consumer = $1", table), {id.text});
  // Under the global scope, such an order still stands in the way of the name's DELETEs.
  for (const OrderId order : left)
    connection.query("UPDATE orders SET consumer = $1, scope = 'global' WHERE id = $2", {id.text, order});
  connection.query("DELETE FROM batch_counters WHERE consumer IN ($1, $2)", {id.text, name.text});
  connection.query(
      "INSERT INTO batch_counters "
      "SELECT batch, consumer, resource, state, 0, count(*), min(created_at), max(updated_at) FROM orders "
      "WHERE batch IS NOT NULL AND consumer IN ($1, $2) GROUP BY batch, consumer, resource, state",
      {id.text, name.text});
  connection.query(
      "UPDATE backlogs SET stranger = 0 "
      "WHERE consumer = $1 AND resource IN (SELECT resource FROM known_consumers WHERE consumer = $1)",
      {name.text});
}

}  // namespace order_proxy::db
