#pragma once

#include <map>

#include "db/ledger/requests.hpp"
#include "order_proxy/ledger.hpp"

// An order names the batch of its latest attempt, and so costs its batch only a share of a counter. It gets a
// row in `requests` when that is not the whole story, as when a batch is sent again under a new name.

namespace order_proxy::db {

/// What one transaction changes about batches.
class BatchChanges {
 public:
  void add(const Commit& commit);
  /// For a request that made no attempt of its own.
  void add(RecordedRequest request);
  /// Within the caller's transaction. Each writer has counters of its own, as in `Counters`.
  void write(sql::Connection& connection, std::int64_t writer) const;

 private:
  struct Count {
    std::int64_t orders = 0;
    WallTime first_at = WallTime::max();
    WallTime last_at{};

    void extend_to(WallTime time);
  };

  Count& count_of(const Order& order) {
    return counts_[{order.batch, order.consumer, order.resource, order.state}];
  }

  std::map<std::tuple<std::string, ConsumerId, ResourceName, State>, Count> counts_;
  RequestChanges requests_;
};

}  // namespace order_proxy::db
