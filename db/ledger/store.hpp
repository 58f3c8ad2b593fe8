#pragma once

#include <memory>
#include <span>
#include <vector>

#include "db/drivers/sql.hpp"
#include "db/history/heartbeat.hpp"
#include "db/ledger/backlogs.hpp"
#include "db/ledger/batches.hpp"
#include "db/ledger/counters.hpp"
#include "db/ledger/late_indexes.hpp"
#include "db/ledger/sealing.hpp"
#include "db/ledger/strangers.hpp"
#include "order_proxy/ledger.hpp"

namespace order_proxy::db {

using Surveys = std::map<ResourceName, Survey>;

/// The operations of `Ledger`, blocking and in batches, on one connection. Each is one transaction, and
/// throws `sql::Error` if that fails. The service runs it on a thread; commands use it directly.
class Store {
 public:
  Store(std::unique_ptr<sql::Connection> connection, Keys keys)
      : connection_(std::move(connection)), keys_(std::move(keys)) {}

  /// A fence whose record is damaged comes back empty, with the cause in `damage`, and spoils no other.
  /// With `put_off`, so does one whose large bodies would take too much memory, and its place is listed
  /// there.
  std::vector<std::optional<Loaded>> load(std::span<const Load> loads, std::string* damage = nullptr,
                                          std::vector<std::size_t>* put_off = nullptr);
  /// Gives the commits that have come since it was last asked.
  using More = std::function<std::span<const Commit>()>;
  /// Each outcome is `ok` or `conflict`. One sync makes all the winners durable, with any that `more` gave.
  std::vector<Outcome> commit(std::span<const Commit> commits, const More& more = nullptr);
  Surveys survey();
  std::vector<DueOrder> due(const ResourceName& resource, WallTime now, std::size_t limit) {
    return queues_[resource].due(*connection_, resource, now, limit);
  }
  /// Writes as much as a batch of orders would, to see whether that works.
  void probe();

  /// For a service: beats now, and from now on within any commit that finds the last beat overdue. From now
  /// on everything also fails while commits are known to be lost. Commands do not tend, so they can mend
  /// that.
  void start_tending(Heartbeat::Settings settings);
  /// How often to call `tend`. It does nothing before `start_tending`.
  [[nodiscard]] Duration tending_interval() const;
  enum class Then { go_on, shut_down };
  void tend(Then then = Then::go_on);
  /// Only after `start_tending`.
  [[nodiscard]] const Timekeeper& timekeeper() const { return heartbeat_->timekeeper(); }

  /// For the store of a service: see `LateIndexes`.
  void start_filing() { indexes_.start(*connection_); }
  /// Files slices until no more than so many entries are left.
  void file_down_to(std::size_t most);
  /// Files one slice, if at least so many entries wait.
  void file_slice_of(std::size_t least);

  /// The number under which this store writes its counters.
  [[nodiscard]] std::int64_t writer_number() const { return writer_; }
  sql::Connection& connection() { return *connection_; }
  [[nodiscard]] const Keys& keys() const { return keys_; }

 private:
  /// What a transaction writes once, at its end.
  struct Totals {
    Counters counters;
    BatchChanges batches;
    std::map<Customer, std::int64_t> backlogs;
    Strangers::Changes strangers;
  };

  void write_all(std::span<const Commit> commits, std::vector<Outcome>& outcomes, Totals& totals);
  std::vector<bool> find_bound_keys(std::span<const Commit> commits);
  void swap_version(const Commit& commit, bool& has_won);
  void write(const Commit& commit, Counters& counters);

  std::unique_ptr<sql::Connection> connection_;
  Keys keys_;
  std::unique_ptr<Heartbeat> heartbeat_;
  std::int64_t writer_ = draw_writer(*connection_);
  Strangers strangers_;
  LateIndexes indexes_;
  std::map<ResourceName, QueueReader> queues_;
};

}  // namespace order_proxy::db
