#include "core/simulation/ledger_model.hpp"

#include "core/simulation/judge.hpp"
#include "db/ledger/codec.hpp"

namespace order_proxy::simulation {
namespace {

/// For how long a failure may delay a request: a runner pauses before it tries the ledger again.
constexpr Duration kAftermath = 500ms;

/// The order as it is read back from its encoded columns.
Order through_codec(const Order& order) {
  Order read = order;
  read.payload = {};
  read.key.reset();
  read.progress = {};
  db::decode_progress(db::encode_progress(order), read);
  return read;
}

/// Leaves out all that the store may leave out.
void cut_down(Fence& fence, const Excerpt& excerpt) {
  std::erase_if(fence.orders, [&](const Order& order) {
    const bool is_in_the_way =
        !is_settled(order.state) && (order.scope == Scope::global || excerpt.scope == Scope::global);
    return !excerpt.covers(order.consumer) && !order.is_active() && !is_in_the_way;
  });
  fence.excerpt = excerpt;
}

/// What a commit of an excerpt does to the whole fence.
Commit in_whole(Commit commit, std::shared_ptr<const Fence> whole) {
  Fence after{whole->name, commit.after->version, whole->orders};
  for (const Order& order : commit.after->orders) {
    Order* known = after.find(order.id);
    (known != nullptr ? *known : after.orders.emplace_back()) = order;
  }
  commit.before = std::move(whole);
  commit.after = std::make_shared<const Fence>(std::move(after));
  return commit;
}

}  // namespace

void Records::roll_back() {
  std::tie(fences_, bindings_) = snapshot_;
  note_gap();
  if (history_.plan.gaps_are_unknown) return;
  broken_epoch_ = epoch_;
  broken_at_ = true_wall(history_.world.now());
}

void Records::note_gap() {
  ++epoch_;
  history_.has_had_a_gap = true;
}

Loaded Records::load(const Load& load) const {
  const auto found = fences_.find(load.fence);
  Loaded loaded{.fence = found != fences_.end() ? *found->second : Fence{.name = load.fence},
                .awaits_import = history_.has_rolled_back && !history_.plan.settings.policy.has_lookup,
                .epoch = epoch_,
                .broken_epoch = broken_epoch_,
                .broken_at = broken_at_};
  if (load.excerpt && found != fences_.end()) cut_down(loaded.fence, *load.excerpt);
  for (const auto& key : load.keys) {
    if (bindings_.contains(key)) loaded.bindings.push_back(bindings_.at(key));
  }
  for (const ConsumerId& consumer : load.backlogs) {
    for (const auto& [name, fence] : fences_) {
      loaded.backlogs[consumer] += std::ranges::count_if(fence->orders, [&](const Order& order) {
        return order.consumer == consumer && order.queue_entry();
      });
    }
  }
  for (const ConsumerId& consumer : load.controls) {
    std::vector<Order>& latest = loaded.latest_confirmed[consumer];
    for (const auto& [name, fence] : fences_) {
      std::ranges::copy_if(fence->orders, std::back_inserter(latest), [&](const Order& order) {
        return order.consumer == consumer && order.state == State::confirmed;
      });
    }
    std::ranges::stable_sort(latest, std::greater{}, &Order::updated_at);
  }
  for (const ConsumerId& consumer : load.placing) {
    if (!known_consumers_.contains(consumer)) loaded.strangers.insert(consumer);
  }
  return loaded;
}

bool Records::is_in_conflict(const Commit& commit) const {
  const FenceName& name = commit.after->name;
  const auto found = fences_.find(name);
  const auto is_bound = [&](const KeyBinding& binding) {
    return bindings_.contains({binding.consumer, binding.key});
  };
  const auto id_is_taken = [&](const Order& order) {
    return ids_.contains(order.id) && ids_.at(order.id) != name;
  };
  return commit.epoch != epoch_ ||
         commit.before->version != (found != fences_.end() ? found->second->version : kNeverWritten) ||
         std::ranges::any_of(commit.writes.bindings, is_bound) ||
         std::ranges::any_of(commit.after->orders, id_is_taken);
}

Outcome Records::commit(const Host* host, const Commit& commit) {
  if (is_in_conflict(commit)) return Outcome::conflict;

  const FenceName& name = commit.after->name;
  if (commit.after->excerpt) return this->commit(host, in_whole(commit, fences_.at(name)));
  fences_[name] = commit.after;
  if (commit.after->orders.empty()) fences_.erase(name);
  for (const Order& order : commit.after->orders) {
    ids_.emplace(order.id, name);
    if (order.state == State::confirmed) known_consumers_.insert(order.consumer);
    require(through_codec(order) == order, order.reference, "the codec does not keep all of an order");
  }
  for (const OrderId id : commit.writes.forgotten) {
    std::erase_if(bindings_, [&](const auto& entry) { return entry.second.order == id; });
  }
  for (const KeyBinding& binding : commit.writes.bindings)
    bindings_[{binding.consumer, binding.key}] = binding;
  judge::commit(history_, host, commit);
  return Outcome::ok;
}

Survey Records::survey() const {
  Survey survey;
  for (const auto& [name, fence] : fences_) {
    if (std::ranges::any_of(fence->orders, &Order::is_active)) survey.active.emplace(name, fence->version);
  }
  return survey;
}

std::vector<DueOrder> Records::due(WallTime now, std::size_t limit) const {
  std::map<ConsumerId, std::multimap<WallTime, DueOrder>> queues;
  for (const auto& [name, fence] : fences_) {
    for (const Order& order : fence->orders) {
      if (order.state != State::queued || order.due_at() > now) continue;
      queues[order.consumer].emplace(order.due_at(), DueOrder{name, order.consumer, order.id});
    }
  }
  std::vector<DueOrder> due;
  for (const auto& [consumer, queue] : queues) {
    const std::size_t end = due.size() + (limit + queues.size() - 1) / queues.size();
    for (auto entry = queue.begin(); entry != queue.end() && due.size() < end; ++entry)
      due.push_back(entry->second);
  }
  return due;
}

CredentialNews Records::share_credentials(const NewestCredentials& offers) {
  for (const auto& [grant, offer] : offers) {
    if (credentials_[grant].since < offer.since) credentials_[grant] = offer;
  }
  CredentialNews news;
  for (const auto& [name, fence] : fences_) {
    for (const Order& order : fence->orders) {
      const Progress& progress = order.progress;
      const bool is_under_way = phase_of(order.state) == Phase::active && order.state != State::pending;
      if (!is_under_way && !progress.unsettled.queue_entry && !progress.borrowing.is_waiting) continue;
      news.in_need.insert(order.consumer);
      const auto* newest = newest_for(credentials_, order.grant());
      if (order.awaits_credential() && newest != nullptr && progress.borrowing.refused < newest->second.since)
        news.renewed.push_back({name, order.consumer, order.id});
    }
  }
  std::erase_if(credentials_,
                [&](const auto& entry) { return !news.in_need.contains(entry.first.consumer); });
  news.stored = credentials_;
  return news;
}

Duration LedgerLink::latency() {
  if (!world_.strikes(plan_.ledger.slow / 2)) return world_.dice.between(0ms, 4ms);
  const Duration delay = world_.dice.between(0ms, plan_.settings.policy.settle + 2s);
  host_.stall(delay);
  return delay;
}

bool LedgerLink::fails() {
  if (world_.now() >= failing_until_ && !world_.strikes(plan_.ledger.failed)) return false;
  host_.stall(kAftermath);
  return true;
}

template <class Result, class Read>
void LedgerLink::read(Read read_now, std::function<void(std::optional<Result>)> done) {
  world_.after(latency(), [this, read_now = std::move(read_now), done = std::move(done)]() mutable {
    std::optional<Result> result = fails() ? std::nullopt : std::optional(read_now());
    const Duration delay = latency();
    if (!result) host_.stall(delay + kAftermath);
    host_.deliver(
        delay, [done = std::move(done), result = std::move(result)]() mutable { done(std::move(result)); });
  });
}

void LedgerLink::load(Load load, std::function<void(std::optional<Loaded>)> done) {
  if (world_.dice.chance(0.25)) load.excerpt.reset();
  read([this, load = std::move(load)] { return records_.load(load); }, std::move(done));
}

void LedgerLink::survey(std::function<void(std::optional<Survey>)> done) {
  read([this] { return records_.survey(); }, std::move(done));
}

void LedgerLink::due(WallTime now, std::size_t limit,
                     std::function<void(std::optional<std::vector<DueOrder>>)> done) {
  read([this, now, limit] { return records_.due(now, limit); }, std::move(done));
}

void LedgerLink::share_credentials(NewestCredentials offers,
                                   std::function<void(std::optional<CredentialNews>)> done) {
  read([this, offers = std::move(offers)] { return records_.share_credentials(offers); }, std::move(done));
}

// A commit whose outcome is unknown may land before its writer looks, after that, or never. So may one
// whose writer has died.
void LedgerLink::commit(Commit commit, std::function<void(Outcome)> done) {
  const bool is_failure = fails();
  const bool is_unknown = !is_failure && world_.strikes(plan_.ledger.unknown);
  if (is_failure || is_unknown) {
    world_.note("proxy {}   a commit of '{}' {}", host_.number(), commit.after->name.text,
                is_failure ? "fails" : "ends unknown");
    const Duration delay = latency();
    host_.stall(delay + kAftermath);
    host_.deliver(delay, [done, is_failure] { done(is_failure ? Outcome::failed : Outcome::unknown); });
    if (is_failure || world_.dice.chance(0.3)) return;
  }
  world_.after(latency(), [this, commit = std::move(commit), done = std::move(done), is_unknown]() mutable {
    if (!host_.is_alive() && world_.dice.chance(0.5)) return;
    const Outcome outcome = records_.commit(&host_, commit);
    if (!is_unknown) host_.deliver(latency(), [done = std::move(done), outcome] { done(outcome); });
  });
}

}  // namespace order_proxy::simulation
