#include "db/ledger/strangers.hpp"
#include "core/protocol/reference.hpp"

namespace order_proxy::db {
namespace {

constexpr std::size_t kMostRemembered = 100'000;

std::int64_t stranger_bytes_in(const Fence& fence) {
  std::int64_t bytes = 0;
  for (const Order& order : fence.orders) {
    if (order.queue_entry()) bytes += order.queue_entry()->stranger_bytes;
  }
  return bytes;
}

std::int64_t stranger_bytes_added(const Commit& commit) {
  return stranger_bytes_in(*commit.after) - stranger_bytes_in(*commit.before);
}

void send_for_stranger_bytes(sql::Connection& connection, std::map<ResourceName, std::int64_t>& bytes) {
  connection.send("SELECT resource, total FROM stranger_bytes", {},
                  [&bytes](const sql::Row& row) { bytes[{row.text(0)}] += row.integer(1); });
}

}  // namespace

void Strangers::find(sql::Connection& connection, std::span<const Load> loads,
                     std::span<std::optional<Loaded>> results) {
  if (known_.size() > kMostRemembered) known_.clear();
  std::set<Customer> unknown;
  bool one_may_queue = false;
  for (std::size_t n = 0; n < loads.size(); ++n) {
    std::set<ConsumerId>& strangers = results[n]->strangers;
    const ResourceName resource = protocol::resource_of(loads[n].fence);
    const auto consider = [&](const ConsumerId& consumer) {
      if (!known_.contains({resource, consumer})) strangers.insert(consumer);
    };
    std::ranges::for_each(loads[n].placing, consider);
    for (const Order& order : results[n]->fence.orders) {
      if (!is_settled(order.state) || order.is_active()) consider(order.consumer);
    }
    for (const ConsumerId& stranger : strangers) unknown.emplace(resource, stranger);
    one_may_queue = one_may_queue || (!strangers.empty() && !loads[n].backlogs.empty());
  }
  if (unknown.empty()) return;

  for (const Customer& customer : unknown) {
    connection.send("SELECT 1 FROM known_consumers WHERE resource = $1 AND consumer = $2",
                    {customer.first.text, customer.second.text},
                    [&](const sql::Row& /*row*/) { known_.insert(customer); });
  }
  std::map<ResourceName, std::int64_t> bytes;
  if (one_may_queue) send_for_stranger_bytes(connection, bytes);
  connection.finish();
  for (auto& loaded : results) {
    const ResourceName resource = protocol::resource_of(loaded->fence.name);
    std::erase_if(loaded->strangers,
                  [&](const ConsumerId& consumer) { return known_.contains({resource, consumer}); });
    loaded->stranger_bytes = bytes[resource];
  }
}

// Requests that come together have all been loaded with the same free room, so it is checked again here.
std::vector<bool> Strangers::find_too_large(sql::Connection& connection, std::span<const Commit> commits,
                                            const Changes& so_far) {
  std::vector<bool> too_large(commits.size());
  if (std::ranges::none_of(commits, [](const Commit& commit) { return stranger_bytes_added(commit) > 0; }))
    return too_large;
  std::map<ResourceName, std::int64_t> totals = so_far.bytes;
  send_for_stranger_bytes(connection, totals);
  connection.finish();
  for (std::size_t n = 0; n < commits.size(); ++n) {
    const std::int64_t added = stranger_bytes_added(commits[n]);
    if (added <= 0) continue;
    std::int64_t& total = totals[protocol::resource_of(commits[n].after->name)];
    too_large[n] = total + added > commits[n].max_stranger_bytes;
    if (!too_large[n]) total += added;
  }
  return too_large;
}

void Strangers::count(const Commit& commit, Changes& changes) const {
  if (const std::int64_t added = stranger_bytes_added(commit); added != 0)
    changes.bytes[protocol::resource_of(commit.after->name)] += added;
  for (const Event& event : commit.writes.events) {
    if (!event.changed_state || (event.state != State::confirmed && event.state != State::unclaimed))
      continue;
    const Order* order = commit.after->find(event.order);
    if (order != nullptr && !order->is_import() && !known_.contains({order->resource, order->consumer}))
      changes.accepted.emplace(order->resource, order->consumer);
  }
}

void Strangers::write(sql::Connection& connection, const Changes& changes) {
  for (const auto& [resource, consumer] : changes.accepted)
    connection.send("INSERT INTO known_consumers VALUES ($1, $2) ON CONFLICT DO NOTHING",
                    {consumer.text, resource.text});
  for (const auto& [resource, bytes] : changes.bytes) {
    connection.send(
        "INSERT INTO stranger_bytes VALUES ($1, $2) "
        "ON CONFLICT (resource) DO UPDATE SET total = stranger_bytes.total + excluded.total",
        {resource.text, bytes});
  }
}

}  // namespace order_proxy::db
