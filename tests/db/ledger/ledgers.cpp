#include "ledgers.hpp"

#include <atomic>

#include "db/drivers/postgresql.hpp"
#include "db/drivers/sqlite.hpp"

namespace order_proxy::db {

LedgerFixture::LedgerFixture(test::Database database)
    : location{.where = folder / "orders.db", .seal_key = parse_key(test::kSealKey)} {
  if (database == test::Database::postgresql) location.where = server.emplace().url_with_password();
}

std::string LedgerFixture::refusal(IfMissing if_missing) const {
  try {
    open_store(location, if_missing);
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

std::unique_ptr<sql::Connection> LedgerFixture::connect() const {
  return server ? sql::open_postgresql(location.where, sql::Access::write, location.server)
                : sql::open_sqlite(location.where, sql::Access::write);
}

Order order_of(OrderId id, const std::string& reference, State state) {
  return {.id = id,
          .consumer = {"acme"},
          .reference = {reference},
          .state = state,
          .created_at = kNow,
          .updated_at = kNow};
}

Order queued_order(OrderId id, const std::string& consumer, WallTime due_at) {
  Order order = order_of(id, "po-" + std::to_string(id), State::queued);
  order.consumer = {consumer};
  order.progress.unsettled.queue_entry = QueueEntry{.due_at = due_at};
  return order;
}

Event event_of(const Order& order, int number) {
  return {.order = order.id, .number = number, .at = kNow, .state = order.state};
}

Commit change(const Fence& before, std::vector<Order> orders, Writes writes) {
  static std::atomic<Version> last_version = Version{1} << 62;
  return {std::make_shared<const Fence>(before),
          std::make_shared<const Fence>(Fence{before.name, ++last_version, std::move(orders)}),
          std::move(writes)};
}

Commit create(const Order& order, Writes writes) {
  return change({.name = {order.reference.text}}, {order}, std::move(writes));
}

Outcome commit(Store& store, const Commit& commit) {
  return store.commit({&commit, 1}).at(0);
}

Fence load(Store& store, const std::string& fence) {
  return store.load(std::array{Load{.fence = {fence}}}).at(0)->fence;
}

std::string rows(sql::Connection& connection, std::string_view statement,
                 std::initializer_list<sql::Value> parameters) {
  std::string lines;
  connection.query(statement, parameters,
                   [&](const sql::Row& row) { lines += (lines.empty() ? "" : "\n") + row.text(0); });
  return lines;
}

std::optional<sql::Error::Kind> failure_of(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const sql::Error& error) {
    return error.kind;
  }
}

}  // namespace order_proxy::db
