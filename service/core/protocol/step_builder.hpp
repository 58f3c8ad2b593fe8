#pragma once

#include <string>

#include "core/protocol/effects.hpp"

namespace order_proxy::protocol {

/// A step while it is being made. Every rule is written in these few operations.
///
/// Rules see the fence as `const`. They can write only the parts of an order that this class hands out.
/// Everything else, and the state above all, can be written only by `Transition`.
class StepBuilder {
 public:
  StepBuilder(Fence fence_before, Memory memory_before, const Environment& environment);
  StepBuilder(const StepBuilder&) = delete;
  StepBuilder& operator=(const StepBuilder&) = delete;

  const Policy& policy;
  const Instant now;
  const WallTime wall;
  const WallTime ledger_time;
  const bool draining;
  const bool paused;
  const Duration usual_latency;
  const Fence& fence = fence_;
  Memory memory;

  /// Records an event that leaves the order in its state. A change of an order is durable only if the same
  /// step records an event.
  void note(const Order& order, Event event) { record(order, std::move(event), false); }

  // What a stage may write: the present attempt with its id and answer, the removal, and the place in the
  // queue.
  Attempt& attempt(const Order& order) { return edit(order).progress.attempt; }
  Removal& removal(const Order& order) { return edit(order).progress.removal; }
  QueueEntry& queue_entry(const Order& order) { return edit(order).progress.unsettled.queue_entry.value(); }
  void keep_id(const Order& order, std::string legacy_id) { edit(order).legacy_id = std::move(legacy_id); }
  void keep_answer(const Order& order, std::shared_ptr<const Response> answer);

  // What calls.cpp and credentials.cpp own.
  int next_serial(const Order& order) { return ++edit(order).progress.calls; }
  std::vector<OpenCall>& open_calls(const Order& order) { return edit(order).progress.open_calls; }
  void note_unanswered_delete(const Order& order) { edit(order).progress.had_unanswered_delete = true; }
  Borrowing& borrowing(const Order& order) { return edit(order).progress.borrowing; }

  Watch& watch(const Order& order);
  /// The newest credential of the order's grant, or null if none is known.
  [[nodiscard]] const NewestCredentials::value_type* newest_credential(const Order& order) const {
    return credentials_ != nullptr ? newest_for(*credentials_, order.grant()) : nullptr;
  }
  /// Whether this process has sent a DELETE for this id that may still land.
  [[nodiscard]] bool has_unanswered_delete(const std::string& legacy_id) const {
    return unanswered_deletes_ != nullptr && unanswered_deletes_->contains(legacy_id);
  }

  void answer(Waiter& waiter, Reply reply);
  void send(Send send);
  /// Keeps the lookup of a request that has stopped waiting for it, for a repeat.
  void abandon_lookup(Waiter& waiter);

  /// The slot for this request, or null while it is in line or calls are paused.
  const Slot* slot(const PermitRequest& request);
  /// Keeps the slot of a lookup that is under way.
  void hold(const PermitRequest& request) { effects_.holds.push_back(request); }
  /// Whether the time has come. If not, there will be a step when it does.
  bool reached(Instant time);
  std::uint64_t random();
  /// A random delay in the upper half of `first`, doubled `doublings` times, kept within the bounds.
  Duration backoff(Duration first, int doublings, Duration most);

  /// Begins a pass over the rules. Only the last pass says what the fence is waiting for.
  void begin_pass();
  /// Asks for one more pass, after a change to the memory alone.
  void pass_again() { ++changes_of_memory_; }
  /// Grows whenever a rule does something that may enable another.
  [[nodiscard]] std::size_t moves() const {
    return writes_.events.size() + effects_.answers.size() + changes_of_memory_;
  }
  /// Checks the invariants of every order that has changed.
  Step finish() &&;

 private:
  friend class Transition;

  /// `order` is one of the fence's, which this class owns.
  Order& edit(const Order& order) { return fence_.orders.at(&order - fence_.orders.data()); }
  void record(const Order& order, Event event, bool changed_state);

  Fence fence_;
  Writes writes_;
  Effects effects_;
  std::vector<Slot> slots_;
  const NewestCredentials* credentials_;
  const std::multiset<std::string>* unanswered_deletes_;
  std::uint64_t entropy_;
  OrderId fresh_id_;
  std::size_t changes_of_memory_ = 0;
};

/// The line of the audit trail for the result of a call.
Event event_of(Verb verb, const CallResult& result);

}  // namespace order_proxy::protocol
