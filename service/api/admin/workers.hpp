#pragma once

#include <atomic>
#include <functional>
#include <memory>

namespace boost::asio {
class thread_pool;
}

namespace order_proxy::admin {

/// Threads that may wait for the ledger, so that the server's own never does.
class Workers {
 public:
  Workers(std::size_t threads, int most_jobs);
  /// Waits for the jobs that have begun, and drops the rest.
  ~Workers();

  /// False, and the job is dropped, if `most_jobs` are running or waiting. Called from one thread.
  [[nodiscard]] bool take(std::function<void()> job);

 private:
  int most_jobs_;
  std::atomic<int> jobs_ = 0;
  std::unique_ptr<boost::asio::thread_pool> pool_;
};

}  // namespace order_proxy::admin
