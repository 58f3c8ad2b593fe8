#pragma once

#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "core/protocol/memory.hpp"
#include "order_proxy/policy.hpp"

// What goes into a step of the protocol, and what comes out of it.

namespace order_proxy::protocol {

struct Arrived {
  RequestPtr request;
  /// How often its order had been cancelled in the first load after the request came. See `arrival_of`.
  int cancellations = 0;
};
/// The consumer closed its side of the connection. It may or may not still read.
struct HungUp {
  RequestPtr request;
};
/// The caller has answered the request itself, with `overdue`.
struct Departed {
  RequestPtr request;
  /// If false, the request was told that nothing was done, whatever has been committed since.
  bool was_engaged = false;
  /// Its lookup is then not kept for a repeat: a failing ledger refuses requests as fast as they come.
  bool waited_for_ledger = false;
};
struct CallEnded {
  CallId id;
  CallResult result;
};
/// It is a queued order's turn, or the credential that an order awaits has come.
struct Dispatched {
  OrderId order = 0;
  ConsumerId consumer;
};
using Input = std::variant<Arrived, HungUp, Departed, CallEnded, Dispatched>;

/// Calls need a slot, and take it before their intent is written, so that no intent grows old in a line.
enum class Lane { order, queue, removal };

struct PermitRequest {
  ConsumerId consumer;
  Lane lane = Lane::order;
  auto operator<=>(const PermitRequest&) const = default;
};

struct Refused {
  enum class Cause { breaker, retry_after };

  Cause cause = Cause::breaker;
  Duration wait{};
};

/// The reply to a request for a permit. A request that is still in line has no reply yet.
struct Slot {
  PermitRequest request;
  std::optional<Refused> refused;
};

struct Environment {
  const Policy& policy;
  Instant now;
  WallTime wall;  ///< For the audit trail.
  /// For the times that the ledger stores to act on, such as `QueueEntry::due_at`.
  WallTime ledger_time = wall;
  std::uint64_t entropy = 0;  ///< For jitter.
  OrderId fresh_id = 0;       ///< The first of as many unused ids as there are requests.
  bool draining = false;
  bool paused = false;
  Duration usual_latency{};  ///< How long an order's lookup and POST have lately taken together.
  std::span<const Slot> slots;
  const NewestCredentials* credentials = nullptr;
  /// The legacy ids of the DELETEs that this process has sent, and heard no final answer to.
  const std::multiset<std::string>* unanswered_deletes = nullptr;
};

struct Answer {
  RequestPtr request;
  Reply reply;
};

struct Send {
  CallId id;
  Call call;
  PermitRequest permit;
  /// If this request has been answered by the time the intent is durable, it was told that nothing was
  /// sent. The caller then reports the call as unsent.
  RequestPtr on_behalf_of;
};

struct Effects {
  std::vector<Answer> answers;
  std::vector<Send> sends;
  std::vector<PermitRequest> wants;  ///< Every slot that the fence needs now.
  std::vector<PermitRequest> holds;  ///< Slots to keep after their lookup, for the call that follows it.
  std::optional<Instant> wake;       ///< When to step again, if nothing happens before.
};

struct Step {
  Fence fence;  ///< Still under its old version. It has changed if and only if there are writes.
  Memory memory;
  Writes writes;
  Effects effects;

  [[nodiscard]] bool changes_fence() const {
    return !writes.events.empty() || !writes.bindings.empty() || !writes.forgotten.empty();
  }
};

/// Thrown by `take_step` where a rule has to know more than the fence's excerpt holds. The caller loads the
/// whole fence, and offers the same inputs again.
struct NeedsWholeFence {};
/// Thrown likewise where a rule needs `Loaded::latest_confirmed` for this consumer.
struct NeedsControls {
  ConsumerId consumer;
};

}  // namespace order_proxy::protocol
