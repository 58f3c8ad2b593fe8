#include "db/ledger/store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

#include "core/protocol/reference.hpp"
#include "db/drivers/engine.hpp"
#include "db/ledger/controls.hpp"
#include "db/ledger/fence_reader.hpp"
#include "db/ledger/outbox.hpp"
#include "db/ledger/rows.hpp"
#include "db/migrations/schema.hpp"
#include "order_proxy/clock.hpp"
#include "util/text/units.hpp"

namespace order_proxy::db {
namespace {

using sql::Row;

constexpr std::size_t kRoomForLargeOrders = 16U << 20U;

const std::string kDeleteEvents =
    fmt::format("DELETE FROM events WHERE order_id = $1 RETURNING {}", kEventColumns);

/// Sets `epoch` by the next `finish`.
void send_for_epoch(sql::Connection& connection, int& epoch) {
  connection.send("SELECT value FROM facts WHERE name = $1", {fact::kEpoch}, [&epoch](const Row& row) {
    epoch = static_cast<int>(parse_count(row.bytes(0)).value_or(0));
  });
}

/// The facts that every load reports.
class LoadedFacts {
 public:
  void send_for(sql::Connection& connection) {
    connection.send(
        "SELECT name, value FROM facts WHERE name IN ($1, $2, $3, $4, $5)",
        {fact::kEpoch, fact::kBrokenEpoch, fact::kBrokenAt, fact::kWholeSince, fact::kFormerRoute},
        [this](const Row& row) { values_[row.text(0)] = row.text(1); });
    connection.send(
        "SELECT name, pause, awaits_import FROM resources WHERE pause IS NOT NULL OR awaits_import = 1", {},
        [this](const Row& row) {
          if (!row.is_null(1)) paused_.insert({row.text(0)});
          if (row.integer(2) != 0) awaiting_import_.insert({row.text(0)});
        });
  }

  void add_to(Loaded& loaded, const ResourceName& resource) const {
    loaded.epoch = static_cast<int>(parse_count(text(fact::kEpoch)).value_or(0));
    loaded.broken_epoch = static_cast<int>(parse_count(text(fact::kBrokenEpoch)).value_or(0));
    if (const auto at = parse_count(text(fact::kBrokenAt))) loaded.broken_at = wall_time(*at);
    loaded.awaits_import = awaiting_import_.contains(resource);
    loaded.paused = paused_.contains(resource);
    add_former_route(loaded.fence.orders);
    renew_epochs(loaded);
    for (auto& [consumer, orders] : loaded.latest_confirmed) add_former_route(orders);
  }

 private:
  [[nodiscard]] std::string_view text(std::string_view name) const {
    const auto found = values_.find(name);
    return found != values_.end() ? std::string_view(found->second) : "";
  }

  /// An order from before a gap that has since been vouched for is as good as one of today's epoch.
  void renew_epochs(Loaded& loaded) const {
    const auto whole_since =
        std::max<std::int64_t>(parse_count(text(fact::kWholeSince)).value_or(0), loaded.broken_epoch);
    for (Order& order : loaded.fence.orders) {
      if (order.progress.epoch >= whole_since) order.progress.epoch = loaded.epoch;
    }
  }

  void add_former_route(std::vector<Order>& orders) const {
    for (Order& order : orders) {
      if (order.state == State::confirmed && !order.is_import() && order.progress.route.empty() &&
          order.resource == kDefaultResource)
        order.progress.route = text(fact::kFormerRoute);
    }
  }

