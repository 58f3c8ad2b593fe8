#pragma once

#include "core/protocol/next.hpp"
#include "core/protocol/step_builder.hpp"

// The stages of an order. Each stage writes only its own part of the order and of its `Watch`, says what is
// next, and calls no other stage.

namespace order_proxy::protocol {

// queued.cpp: the order was accepted with 202, and waits for an attempt.

Next try_from_queue(StepBuilder& step, const Order& order);

// posting.cpp: the order is `pending` or `in_doubt`, and an answer may bring its outcome (rule 2).

/// What the result of a POST means for this order, given its past and the settings.
CallResult reinterpret(StepBuilder& step, const Order& order, CallResult result);
Next on_post_ended(StepBuilder& step, const Order& order, const CallResult& result);
/// Notices that the deadline has passed, or the last POST's window.
Next time_the_post(StepBuilder& step, const Order& order);

// recovering.cpp: the order is `pending` or `in_doubt`, and the lookup may bring its outcome.

Next look_for_outcome(StepBuilder& step, const Order& order);
/// A repeat has begun to wait for the outcome. It need not wait out the backoff, nor trust an old look.
void look_afresh(StepBuilder& step, const Order& order);
/// Whether the attempt's POST may be sent once more, although an earlier one is open.
bool may_send_again(StepBuilder& step, const Order& order);

// unclaimed.cpp: the order was created after its consumer had stopped waiting (rule 2).

bool can_be_claimed(StepBuilder& step, const Order& order);
Next await_claim(StepBuilder& step, const Order& order);

// removing.cpp and absence.cpp: the order is `compensating` (rules 3, 4, 5 and 7).

Next advance_removal(StepBuilder& step, const Order& order);
Next on_delete_ended(StepBuilder& step, const Order& order, const CallResult& result);

// checking.cpp: the order is settled, and a second look is to check that (rule 6).

Next take_second_look(StepBuilder& step, const Order& order);

}  // namespace order_proxy::protocol
