#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "db/ledger/location.hpp"
#include "db/ledger/writer.hpp"

namespace order_proxy {

/// Expires settled orders for as long as it lives. A thread of its own finds them, and gives the writer a few
/// at a time. Replicas may each run one, since every change is a compare-and-swap on a fence's version.
class Retention {
 public:
  Retention(db::Location ledger, db::Writer& writer, Duration period);

  /// From any thread.
  void configure(Duration period);

 private:
  void run(const std::stop_token& stop);
  void sweep(Duration period, const std::stop_token& stop);
  /// Forgets the orders that have been settled since before this time, but for tombstones. Returns how many.
  std::int64_t expire(WallTime before, const std::stop_token& stop);

  db::Location ledger_;
  db::Writer& writer_;
  bool is_failing_ = false;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  Duration period_;
  std::jthread thread_;
};

}  // namespace order_proxy
