#include "db/ledger/strangers.hpp"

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

void send_for_stranger_bytes(sql::Connection& connection, std::int64_t& bytes) {
  connection.send("SELECT total FROM stranger_bytes", {},
                  [&bytes](const sql::Row& row) { bytes = row.integer(0); });
}

}  // namespace

void Strangers::find(sql::Connection& connection, std::span<const Load> loads,
                     std::span<std::optional<Loaded>> results) {
  if (known_.size() > kMostRemembered) known_.clear();
  std::set<ConsumerId> unknown;
  bool one_may_queue = false;
  for (std::size_t n = 0; n < loads.size(); ++n) {
    std::set<ConsumerId>& strangers = results[n]->strangers;
    const auto consider = [&](const ConsumerId& consumer) {
      if (!known_.contains(consumer)) strangers.insert(consumer);
    };
    std::ranges::for_each(loads[n].placing, consider);
    for (const Order& order : results[n]->fence.orders) {
      if (!is_settled(order.state) || order.is_active()) consider(order.consumer);
    }
    unknown.insert(strangers.begin(), strangers.end());
    one_may_queue = one_may_queue || (!strangers.empty() && !loads[n].backlogs.empty());
  }
  if (unknown.empty()) return;

  for (const ConsumerId& consumer : unknown) {
    connection.send("SELECT 1 FROM known_consumers WHERE consumer = $1", {consumer.text},
                    [&](const sql::Row& /*row*/) { known_.insert(consumer); });
  }
  std::int64_t bytes = 0;
  if (one_may_queue) send_for_stranger_bytes(connection, bytes);
  connection.finish();
  for (auto& loaded : results) {
    std::erase_if(loaded->strangers, [&](const ConsumerId& consumer) { return known_.contains(consumer); });
    loaded->stranger_bytes = bytes;
  }
}

// Requests that come together have all been loaded with the same free room, so it is checked again here.
std::vector<bool> Strangers::find_too_large(sql::Connection& connection, std::span<const Commit> commits,
                                            const Changes& so_far) {
  std::vector<bool> too_large(commits.size());
  if (std::ranges::none_of(commits, [](const Commit& commit) { return stranger_bytes_added(commit) > 0; }))
    return too_large;
  std::int64_t total = 0;
  send_for_stranger_bytes(connection, total);
  connection.finish();
  total += so_far.bytes;
  for (std::size_t n = 0; n < commits.size(); ++n) {
    const std::int64_t added = stranger_bytes_added(commits[n]);
    if (added <= 0) continue;
    too_large[n] = total + added > commits[n].max_stranger_bytes;
    if (!too_large[n]) total += added;
  }
  return too_large;
}

void Strangers::count(const Commit& commit, Changes& changes) const {
  changes.bytes += stranger_bytes_added(commit);
  for (const Event& event : commit.writes.events) {
    if (!event.changed_state || (event.state != State::confirmed && event.state != State::unclaimed))
      continue;
    const Order* order = commit.after->find(event.order);
    if (order != nullptr && !order->is_import() && !known_.contains(order->consumer))
      changes.accepted.insert(order->consumer);
  }
}

void Strangers::write(sql::Connection& connection, const Changes& changes) {
  for (const ConsumerId& consumer : changes.accepted)
    connection.send("INSERT INTO known_consumers VALUES ($1) ON CONFLICT DO NOTHING", {consumer.text});
  if (changes.bytes == 0) return;
  connection.send(
      "INSERT INTO stranger_bytes VALUES (1, $1) "
      "ON CONFLICT (id) DO UPDATE SET total = stranger_bytes.total + excluded.total",
      {changes.bytes});
}

}  // namespace order_proxy::db
