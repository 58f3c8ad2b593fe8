#pragma once

#include "core/protocol/effects.hpp"
#include "core/protocol/fence.hpp"

// Making lookups. lookups.cpp also holds the methods of `Lookup` and `OrderLookup`, from memory.hpp.

namespace order_proxy::protocol {

/// Gives the result to the lookup whose call it ends, if that lookup has not been forgotten.
void hear_lookup(Memory& memory, const CallEnded& ended);

/// Gives the request the lookup that an earlier request of its kind has left, if there is one.
void take_over_lookup(StepBuilder& step, Waiter& waiter);
void forget_abandoned_lookups(StepBuilder& step);

/// A POST under this party's fence has been sent or has closed, so earlier lookups prove nothing (rule 3).
void void_lookups(StepBuilder& step, Party party);

}  // namespace order_proxy::protocol
