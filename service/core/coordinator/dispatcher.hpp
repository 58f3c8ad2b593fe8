#pragma once

#include <functional>
#include <map>

#include "core/coordinator/context.hpp"

namespace order_proxy {

/// Brings queued orders from the ledger to their runners, a bounded number at a time.
class Dispatcher {
 public:
  Dispatcher(Context& context, std::function<void(const DueOrder&)> dispatch)
      : context_(context), dispatch_(std::move(dispatch)), timer_(context.clock) {}

  /// `resources` is how many dispatchers share the memory account.
  void configure(std::size_t batch, std::size_t resources) {
    batch_ = batch;
    resources_ = resources;
  }
  /// While the queue is known to be empty, a tick costs nothing.
  void set_has_queue(bool has_queue) { has_queue_ = has_queue; }
  /// Looks for due orders now. Also offers orders that would be refused a slot, so that they can run out of
  /// time.
  void tick();
  /// Looks for due orders soon.
  void nudge();
  /// Brings the order to its runner, if there is room for it.
  void offer(const DueOrder& due);
  /// The fence's runner is gone, and with it the order's bytes.
  void forget(const FenceName& fence);

 private:
  void fetch(bool despite_refusal);
  void offer_some(const std::vector<DueOrder>& due, bool despite_refusal);

  Context& context_;
  std::function<void(const DueOrder&)> dispatch_;
  std::size_t batch_ = 0;
  std::size_t resources_ = 1;
  bool has_queue_ = true;
  std::map<FenceName, DueOrder> dispatched_;
  std::map<ConsumerId, std::size_t> bytes_by_consumer_;
  std::size_t bytes_ = 0;
  std::size_t strangers_bytes_ = 0;
  bool fetching_ = false;
  bool nudged_ = false;
  Timer timer_;
};

}  // namespace order_proxy
