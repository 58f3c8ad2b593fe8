#include "db/ledger/ledger_thread.hpp"

#include <utility>

#include "db/ledger/credentials.hpp"
#include "db/ledger/names.hpp"

namespace order_proxy::db {
namespace {

constexpr Duration kCountsAsHanging = std::chrono::seconds{5};

Outcome outcome_of(const sql::Error& error) {
  switch (error.kind) {
    case sql::Error::Kind::conflict: return Outcome::conflict;
    case sql::Error::Kind::unknown: return Outcome::unknown;
    default: return Outcome::failed;
  }
}

std::string cause_of(const sql::Error& error) {
  const bool is_corrupt = error.kind == sql::Error::Kind::corrupt;
  return error.what() + std::string(is_corrupt ? "; run `order-proxy ledger verify`" : "");
}

}  // namespace

LedgerThread::LedgerThread(Store store, RunOnLoop run_on_loop, Observer& observer)
    : store_(std::move(store)), run_on_loop_(std::move(run_on_loop)), observer_(observer) {
  store_.start_filing();
  thread_ = std::thread([this] { run(); });
}

LedgerThread::~LedgerThread() {
  enqueue([this] { stopping_ = true; });
  thread_.join();
}

void LedgerThread::load(Load load, std::function<void(std::optional<Loaded>)> done) {
  enqueue([&] {
    reads_.loads.push_back(std::move(load));
    reads_.on_loaded.push_back(std::move(done));
  });
}

void LedgerThread::commit(Commit commit, std::function<void(Outcome)> done) {
  enqueue([&] { writes_.push_back({std::move(commit), std::move(done)}); });
}

// With no orders coming in, the survey is what finds out that a failing ledger works again.
void LedgerThread::survey(std::function<void(std::optional<Surveys>)> done) {
  scan<Surveys>(
      [this] {
        if (failing_) {
          store_.probe();
          report_write();
        }
        store_.file_slice_of(LateIndexes::kSlice);
        return store_.survey();
      },
      std::move(done));
}

void LedgerThread::due(const ResourceName& resource, WallTime now, std::size_t limit,
                       std::function<void(std::optional<std::vector<DueOrder>>)> done) {
  scan<std::vector<DueOrder>>([this, resource, now, limit] { return store_.due(resource, now, limit); },
                              std::move(done));
}

void LedgerThread::share_credentials(const ResourceName& resource, NewestCredentials offers,
                                     std::function<void(std::optional<CredentialNews>)> done) {
  scan<CredentialNews>(
      [this, resource, offers = std::move(offers)] {
        return db::share_credentials(store_.connection(), store_.keys(), resource, offers);
      },
      std::move(done));
}

void LedgerThread::has_orders(const ConsumerId& consumer, std::function<void(std::optional<bool>)> done) {
  scan<bool>([this, consumer] { return db::has_orders(store_.connection(), consumer); }, std::move(done));
}

std::future<void> LedgerThread::submit(Job job) {
  std::future<void> done;
  enqueue([&] { done = jobs_.emplace_back(std::move(job)).get_future(); });
  return done;
}

bool LedgerThread::is_healthy() const {
  return !failing_ && std::chrono::steady_clock::now() - kCountsAsHanging < busy_since_.load();
}

void LedgerThread::enqueue(const std::function<void()>& add) {
  {
    const std::lock_guard lock(mutex_);
    add();
  }
  wake_.notify_one();
}

template <class Result>
void LedgerThread::scan(std::function<Result()> read, std::function<void(std::optional<Result>)> done) {
  enqueue([&] {
    reads_.scans.emplace_back([this, read = std::move(read), done = std::move(done)] {
      std::optional<Result> result;
      try {
        result = read();
      } catch (const sql::Error& error) {
        report_failure(cause_of(error));
      }
      run_on_loop_([done, result = std::move(result)]() mutable { done(std::move(result)); });
    });
  });
}

void LedgerThread::run() {
  const auto has_work = [this] {
    return !writes_.empty() || !reads_.loads.empty() || !reads_.scans.empty() || !large_reads_.empty() ||
           !jobs_.empty();
  };
  Instant next_beat = std::chrono::steady_clock::now() + store_.tending_interval();
  while (true) {
    std::unique_lock lock(mutex_);
    wake_.wait_until(lock, next_beat, [&] { return stopping_ || has_work(); });
    if (stopping_ && !has_work()) break;
    Reads reads = std::exchange(reads_, {});
    const std::size_t writes = writes_.size();
    // One job a turn, so that orders pass between them.
    std::packaged_task<void(Store&)> job;
    if (!jobs_.empty()) {
      job = std::move(jobs_.front());
      jobs_.pop_front();
    }
    lock.unlock();

    busy_since_ = std::chrono::steady_clock::now();
    if (busy_since_.load() >= next_beat) {
      tend(Store::Then::go_on);
      keep_house([this] { store_.file_slice_of(1); });
      next_beat = std::chrono::steady_clock::now() + store_.tending_interval();
    }
    // Loads first: the loop can work on them while this thread waits for the sync.
    if (!reads.loads.empty()) run_loads(reads, true);
    if (!large_reads_.empty()) {
      run_loads(large_reads_.front(), large_reads_.front().loads.size() > 1);
      large_reads_.pop_front();
    }
    if (writes > 0) run_commits(batch_size_.next(writes));
    keep_house([this] { store_.file_down_to(LateIndexes::kMostUnfiled); });
    if (job.valid()) job(store_);
    for (const auto& run_scan : reads.scans) run_scan();
    busy_since_ = Instant::max();
  }
  // A ledger that is failing would only hold up the exit.
  if (!failing_) keep_house([this] { store_.file_down_to(0); });
  if (!failing_) tend(Store::Then::shut_down);
}

void LedgerThread::tend(Store::Then then) {
  keep_house([&] { store_.tend(then); });
}

void LedgerThread::keep_house(const std::function<void()>& work) {
  try {
    work();
  } catch (const sql::Error& error) {
    if (error.kind != sql::Error::Kind::conflict) report_failure(cause_of(error));
  }
}

void LedgerThread::run_loads(Reads& reads, bool may_put_off) {
  std::vector<std::optional<Loaded>> results(reads.loads.size());
  std::vector<std::size_t> put_off;
  try {
    std::string damage;
    results = store_.load(reads.loads, &damage, may_put_off ? &put_off : nullptr);
    if (!damage.empty()) run_on_loop_([this, damage] { observer_.ledger_failed(damage); });
  } catch (const sql::Error& error) {
    report_failure(cause_of(error));
  }
  // Later batches take as many loads as fitted into this one. A load that is alone is never put off.
  const std::size_t per_batch = std::max<std::size_t>(1, reads.loads.size() - put_off.size());
  for (std::size_t k = 0; k < put_off.size(); ++k) {
    Reads& later = k % per_batch == 0 ? large_reads_.emplace_back() : large_reads_.back();
    later.loads.push_back(std::move(reads.loads[put_off[k]]));
    later.on_loaded.push_back(std::exchange(reads.on_loaded[put_off[k]], nullptr));
  }
  run_on_loop_([done = std::move(reads.on_loaded), results = std::move(results)]() mutable {
    for (std::size_t n = 0; n < done.size(); ++n) {
      if (done[n]) done[n](std::move(results[n]));
    }
  });
}

// Commits that come while others are being written share their sync, rather than wait it out.
void LedgerThread::run_commits(std::size_t most) {
  std::vector<Commit> commits;
  std::vector<std::function<void(Outcome)>> on_committed;
  Instant last_take;
  const auto take = [&] {
    last_take = std::chrono::steady_clock::now();
    const std::size_t taken = commits.size();
    const std::lock_guard lock(mutex_);
    for (; !writes_.empty() && commits.size() < most; writes_.pop_front()) {
      commits.push_back(std::move(writes_.front().commit));
      on_committed.push_back(std::move(writes_.front().done));
    }
    return std::span<const Commit>(commits).subspan(taken);
  };

  std::vector<Outcome> outcomes;
  try {
    outcomes = store_.commit(take(), take);
    batch_size_.note_transaction(commits.size(), std::chrono::steady_clock::now() - last_take);
    if (std::ranges::count(outcomes, Outcome::ok) > 0) report_write();
  } catch (const sql::Error& error) {
    outcomes.assign(commits.size(), outcome_of(error));
    if (error.kind != sql::Error::Kind::conflict) report_failure(cause_of(error));
  }
  run_on_loop_([done = std::move(on_committed), outcomes = std::move(outcomes)] {
    for (std::size_t n = 0; n < done.size(); ++n) done[n](outcomes[n]);
  });
}

void LedgerThread::report_failure(std::string cause) {
  failing_ = true;
  run_on_loop_([this, cause = std::move(cause)] { observer_.ledger_failed(cause); });
}

void LedgerThread::report_write() {
  if (failing_.exchange(false)) run_on_loop_([this] { observer_.ledger_recovered(); });
}

}  // namespace order_proxy::db
