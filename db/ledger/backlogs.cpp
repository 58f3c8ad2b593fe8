#include "db/ledger/backlogs.hpp"

#include "db/ledger/rows.hpp"

namespace order_proxy::db {
namespace {

std::size_t share_of(std::size_t whole, std::size_t shares) {
  return (whole + shares - 1) / shares;
}

/// About `limit` consumers or strangers that have queued orders, from `last` on, which it moves along.
std::vector<ConsumerId> next_with_backlog(sql::Connection& connection, const ResourceName& resource,
                                          bool strangers, std::size_t limit, ConsumerId& last) {
  std::vector<ConsumerId> consumers;
  connection.query(
      "SELECT consumer FROM backlogs WHERE resource = $4 AND stranger = $1 AND consumer > $2 "
      "ORDER BY consumer LIMIT $3",
      {strangers ? 1 : 0, last.text, static_cast<std::int64_t>(limit) + 1, resource.text},
      [&](const sql::Row& row) { consumers.push_back({row.text(0)}); });
  last = consumers.size() > limit ? consumers.back() : ConsumerId{};
  return consumers;
}

}  // namespace

void count_queue_entries(const Fence& fence, std::int64_t sign, std::map<Customer, std::int64_t>& backlogs) {
  for (const Order& order : fence.orders) {
    if (order.queue_entry()) backlogs[{order.resource, order.consumer}] += sign;
  }
}

void write_backlogs(sql::Connection& connection, std::map<Customer, std::int64_t> changes,
                    const std::set<Customer>& accepted) {
  for (const Customer& customer : accepted) changes.try_emplace(customer);
  for (const auto& [customer, change] : changes) {
    const auto& [resource, consumer] = customer;
    if (accepted.contains(customer))
      connection.send("UPDATE backlogs SET stranger = 0 WHERE consumer = $1 AND resource = $2",
                      {consumer.text, resource.text});
    if (change == 0) continue;
    connection.send(
        "INSERT INTO backlogs "
        "VALUES ($1, $3, $2, 1 - (SELECT count(*) FROM known_consumers WHERE consumer = $1 AND resource = "
        "$3)) "
        "ON CONFLICT (consumer, resource) DO UPDATE "
        "SET orders = backlogs.orders + excluded.orders, stranger = excluded.stranger",
        {consumer.text, change, resource.text});
    if (change < 0)
      connection.send("DELETE FROM backlogs WHERE consumer = $1 AND resource = $2 AND orders = 0",
                      {consumer.text, resource.text});
  }
}

std::vector<DueOrder> QueueReader::due(sql::Connection& connection, const ResourceName& resource,
                                       WallTime now, std::size_t limit) {
  const auto consumers = next_with_backlog(connection, resource, false, limit, last_served_);
  const std::size_t strangers_share = share_of(limit, consumers.size() + 1);
  const auto strangers =
      next_with_backlog(connection, resource, true, strangers_share, last_stranger_served_);

  std::vector<DueOrder> due;
  const auto take = [&](const ConsumerId& consumer, std::size_t share, bool is_stranger) {
    connection.send(
        "SELECT f.name, o.id, length(o.request) FROM orders o CROSS JOIN fences f "
        "WHERE o.consumer = $1 AND o.resource = $4 AND o.due_at <= $2 AND f.id = o.fence_id "
        "ORDER BY o.due_at LIMIT $3",
        {consumer.text, millis(now), static_cast<std::int64_t>(share), resource.text},
        [&due, &consumer, is_stranger](const sql::Row& row) {
          due.push_back({{row.text(0)},
                         consumer,
                         row.integer(1),
                         static_cast<std::size_t>(row.integer(2)),
                         is_stranger});
        });
  };
  const std::size_t shares = consumers.size() + (strangers.empty() ? 0 : 1);
  for (const ConsumerId& consumer : consumers) take(consumer, share_of(limit, shares), false);
  for (const ConsumerId& stranger : strangers)
    take(stranger, share_of(strangers_share, strangers.size()), true);
  connection.finish();
  return due;
}

}  // namespace order_proxy::db
