#pragma once

#include <string>

#include "core/protocol/step.hpp"

namespace order_proxy::protocol {

/// A step while it is being made. Every rule is written in these few operations.
class StepBuilder {
 public:
  StepBuilder(Fence fence_before, Memory memory_before, const Environment& environment);

  const Policy& policy;
  const Instant now;
  const WallTime wall;
  const bool draining;
  const bool paused;
  const Duration usual_latency;
  Fence fence;
  Memory memory;
  Writes writes;

  /// Adds an order to the fence. References to the other orders are void afterwards.
  Order& create(const ConsumerId& consumer, const Reference& reference, State state = State::not_sent);
  /// Records an event, and checks the move against the table of transitions. Every change comes with one.
  void move(Order& order, State state, Event event);
  void note(Order& order, Event event) { move(order, order.state, std::move(event)); }
  Watch& watch(const Order& order);
  /// Null if none is known.
  [[nodiscard]] const NewestCredential* newest_credential(const ConsumerId& consumer) const;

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
    return writes.events.size() + effects_.answers.size() + changes_of_memory_;
  }
  /// Checks the invariants of every order that has changed.
  Step finish() &&;

 private:
  Effects effects_;
  std::vector<Slot> slots_;
  const NewestCredentials* credentials_;
  std::uint64_t entropy_;
  OrderId fresh_id_;
  std::size_t changes_of_memory_ = 0;
};

}  // namespace order_proxy::protocol
