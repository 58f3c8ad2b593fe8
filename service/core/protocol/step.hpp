#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <variant>
#include <vector>

#include "order_proxy/ledger.hpp"
#include "order_proxy/legacy.hpp"
#include "order_proxy/policy.hpp"
#include "order_proxy/request.hpp"

// Every rule about orders, as a pure function: no I/O, no clock, no thread.
//
// The caller gives `take_step` a fence and what has happened to it. If the step changes the fence, the caller
// commits it, and only once that is durable acts on the effects and keeps the new memory. Otherwise it
// throws the whole step away, loads the fence again, and offers the same inputs once more.

namespace order_proxy::protocol {

using RequestPtr = std::shared_ptr<const Request>;

/// Names a call among those of one fence in one process. A lookup belongs to no order: its `order` is 0.
struct CallId {
  OrderId order = 0;
  int serial = 0;
  bool operator==(const CallId&) const = default;
};

struct Arrived {
  RequestPtr request;
  int cancellations = 0;  ///< Of its order, in the first load after it came. See `arrival_of`.
};
/// The consumer closed its side of the connection. It may or may not still read.
struct HungUp {
  RequestPtr request;
};
/// The caller has answered the request itself, with `overdue`.
struct Departed {
  RequestPtr request;
  /// If not, it was told that nothing was done, whatever has been committed since.
  bool was_engaged = false;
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

/// A lookup is never durable: what it shows holds only as long as nobody else writes the fence, and no POST
/// under the fence is sent or closes.
struct Lookup {
  /// Of its calls. One that is overdue is heard out while another is made, and the first result counts.
  std::vector<int> serials;
  Instant overdue_at;
  std::optional<CallResult> result;
};

/// A lookup whose request has been answered. A repeat takes it over, or it would never outlast a slow legacy.
struct AbandonedLookup {
  ConsumerId consumer;
  Reference reference;
  Headers client_keys;
  Lookup lookup;
};

/// A request that has not been answered yet.
struct Waiter {
  enum class Role {
    newcomer,  ///< Nothing durable has been done for it.
    joined,    ///< It waits for the outcome of an attempt, up to its whole deadline.
    sender,    ///< The same, and a POST carries its own bytes.
    accepted,  ///< What it asked is durable, so it can be told 202.
    answered,
  };

  RequestPtr request;
  Instant since;
  Role role = Role::newcomer;
  bool hung_up = false;
  bool lent = false;      ///< Its credential has been offered to a stuck order.
  int cancellations = 0;  ///< Of its order, when it arrived.
  std::optional<Lookup> lookup;

  [[nodiscard]] bool awaits_outcome() const { return role == Role::joined || role == Role::sender; }
  [[nodiscard]] bool is_engaged() const { return awaits_outcome() || role == Role::accepted; }
};

/// When an open call closes, by this process's clock. Empty while we listen for its answer ourselves.
struct Window {
  CallId call;
  std::optional<Instant> closes_at;
};

/// What the last lookup showed, for as long as that can be acted on.
enum class Sight {
  none,
  absent,
  ours,                ///< A sighting: see rule 4.
  ours_at_delete_url,  ///< A sighting by the very path that the DELETE will take.
};

/// What this process knows of one round of an order, beyond the record.
struct Watch {
  int round = 0;
  Instant since;            ///< When this process first saw the round.
  bool dispatched = false;  ///< It is this queued order's turn.
  std::optional<Instant> overdue_at;
  std::optional<Instant> claim_until;
  std::optional<Instant> doubt_until;
  int retries = 0;  ///< The count for which `retry_at` was drawn.
  Instant retry_at;

  std::optional<Lookup> lookup;
  Sight sight = Sight::none;
  int fruitless_looks = 0;
  std::optional<Instant> look_at;    ///< Of the next look, if the last was fruitless.
  bool has_seen_all_closed = false;  ///< Of the POSTs of an attempt that is being recovered.
  std::optional<Meaning> to_verify;  ///< The result of the last DELETE, until the lookup has had its say.

  /// `NewestCredential::since` of what the last call with each verb has carried, unless that was the order's
  /// own.
  std::map<Verb, WallTime> borrowed;

  std::optional<CallResult> heard;             ///< The last result, as it came, for those who waited for it.
  std::shared_ptr<const Response> first_hand;  ///< `Order::answer` with its cookies, for the sender.
  /// The requests that asked to queue the order, as long as it may be that none of them has been told 202.
  std::vector<std::weak_ptr<const Request>> awaiting_202;
};

/// What a process knows of a fence beyond its record. A crash may take it at any time.
struct Memory {
  std::vector<Waiter> waiters;
  std::vector<Window> windows;
  std::map<OrderId, Watch> watches;
  std::vector<AbandonedLookup> abandoned;
  int lookups = 0;
  std::vector<KeyBinding> bindings;
  std::map<ConsumerId, std::int64_t> backlogs;
  std::set<ConsumerId> strangers;
  std::int64_t stranger_bytes = 0;
  bool awaits_import = false;
  int epoch = 0;
};

/// Calls need a slot, and take it before their intent is written, so that no intent grows old in a line.
enum class Lane { order, queue, compensation };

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

/// The reply to a request for a permit. One that is still in line has none.
struct Slot {
  PermitRequest request;
  std::optional<Refused> refused;
};

struct Environment {
  const Policy& policy;
  Instant now;
  WallTime wall;
  std::uint64_t entropy = 0;  ///< For jitter.
  OrderId fresh_id = 0;       ///< The first of as many unused ids as there are requests.
  bool draining = false;
  bool paused = false;
  Duration usual_latency{};  ///< Of an order's calls together, lately.
  std::span<const Slot> slots;
  const NewestCredentials* credentials = nullptr;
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

  [[nodiscard]] bool changes_fence() const { return !writes.events.empty() || !writes.forgotten.empty(); }
};

/// Thrown by `take_step` where a rule has to know more than the fence's excerpt holds. The caller loads the
/// whole fence, and offers the same inputs again.
struct NeedsWholeFence {};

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