  std::map<std::string, std::string, std::less<>> values_;
  std::set<ResourceName> paused_;
  std::set<ResourceName> awaiting_import_;
};

void load_what_requests_need(sql::Connection& connection, const LateIndexes& indexes, const Load& load,
                             Loaded& loaded) {
  const ResourceName resource = protocol::resource_of(load.fence);
  for (const auto& name : load.keys) {
    indexes.send_for_binding(connection, resource, name.first, name.second, [&](const Row& row) {
      KeyBinding& binding =
          loaded.bindings.emplace_back(KeyBinding{name.first, name.second, {}, row.integer(1)});
      std::ranges::copy(row.bytes(0).substr(0, binding.payload.size()), binding.payload.begin());
    });
  }
  for (const ConsumerId& consumer : load.backlogs) {
    connection.send("SELECT orders FROM backlogs WHERE consumer = $1 AND resource = $2",
                    {consumer.text, resource.text},
                    [&](const Row& row) { loaded.backlogs[consumer] = row.integer(0); });
  }
  for (const ConsumerId& consumer : load.controls) {
    const auto [entry, is_new] = loaded.latest_confirmed.try_emplace(consumer);
    if (is_new) send_for_latest_confirmed(connection, resource, consumer, wall_clock(), entry->second);
  }
}

}  // namespace

std::vector<std::optional<Loaded>> Store::load(std::span<const Load> loads, std::string* damage,
                                               std::vector<std::size_t>* put_off) {
  std::vector<std::optional<Loaded>> results(loads.size());
  std::deque<FenceReader> readers;
  std::size_t room = put_off != nullptr ? kRoomForLargeOrders : SIZE_MAX;
  sql::Transaction transaction(*connection_, sql::Access::read);
  std::map<ResourceName, WallTime> times;
  heartbeat_ ? heartbeat_->check() : Timekeeper::send_for_times(*connection_, times);
  for (std::size_t n = 0; n < loads.size(); ++n) {
    Loaded& loaded = results[n].emplace();
    readers.emplace_back(loads[n], keys_, room).send_for_orders(*connection_);
    load_what_requests_need(*connection_, indexes_, loads[n], loaded);
  }
  LoadedFacts facts;
  facts.send_for(*connection_);
  connection_->finish();
  for (FenceReader& reader : readers) reader.send_for_excerpt(*connection_);
  connection_->finish();
  for (std::size_t n = 0; n < loads.size(); ++n) {
    readers[n].sort();
    results[n]->fence = std::move(readers[n].fence);
  }
  strangers_.find(*connection_, loads, results);
  transaction.commit();

  for (auto& loaded : results) {
    const ResourceName resource = protocol::resource_of(loaded->fence.name);
    facts.add_to(*loaded, resource);
    if (heartbeat_) times[resource] = timekeeper().time(resource);
    if (times.contains(resource)) loaded->time = times.at(resource);
  }
  for (std::size_t n = 0; n < loads.size(); ++n) {
    const FenceReader& reader = readers[n];
    if (reader.lacks_room || !reader.damage.empty()) results[n].reset();
    if (reader.lacks_room) put_off->push_back(n);
    if (reader.damage.empty()) continue;
    if (damage == nullptr) throw sql::Error(sql::Error::Kind::corrupt, reader.damage);
    *damage = reader.damage;
  }
  return results;
}

std::vector<Outcome> Store::commit(std::span<const Commit> commits, const More& more) {
  std::vector<Outcome> outcomes;
  Totals totals;
  sql::Transaction transaction(*connection_, sql::Access::write);
  // Nothing is sent to the legacy without a commit, so a gap that is found here is found in time.
  std::optional<Heartbeat::Beat> beat;
  if (heartbeat_ && heartbeat_->is_overdue()) beat = heartbeat_->write();
  // On a shared ledger, take no more commits into an open transaction. They would lock fences out of order,
  // and could deadlock.
  const bool takes_more = more && !connection_->engine().is_shared();
  indexes_.begin(*connection_);
  do {
    write_all(commits, outcomes, totals);
  } while (takes_more && !(commits = more()).empty());

  Strangers::write(*connection_, totals.strangers);
  write_backlogs(*connection_, std::move(totals.backlogs), totals.strangers.accepted);
  totals.counters.write(*connection_, writer_);
  totals.batches.write(*connection_, writer_);
  heartbeat_ ? heartbeat_->run().commit(*connection_, transaction) : transaction.commit();
  indexes_.committed();
  if (beat) heartbeat_->written(*beat);
  return outcomes;
}

// In passes, so that a remote database needs three round trips for the whole transaction.
void Store::write_all(std::span<const Commit> commits, std::vector<Outcome>& outcomes, Totals& totals) {
  Subscribers subscribers;
  find_subscribers(*connection_, commits, subscribers);
  if (heartbeat_) heartbeat_->run().check(*connection_);
  int epoch = 0;
  send_for_epoch(*connection_, epoch);
  const std::vector<bool> key_is_taken = find_bound_keys(commits);
  const std::vector<bool> too_large = Strangers::find_too_large(*connection_, commits, totals.strangers);

  // Writers that lock fences in one order cannot deadlock.
  std::multimap<std::string_view, std::size_t> by_name;
  for (std::size_t n = 0; n < commits.size(); ++n) {
    if (!key_is_taken[n] && !too_large[n] && commits[n].epoch == epoch)
      by_name.emplace(commits[n].after->name.text, n);
  }
  std::deque<bool> has_won(commits.size());
  for (const auto& [name, n] : by_name) swap_version(commits[n], has_won[n]);
  connection_->finish();

  for (std::size_t n = 0; n < commits.size(); ++n) {
    outcomes.push_back(has_won[n] ? Outcome::ok : Outcome::conflict);
    if (!has_won[n]) continue;
    write(commits[n], totals.counters);
    totals.batches.add(commits[n]);
    write_webhooks(*connection_, commits[n], subscribers);
    count_queue_entries(*commits[n].before, -1, totals.backlogs);
    count_queue_entries(*commits[n].after, +1, totals.backlogs);
    strangers_.count(commits[n], totals.strangers);
  }
  // Forgotten events are counted down as their rows come back.
  const auto forgets = [](const Commit& commit) { return !commit.writes.forgotten.empty(); };
  if (std::ranges::any_of(commits, forgets)) connection_->finish();
}

// A key spans fences, so no fence's version guards it. If another process binds one after this look, the
// primary key of `filed_keys` fails the whole transaction as a conflict.
std::vector<bool> Store::find_bound_keys(std::span<const Commit> commits) {
  std::vector<bool> taken(commits.size());
  std::set<std::tuple<Digest, std::string_view, ResourceName>> in_this_batch;
  for (std::size_t n = 0; n < commits.size(); ++n) {
    const ResourceName resource = protocol::resource_of(commits[n].after->name);
    for (const KeyBinding& binding : commits[n].writes.bindings) {
      if (!in_this_batch.emplace(binding.key, binding.consumer.text, resource).second) taken[n] = true;
      indexes_.send_for_binding(*connection_, resource, binding.consumer, binding.key,
                                [&taken, n](const Row& /*row*/) { taken[n] = true; });
    }
  }
  connection_->finish();
  return taken;
}

void Store::swap_version(const Commit& commit, bool& has_won) {
  const Fence& after = *commit.after;
  if (commit.before->version == kNeverWritten) {
    connection_->try_change("INSERT INTO fences VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                            {after.orders.at(0).id, after.name.text, after.version}, has_won);
  } else {
    connection_->try_change("UPDATE fences SET version = $3 WHERE name = $1 AND version = $2",
                            {after.name.text, commit.before->version, after.version}, has_won);
  }
}

void Store::write(const Commit& commit, Counters& counters) {
  const FenceName& fence = commit.after->name;
  const ResourceName resource = protocol::resource_of(fence);
  sql::Connection& connection = *connection_;
  for (const Order& order : commit.before->orders) counters.count(order, -1);
  for (const Order& order : commit.after->orders) counters.count(order);
  for (const Event& event : commit.writes.events) counters.count(resource, event);

  for (const OrderId id : commit.writes.forgotten) {
    connection.send(kDeleteEvents, {id},
                    [&counters, resource](const Row& row) { counters.count(resource, read_event(row), -1); });
    LateIndexes::unbind_all(connection, id);
    erase_error_texts(connection, id);
    if (commit.after->find(id) == nullptr)
      indexes_.follow_legacy_id(connection, commit.before->find(id), nullptr);
    // A tombstone is written anew, since SQLite merges sparse pages after a DELETE but not after an UPDATE.
    connection.send("DELETE FROM orders WHERE id = $1", {id});
  }
  if (commit.after->orders.empty()) connection.send("DELETE FROM fences WHERE name = $1", {fence.text});

  std::map<OrderId, const Order*> by_id;
  for (const Order& order : commit.before->orders) by_id.emplace(order.id, &order);
  for (const Order& order : commit.after->orders) {
    const Order* before = by_id[order.id];
    const bool is_new = before == nullptr || std::ranges::count(commit.writes.forgotten, order.id) > 0;
    if (is_new || *before != order) write_order(connection, order, fence, is_new, keys_);
    indexes_.follow_legacy_id(connection, before, &order);
  }
  for (const Event& event : commit.writes.events) write_event(connection, event, keys_);
  for (const KeyBinding& binding : commit.writes.bindings) indexes_.bind(connection, resource, binding);
}

void Store::file_down_to(std::size_t most) {
  while (indexes_.unfiled() > most) indexes_.file_slice(*connection_);
}

void Store::file_slice_of(std::size_t least) {
  if (indexes_.unfiled() >= least) indexes_.file_slice(*connection_);
}

Surveys Store::survey() {
  if (heartbeat_) heartbeat_->check_and_report();
  if (heartbeat_ && heartbeat_->is_overdue()) tend();
  Surveys surveys;
  connection_->send(
      "SELECT o.resource, f.name, f.version FROM orders o CROSS JOIN fences f WHERE o.active = 1 AND f.id = "
      "o.fence_id",
      {}, [&](const Row& row) { surveys[{row.text(0)}].active[{row.text(1)}] = row.integer(2); });
  connection_->query(
      "SELECT name, pause, (SELECT 1 FROM backlogs b WHERE b.resource = r.name LIMIT 1) FROM resources r", {},
      [&](const Row& row) {
        Survey& survey = surveys[{row.text(0)}];
        survey.paused = !row.is_null(1);
        survey.has_queue = !row.is_null(2);
      });
  return surveys;
}

void Store::start_tending(Heartbeat::Settings settings) {
  heartbeat_ = std::make_unique<Heartbeat>(*connection_, keys_, std::move(settings));
  tend();
}

Duration Store::tending_interval() const {
  return heartbeat_ ? heartbeat_->interval() : std::chrono::hours{1};
}

// A run does not count its beats among its commits, since losing a beat loses none of its orders.
void Store::tend(Then then) {
  if (!heartbeat_) return;
  sql::Transaction transaction(*connection_, sql::Access::write);
  const Heartbeat::Beat beat = heartbeat_->write();
  if (then == Then::shut_down) heartbeat_->shut_down();
  transaction.commit();
  heartbeat_->written(beat);
}

void Store::probe() {
  if (heartbeat_) heartbeat_->check_and_report();
  sql::Transaction transaction(*connection_, sql::Access::write);
  write_fact(*connection_, fact::kProbe, keys_.seal(std::string(256U << 10U, ' '), fact::kProbe));
  transaction.commit();
}

}  // namespace order_proxy::db
