#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "db/ledger/store.hpp"

namespace order_proxy {

/// Expires settled orders for as long as it lives, on a thread and a connection of its own. Replicas may
/// each run one, since every change is a compare-and-swap on a fence's version.
class Retention {
 public:
  Retention(db::Store store, Duration period);

  /// From any thread.
  void configure(Duration period);

 private:
  void run(const std::stop_token& stop);
  void sweep(Duration period, const std::stop_token& stop);

  db::Store store_;
  bool is_failing_ = false;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  Duration period_;
  std::jthread thread_;
};

}  // namespace order_proxy
