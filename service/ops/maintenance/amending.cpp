#include "ops/maintenance/amending.hpp"

#include <deque>
#include <numeric>
#include <set>

#include "core/protocol/ids.hpp"
#include "order_proxy/clock.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::maintenance {
namespace {

constexpr int kMostConflicts = 100;
constexpr std::size_t kLongestReason = 1000;

class Amender {
 public:
  Amender(db::Writer& writer, std::span<const Change> changes)
      : writer_(writer),
        changes_(changes),
        results_(changes.size()),
        conflicts_(changes.size()),
        waiting_(changes.size()) {
    std::iota(waiting_.begin(), waiting_.end(), 0);
  }

  std::vector<Amended> run() && {
    while (!waiting_.empty()) writer_.run([this](db::Store& store) { try_batch(store, take_batch()); });
    return std::move(results_);
  }

 private:
  /// Two changes of one fence cannot share a batch: the second must see what the first did.
  std::vector<std::size_t> take_batch() {
    std::vector<std::size_t> batch;
    std::set<std::string_view> fences;
    while (!waiting_.empty() && batch.size() < (takes_one_next_ ? 1 : writer_.fences_per_job()) &&
           fences.insert(changes_[waiting_.front()].fence.text).second) {
      batch.push_back(waiting_.front());
      waiting_.pop_front();
    }
    return batch;
  }

  void try_batch(db::Store& store, const std::vector<std::size_t>& batch) {
    std::vector<Load> loads;
    loads.reserve(batch.size());
    for (const std::size_t n : batch) loads.push_back({.fence = changes_[n].fence});
    std::string damage;
    // Fences with large bodies wait for a later job, so that this one stays short and small.
    std::vector<std::size_t> put_off;
    auto loaded = store.load(loads, &damage, batch.size() > 1 ? &put_off : nullptr);
    takes_one_next_ = put_off.size() == batch.size();
    for (std::size_t k = put_off.size(); k-- > 0;) waiting_.push_front(batch[put_off[k]]);

    std::vector<Commit> commits;
    std::vector<std::size_t> committed;
    for (std::size_t k = 0; k < batch.size(); ++k) {
      if (std::ranges::binary_search(put_off, k)) continue;
      if (!loaded[k]) {
        results_[batch[k]] = {.refusal = damage};
      } else if (auto commit = decide(batch[k], std::move(*loaded[k]))) {
        commits.push_back(std::move(*commit));
        committed.push_back(batch[k]);
      }
    }
    if (commits.empty()) return;

    const std::vector<Outcome> outcomes = write(store, commits);
    for (std::size_t k = commits.size(); k-- > 0;) {
      const std::size_t n = committed[k];
      if (outcomes[k] == Outcome::ok) {
        results_[n] = {.changed = true, .orders = commits[k].after->orders};
      } else if (++conflicts_[n] < kMostConflicts) {
        waiting_.push_front(n);
      } else {
        results_[n].refusal = "the order keeps changing; try again";
      }
    }
  }

  std::optional<Commit> decide(std::size_t n, Loaded loaded) {
    const WallTime now = wall_clock();
    auto verdict = protocol::amend(loaded, changes_[n].amendment, now, ids_.orders(now, 1));
    Fence& before = loaded.fence;
    results_[n] = {.orders = before.orders};
    if (auto* refusal = std::get_if<protocol::Refusal>(&verdict)) {
      results_[n].refusal = std::move(refusal->reason);
      return std::nullopt;
    }
    auto& step = std::get<protocol::Step>(verdict);
    if (step.fence.orders == before.orders) return std::nullopt;
    for (Event& event : step.writes.events) event.operator_name = changes_[n].by;
    step.fence.version = ids_.version();
    return Commit{std::make_shared<const Fence>(std::move(before)),
                  std::make_shared<const Fence>(std::move(step.fence)), std::move(step.writes), loaded.epoch};
  }

  static std::vector<Outcome> write(db::Store& store, const std::vector<Commit>& commits) {
    try {
      return store.commit(commits);
    } catch (const sql::Error& error) {
      if (error.kind != sql::Error::Kind::conflict) throw;
      return {commits.size(), Outcome::conflict};
    }
  }

  db::Writer& writer_;
  std::span<const Change> changes_;
  bool takes_one_next_ = false;
  protocol::Ids ids_{std::uint64_t{std::random_device()()} << 32U | std::random_device()()};
  std::vector<Amended> results_;
  std::vector<int> conflicts_;
  std::deque<std::size_t> waiting_;
};

}  // namespace

std::vector<Amended> amend(db::Writer& writer, std::span<const Change> changes) {
  return Amender(writer, changes).run();
}

std::int64_t amend_all(db::Writer& writer, std::span<const Change> changes) {
  const std::vector<Amended> results = amend(writer, changes);
  for (std::size_t n = 0; n < results.size(); ++n) {
    if (results[n].refusal)
      throw std::runtime_error("'" + printable(changes[n].fence.text) + "': " + *results[n].refusal);
  }
  return std::ranges::count(results, true, &Amended::changed);
}

void check_reason(std::string_view reason) {
  if (trimmed(reason).empty()) throw std::invalid_argument("a reason is required, for the audit trail");
  if (!is_utf8(reason) || reason.find('\0') != std::string_view::npos ||
      code_points(reason).size() > kLongestReason)
    throw std::invalid_argument("the reason must be at most 1000 characters of UTF-8");
}

}  // namespace order_proxy::maintenance
