#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

namespace order_proxy::db {

/// Says how many commits a transaction may take.
///
/// If it took all that wait, the event loop would have nothing to do during the transaction, and the ledger's
/// thread nothing after it. So it takes a share, and the orders form two groups that go by turns. That costs
/// a second sync, so a group is split only if the loop needs longer for it than the disk needs for a sync.
class BatchSize {
 public:
  std::size_t next(std::size_t waiting) {
    // The commits of the last transaction are with the loop now, and most will come back.
    busiest_ = std::max(waiting + last_size_, busiest_ * 63 / 64);
    return std::max(static_cast<std::size_t>(last_sync_ / kLoopTimeOfCommit), busiest_ * 3 / 5) + 1;
  }

  void note_transaction(std::size_t size, std::chrono::nanoseconds sync) {
    last_size_ = size;
    last_sync_ = sync;
  }

 private:
  static constexpr std::chrono::microseconds kLoopTimeOfCommit{20};

  std::size_t busiest_ = 0;  ///< The most commits that were under way at once, of late.
  std::size_t last_size_ = 0;
  std::chrono::nanoseconds last_sync_{};
};

}  // namespace order_proxy::db
