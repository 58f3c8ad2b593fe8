#include "core/protocol/invariants.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace order_proxy::protocol {

// The table of transitions. A test holds the diagram in docs/rules.md to it.
bool is_legal_move(State from, State to) {
  using enum State;
  const auto one_of = [to](std::initializer_list<State> states) {
    return std::ranges::count(states, to) > 0;
  };
  const bool to_no_order = one_of({rejected, compensated, not_sent});
  switch (from) {
    case queued: return to_no_order || one_of({pending, stuck});
    case pending: return to_no_order || one_of({in_doubt, confirmed, unclaimed, compensating, queued, stuck});
    case in_doubt: return to_no_order || one_of({pending, confirmed, unclaimed, compensating, queued, stuck});
    case unclaimed: return one_of({confirmed, compensating, stuck});
    case compensating: return one_of({compensated, confirmed, queued, stuck});
    case stuck: return one_of({compensating});
    case confirmed: return one_of({compensating, stuck});
    case rejected:
    case compensated:
    case not_sent: return one_of({pending, queued, stuck, compensating});
  }
  std::abort();
}

std::optional<std::string_view> broken_invariant(const Order& order) {
  const Progress& progress = order.progress;
  const bool is_at_rest =
      order.state == State::queued || (is_settled(order.state) && order.state != State::confirmed);
  const bool has_open_delete = std::ranges::count(progress.open_calls, Verb::remove, &OpenCall::verb) > 0;
  const auto implies = [](bool condition, bool consequence) { return !condition || consequence; };
  const std::initializer_list<std::pair<bool, std::string_view>> invariants = {
      {(order.state == State::stuck) == order.stuck_reason.has_value(),
       "an order has a reason just when it is stuck"},
      {implies(order.state == State::queued, progress.unsettled.queue_entry.has_value()),
       "a queued order has a queue entry"},
      {progress.unsettled.queue_entry.has_value() == (order.body != nullptr),
       "a body is kept just for a queue entry"},
      {implies(phase_of(order.state) == Phase::active || order.state == State::queued,
               order.envelope != nullptr),
       "an order that needs calls has the headers for them"},
      {implies(is_settled(order.state), !progress.unsettled.queue_entry &&
                                            progress.unsettled.cancellation == Cancellation::none &&
                                            progress.removal == Removal{}),
       "a settled order has nothing left to do"},
      {implies(is_settled(order.state), (order.envelope != nullptr) == progress.second_look_at.has_value()),
       "a settled order keeps its headers just for a second look"},
      {implies(progress.borrowing.is_waiting,
               progress.borrowing.refused && !is_settled(order.state) &&
                   progress.unsettled.cancellation != Cancellation::of_confirmed),
       "an order awaits a credential only after a refusal, and never to cancel a confirmed one"},
      {implies(is_at_rest, progress.open_calls.empty()),
       "no call is open for an order that is said not to exist"},
      {implies(has_open_delete, order.state == State::compensating || order.state == State::stuck),
       "a DELETE is open only for an order that is being removed"},
      {implies(order.state == State::unclaimed, order.answer && !progress.unsettled.queue_entry),
       "an unclaimed order has an answer, and was not accepted with 202"},
      {implies(order.state == State::confirmed, order.tombstone == (order.answer == nullptr)),
       "a confirmed order has its answer, or is a tombstone"},
  };
  for (const auto& [holds, sentence] : invariants) {
    if (!holds) return sentence;
  }
  return std::nullopt;
}

void require(bool holds, std::string_view sentence) {
  if (holds) return;
  fmt::print(stderr, "order-proxy has a bug, and stops. It should always hold that {}.\n", sentence);
  std::abort();
}

}  // namespace order_proxy::protocol
