#pragma once

#include "core/protocol/next.hpp"
#include "core/protocol/step_builder.hpp"

// Which credential a call carries, and which to try when the legacy refuses it (rules 5 and 8). This file
// owns `Progress::borrowing` and `Watch::borrowed`.

namespace order_proxy::protocol {

/// The headers for a call that is about to be made for the order.
std::shared_ptr<const Envelope> envelope_for(StepBuilder& step, const Order& order, Verb verb);

/// Whether the order's DELETE must carry its consumer's client keys, and not the proxy's own credential.
bool needs_consumers_authority(const StepBuilder& step, const Order& order);

/// Notes that the legacy has refused the credential of the last such call, so that later calls carry the
/// newest of its grant. Returns whether there is a credential left to try. The caller records an event.
bool note_refusal(StepBuilder& step, const Order& order, Verb verb, const CallResult& result);

/// A queued order's POST or lookup was `unauthorized`. Returns nothing if that is the last word on the order.
std::optional<Requeue> requeue_for_credential(StepBuilder& step, const Order& order, Verb verb,
                                              const CallResult& result);

/// A lookup outside a removal has ended. Returns whether it is to be made again with a newer credential.
bool look_again_with_newest(StepBuilder& step, const Order& order, const CallResult& result);

/// The legacy has refused the credential of a removal's call. Says which to try next, if any is left.
Next try_another_credential(StepBuilder& step, const Order& order, Verb verb, const CallResult& result);

/// The order waits until its consumer brings a newer credential.
void await_credential(StepBuilder& step, const Order& order);
/// The order has just become stuck. If that is for want of a credential, its consumer's next one frees it.
void await_credential_if_stuck(StepBuilder& step, const Order& order);
/// Lets an order go on if the credential that it awaits has come.
Next take_awaited_credential(StepBuilder& step, const Order& order);

/// Frees an order that is stuck for want of a credential, if the request brings another.
Next lend_credential(const Order& order, Waiter& waiter);

}  // namespace order_proxy::protocol
