#pragma once

#include "core/protocol/step_builder.hpp"

// The intents of POSTs and DELETEs, and when such a call is open (rule 1). This file owns
// `Progress::open_calls` and `Memory::windows`.

namespace order_proxy::protocol {

/// Opens the call and asks for it to be sent. Returns the event of its intent, which the caller records.
[[nodiscard]] Event open_call(StepBuilder& step, const Order& order, Call call, Lane lane,
                              RequestPtr on_behalf_of = nullptr);

/// Closes the call that has ended, or lets its window run if it may still take effect. Returns its verb, or
/// nothing if the record has closed the call already.
std::optional<Verb> end_call(StepBuilder& step, const Order& order, int serial, const CallResult& result);
void close_call(StepBuilder& step, const Order& order, int serial);

/// Closes the calls whose windows have passed. It stops at a call whose sender has died, and returns the
/// event of that. The caller records the event and calls again.
std::optional<Event> run_windows(StepBuilder& step, const Order& order);

}  // namespace order_proxy::protocol
