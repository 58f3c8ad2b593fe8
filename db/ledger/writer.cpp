#include "db/ledger/writer.hpp"

#include <thread>

namespace order_proxy::db {

std::future<void> CommandWriter::submit(Job job) {
  using namespace std::chrono_literals;
  const Instant start = std::chrono::steady_clock::now();
  std::packaged_task<void(Store&)> task(std::move(job));
  task(store_);
  // Resting for as long as the job took leaves a service at least half of the ledger's time.
  if (pace_ == Pace::yielding) {
    std::this_thread::sleep_for(
        std::clamp<std::chrono::nanoseconds>(std::chrono::steady_clock::now() - start, 1ms, 250ms));
  }
  return task.get_future();
}

std::size_t CommandWriter::fences_per_job() const {
  constexpr std::size_t kManyFences = 4096;
  return pace_ == Pace::alone ? kManyFences : kFewFences;
}

}  // namespace order_proxy::db
