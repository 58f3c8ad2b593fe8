#pragma once

#include <span>
#include <vector>

#include "core/protocol/effects.hpp"

// Every rule about orders, as a pure function: no I/O, no clock, no thread.
//
// The caller gives `take_step` a fence and what has happened to it. If the step changes the fence, the caller
// commits it, and only once that is durable acts on the effects and keeps the new memory. Otherwise it
// throws the whole step away, loads the fence again, and offers the same inputs once more.

namespace order_proxy::protocol {

Step take_step(Fence fence, Memory memory, std::span<const Input> inputs, const Environment& environment);

/// What to read from the ledger for all the requests that are yet to be answered.
Load what_to_load(const FenceName& name, std::span<const RequestPtr> requests);

/// The least of a fence that the next steps are likely to need. `consumers` are those with a request that is
/// yet to be answered, or with an order whose turn has come.
Excerpt excerpt_for(std::vector<ConsumerId> consumers, const Fence& known, const Memory& memory,
                    std::span<const Input> inputs, Scope scope);

/// The input for a request that has come. It notes what is known now, since the step that first sees the
/// request may be thrown away, and its order be cancelled before the next.
Arrived arrival_of(const Fence& fence, RequestPtr request);

/// Brings a memory that went with version `known` up to what was loaded, and returns the fence.
Fence absorb(Loaded loaded, Version known, Memory& memory);

/// How far the caller has come with the ledger on behalf of a request.
enum class LedgerWork {
  not_begun,  ///< No step has seen the request, so nothing can have been written for it.
  under_way,  ///< The ledger holds things up.
  done,
};

/// What to tell a request that can wait no more, judging by what is durable. It needs no write, so no
/// deadline ever waits for the ledger.
Reply overdue(const Fence& fence, const Memory& memory, const Request& request, LedgerWork work);

/// Whether something durable has been done for the request. If not, it may be turned away at any time.
bool is_engaged(const Memory& memory, const Request& request);

}  // namespace order_proxy::protocol
