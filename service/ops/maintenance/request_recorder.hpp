#pragma once

#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "db/ledger/store.hpp"
#include "order_proxy/observer.hpp"

namespace order_proxy {

/// Puts into the ledger what no order's commit does: that requests were turned away, and that a batch sent
/// an order without making an attempt. It writes a few times a second, from a thread and a connection of its
/// own and without a sync. So no request waits for it, and a crash may lose its last moment.
class RequestRecorder final : public Observer {
 public:
  explicit RequestRecorder(db::Store store);

  void recorded(const Order& order, const Event& event) override;
  void answered(const Request& request, const Reply& reply, int status) override;
  void breaker_changed(const ConsumerId& consumer, bool open) override;

 private:
  struct Holdup {
    std::string cause;
    std::int64_t requests = 0;
    WallTime first_at{};
    WallTime last_at{};
  };
  struct Notes {
    std::vector<db::BatchEntry> entries;
    db::Counters counters;
    std::map<ConsumerId, Holdup> holdups;
    /// When each consumer's order last got through to the legacy. The empty name stands for any consumer.
    std::map<ConsumerId, WallTime> passed;
    /// Requests whose 202 is for an order of their own, which its commit has counted already.
    std::set<std::string> accepted;
  };

  void hold_up(const ConsumerId& consumer, std::string_view cause, int requests);
  void run(const std::stop_token& stop);
  void write(const Notes& notes);

  db::Store store_;
  std::int64_t writer_;
  std::mutex mutex_;
  Notes notes_;
  std::jthread thread_;
};

/// Removes what a `RequestRecorder` wrote before this time, and batches that have no order left.
void forget_requests(sql::Connection& connection, WallTime before, const std::stop_token& stop);

}  // namespace order_proxy
