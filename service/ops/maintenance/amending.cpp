#include "ops/maintenance/amending.hpp"

#include <deque>
#include <numeric>
#include <set>
#include <thread>

#include "core/protocol/ids.hpp"
#include "order_proxy/clock.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::maintenance {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kYieldingBatch = 128;
constexpr std::size_t kBatchAlone = 4096;
constexpr int kMostConflicts = 100;
constexpr std::size_t kLongestReason = 1000;

class Amender {
 public:
  Amender(db::Store& store, std::span<const Change> changes, Pace pace)
      : store_(store),
        changes_(changes),
        pace_(pace),
        results_(changes.size()),
        conflicts_(changes.size()),
        waiting_(changes.size()) {
    std::iota(waiting_.begin(), waiting_.end(), 0);
  }

  std::vector<Amended> run() && {
    while (!waiting_.empty()) try_batch(take_batch());
    return std::move(results_);
  }

 private:
  /// Two changes of one fence cannot share a batch: the second must see what the first did.
  std::vector<std::size_t> take_batch() {
    std::vector<std::size_t> batch;
    std::set<std::string_view> fences;
    while (!waiting_.empty() && batch.size() < (pace_ == Pace::alone ? kBatchAlone : kYieldingBatch) &&
           fences.insert(changes_[waiting_.front()].fence.text).second) {
      batch.push_back(waiting_.front());
      waiting_.pop_front();
    }
    return batch;
  }

  void try_batch(const std::vector<std::size_t>& batch) {
    std::vector<Load> loads;
    loads.reserve(batch.size());
    for (const std::size_t n : batch) loads.push_back({.fence = changes_[n].fence});
    std::string damage;
    auto loaded = store_.load(loads, &damage);

    std::vector<Commit> commits;
    std::vector<std::size_t> committed;
    for (std::size_t k = 0; k < batch.size(); ++k) {
      if (!loaded[k]) {
        results_[batch[k]] = {.refusal = damage};
      } else if (auto commit = decide(batch[k], std::move(*loaded[k]))) {
        commits.push_back(std::move(*commit));
        committed.push_back(batch[k]);
      }
    }
    if (commits.empty()) return;

    const std::vector<Outcome> outcomes = write(commits);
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

  std::vector<Outcome> write(const std::vector<Commit>& commits) {
    std::vector<Outcome> outcomes(commits.size(), Outcome::conflict);
    const auto start = std::chrono::steady_clock::now();
    try {
      outcomes = store_.commit(commits);
    } catch (const sql::Error& error) {
      if (error.kind != sql::Error::Kind::conflict) throw;
    }
    // Wait for as long as the write took, so that the service gets at least half of the ledger's time.
    if (pace_ == Pace::yielding) {
      std::this_thread::sleep_for(
          std::clamp<std::chrono::nanoseconds>(std::chrono::steady_clock::now() - start, 1ms, 250ms));
    }
    return outcomes;
  }

  db::Store& store_;
  std::span<const Change> changes_;
  Pace pace_;
  protocol::Ids ids_{std::uint64_t{std::random_device()()} << 32U | std::random_device()()};
  std::vector<Amended> results_;
  std::vector<int> conflicts_;
  std::deque<std::size_t> waiting_;
};

}  // namespace

std::vector<Amended> amend(db::Store& store, std::span<const Change> changes, Pace pace) {
  return Amender(store, changes, pace).run();
}

std::int64_t amend_all(db::Store& store, std::span<const Change> changes, Pace pace) {
  const std::vector<Amended> results = amend(store, changes, pace);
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
