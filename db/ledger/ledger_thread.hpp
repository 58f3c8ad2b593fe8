#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "db/ledger/batch_size.hpp"
#include "db/ledger/writer.hpp"
#include "order_proxy/ledger.hpp"
#include "order_proxy/observer.hpp"

namespace order_proxy::db {

/// The service's ledger, and its only writer: one thread takes what is waiting, and makes many commits
/// durable with one sync. The queue needs no bound of its own, since each fence has one operation under way
/// at most, and whoever submits jobs waits for them.
class LedgerThread final : public Writer {
 public:
  /// Hands work to the event loop. It is called from the ledger's thread.
  using RunOnLoop = std::function<void(std::function<void()>)>;

  LedgerThread(Store store, RunOnLoop run_on_loop, Observer& observer);
  ~LedgerThread() override;

  // As in `Ledger`, which `ResourceLedgers` makes of these.
  [[nodiscard]] WallTime time(const ResourceName& resource) const {
    return store_.timekeeper().time(resource);
  }
  void load(Load load, std::function<void(std::optional<Loaded>)> done);
  void commit(Commit commit, std::function<void(Outcome)> done);
  void survey(std::function<void(std::optional<Surveys>)> done);
  void due(const ResourceName& resource, WallTime now, std::size_t limit,
           std::function<void(std::optional<std::vector<DueOrder>>)> done);
  void share_credentials(const ResourceName& resource, NewestCredentials offers,
                         std::function<void(std::optional<CredentialNews>)> done);

  void has_orders(const ConsumerId& consumer, std::function<void(std::optional<bool>)> done);

  std::future<void> submit(Job job) override;

  /// False from a failure until a write succeeds, and while an operation hangs.
  [[nodiscard]] bool is_healthy() const;
  [[nodiscard]] const Keys& keys() const { return store_.keys(); }

 private:
  struct Reads {
    std::vector<Load> loads;
    std::vector<std::function<void(std::optional<Loaded>)>> on_loaded;
    std::vector<std::function<void()>> scans;
  };
  struct Write {
    Commit commit;
    std::function<void(Outcome)> done;
  };

  void enqueue(const std::function<void()>& add);
  void run();
  void tend(Store::Then then);
  /// Does work that nobody waits for, and reports its failure.
  void keep_house(const std::function<void()>& work);
  void run_loads(Reads& reads, bool may_put_off);
  void run_commits(std::size_t most);
  template <class Result>
  void scan(std::function<Result()> read, std::function<void(std::optional<Result>)> done);
  void report_failure(std::string cause);
  void report_write();

  Store store_;
  BatchSize batch_size_;
  /// Batches of loads whose bodies did not fit. They take one turn each, so that new loads pass between them.
  std::deque<Reads> large_reads_;
  RunOnLoop run_on_loop_;
  Observer& observer_;
  std::mutex mutex_;
  std::condition_variable wake_;
  Reads reads_;
  std::deque<Write> writes_;
  std::deque<std::packaged_task<void(Store&)>> jobs_;
  bool stopping_ = false;
  std::atomic<bool> failing_ = false;
  std::atomic<Instant> busy_since_ = Instant::max();
  std::thread thread_;
};

}  // namespace order_proxy::db
