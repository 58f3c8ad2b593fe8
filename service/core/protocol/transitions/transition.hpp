#pragma once

#include "core/protocol/amendments.hpp"
#include "core/protocol/next.hpp"
#include "core/protocol/step_builder.hpp"

namespace order_proxy::protocol {

/// The only writer of an order's state, and of all that outlives an attempt. It decides little: the stages,
/// the requests and the amendments do that. Each of its moves records an event.
class Transition {
 public:
  Transition(StepBuilder& step, const Order& order) : step_(step), order_(step.edit(order)) {}

  // by_stage.cpp

  void apply(Next next);
  /// Remembers what the result of a POST shows beyond its own attempt.
  void hear_post(const CallResult& result);

  // by_request.cpp

  /// Makes the request's order, or readies its settled order for another attempt. The caller then moves it
  /// on. References to the fence's other orders are void afterwards.
  static const Order& take_up(StepBuilder& step, const Request& request);
  /// Ties the request's `Idempotency-Key` to its payload, unless that has been done.
  void bind_key(const Request& request);
  /// The lookup for an order that was just taken up has found what may be an earlier attempt's order.
  void meet_straggler(Event event);
  /// Gives the order a place in the queue.
  void accept(const Request& request, std::int64_t stranger_bytes);
  /// Takes that place away again, since no request was told 202.
  void withdraw();
  void claim(const Request& request);
  void cancel(const Request& request);

  // by_operator.cpp

  void resolve(const Resolve& resolve, std::string detail);
  void erase_answer(std::string reason);
  void restore();
  void mark_missing();
  static void import(StepBuilder& step, const Import& import);
  static void expire(StepBuilder& step, WallTime before);

 private:
  /// References to the fence's other orders are void afterwards.
  static Order& create(StepBuilder& step, const ConsumerId& consumer, const Reference& reference);
  /// Checks the move against the table of legal ones, and forgets what does not hold in the new state.
  void move(State state, Event event);
  void forget_attempt();
  void forget_headers_unless_needed();
  /// Plans a second look. One that is planned for later already serves for both.
  void look_again_after(Duration time);
  void forget_look_for_straggler();
  void end_as_gone(Event event);
  /// The present attempt may have left an order, although it is taken to have left none.
  void suspect_attempt();
  /// A lookup has just shown that the legacy has no order with this reference.
  void note_reference_is_free();

  void to(Stay /*stay*/) {}
  void to(Post post);
  void to(Doubt doubt);
  void to(Created created);
  void to(Recovered recovered);
  void to(Confirm confirm);
  void to(Reject reject);
  void to(Requeue requeue);
  void to(Remove remove);
  void to(Borrow borrow);
  void to(Sighted sighted);
  void to(Conclude conclude);
  void to(Removed removed);
  void to(NeverArrived never_arrived);
  void to(EndSecondLook end);
  void to(Stick stick);

  StepBuilder& step_;
  Order& order_;
  Progress& progress_ = order_.progress;
};

inline void apply(StepBuilder& step, const Order& order, Next next) {
  Transition(step, order).apply(std::move(next));
}

}  // namespace order_proxy::protocol
