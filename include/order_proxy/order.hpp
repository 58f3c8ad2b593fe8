#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "order_proxy/meaning.hpp"
#include "order_proxy/message.hpp"
#include "order_proxy/values.hpp"

// What the ledger holds. Only the protocol changes these values.

namespace order_proxy {

enum class State {
  queued,        ///< Accepted with 202, waiting for its next attempt.
  pending,       ///< POST open, within the deadline.
  in_doubt,      ///< POST open, consumer told to retry.
  unclaimed,     ///< Created, but its consumer had stopped waiting.
  compensating,  ///< DELETE due, open or being retried.
  stuck,         ///< Needs an operator.
  confirmed,     ///< Settled: the order exists.
  rejected,      ///< Settled: the legacy refused it.
  compensated,   ///< Settled: purged without a trace.
  not_sent,      ///< Settled: no byte reached the legacy.
};
template <>
inline constexpr auto kNames<State> =
    std::to_array<std::string_view>({"queued", "pending", "in_doubt", "unclaimed", "compensating", "stuck",
                                     "confirmed", "rejected", "compensated", "not_sent"});

enum class Phase {
  waiting,  ///< It rests in the ledger until its turn comes, or an operator does.
  active,   ///< Some process is working on it.
  settled,  ///< Its outcome is known.
};

constexpr Phase phase_of(State state) {
  switch (state) {
    case State::queued:
    case State::stuck: return Phase::waiting;
    case State::pending:
    case State::in_doubt:
    case State::unclaimed:
    case State::compensating: return Phase::active;
    case State::confirmed:
    case State::rejected:
    case State::compensated:
    case State::not_sent: return Phase::settled;
  }
  std::abort();
}

constexpr bool is_settled(State state) {
  return phase_of(state) == Phase::settled;
}

/// Whether an attempt has sent a POST, and its outcome is not known yet.
constexpr bool is_posting(State state) {
  return state == State::pending || state == State::in_doubt;
}

enum class Channel { status, webhook };

/// A consumer is shown the legacy's id only once it will stay true: an unclaimed order, say, is about to be
/// purged. A webhook also names the order that was purged. A status does not, since a consumer may take any
/// id in it for its order's.
constexpr bool shows_legacy_id(State state, Channel channel) {
  return state == State::confirmed || (state == State::compensated && channel == Channel::webhook);
}

/// Why an order is stuck. Users know it as its "trouble". `protocol::advice` says what to do about each.
enum class StuckReason {
  other_order,
  held,
  not_imported,
  restored,
  route_changed,
  unauthorized,
  refused,
  not_found,
  hidden_from_service,
  no_id,
  straggler,
  not_addressable,
  not_identified,
  not_deleted,
  replayed,
  missing,
  cannot_delete,
  not_understood,
};
template <>
inline constexpr auto kNames<StuckReason> = std::to_array<std::string_view>(
    {"other_order", "held", "not_imported", "restored", "route_changed", "unauthorized", "refused",
     "not_found", "hidden_from_service", "no_id", "straggler", "not_addressable", "not_identified",
     "not_deleted", "replayed", "missing", "cannot_delete", "not_understood"});

enum class Scope { global, consumer };
template <>
inline constexpr auto kNames<Scope> = std::to_array<std::string_view>({"global", "consumer"});

enum class Verb { post, lookup, purge };
template <>
inline constexpr auto kNames<Verb> = std::to_array<std::string_view>({"POST", "GET", "DELETE"});

/// A POST or DELETE that may still take effect.
struct OpenCall {
  int serial = 0;
  Verb verb = Verb::post;
  Duration window{};      ///< `--settle` as its sender had it. Nobody waits less.
  bool listening = true;  ///< As far as the ledger knows, its sender may yet hear the answer.

  bool operator==(const OpenCall&) const = default;
};

/// What shows that the legacy has had the order of the last attempt.
enum class Evidence {
  none,
  /// A lookup has found an order with its reference, which need not be ours. Or the legacy has said "created"
  /// in what may be the replay of an old answer.
  seen,
  ours,  ///< Our POST is known to have created it. With less, a DELETE is blind.
};

enum class Cancellation {
  none,
  of_unsettled,
  of_confirmed,  ///< If the legacy refuses it, the order is confirmed again.
};

/// How far one removal of an order has come. An order is being removed while it is `compensating`.
struct Removal {
  /// What is known to have become of the order. Once there is a finding, the order only waits for its open
  /// calls to close.
  enum class Finding {
    none,
    absent,  ///< The legacy does not have the order, although no DELETE was seen to remove it.
    gone,    ///< A DELETE removed the order, or an operator says that it is gone.
    exists,  ///< An operator says that the order exists.
  };
  /// The most that any DELETE of this removal has achieved.
  enum class Deletion { none, may_have_worked, deleted };
  /// Whose client keys the calls carry: the consumer's, or those of `--compensation-headers-file`.
  enum class Credential { own, service };

  Finding finding = Finding::none;
  Deletion deletion = Deletion::none;
  Credential credential = Credential::own;
  int retries = 0;        ///< Calls that decided nothing. Each makes the backoff longer.
  bool approved = false;  ///< An operator asked for this DELETE.
  int borrowed = 0;       ///< How many of its consumer's newer credentials the removal has tried.
  /// A lookup with the removal's present credential has shown the order, so that lookup is not blind to it.
  bool sighted = false;
  bool began_after_gap = false;  ///< The removal began when the order's history might already be missing.

  void achieve(Deletion at_least) { deletion = std::max(deletion, at_least); }
  bool operator==(const Removal&) const = default;
};

/// An order's place in the queue, from the 202 that accepted the order until it is settled.
struct QueueEntry {
  int spent = 0;     ///< Attempts that may have left something at the legacy.
  int refusals = 0;  ///< Tries that left nothing, but count against `--max-attempts` all the same.
  int outages = 0;   ///< Tries in a row that left nothing, and do not count.
  WallTime due_at{};
  WallTime give_up_at{};
  std::int64_t stranger_bytes = 0;  ///< The order's size, if it counts against `--max-stranger-bytes`.

  bool operator==(const QueueEntry&) const = default;
};

/// The latest attempt to place an order.
struct Attempt {
  int posts = 0;           ///< How many POSTs it has sent: more than one only under `--atomic-create`.
  std::uint64_t key = 0;   ///< A random number for `Call::attempt_key`.
  bool looked_up = false;  ///< A lookup showed the reference to be free before the first POST.
  Evidence evidence = Evidence::none;
  bool by_search = false;  ///< That lookup was a search, so a 404 to a later one is no miss.

  void learn(Evidence at_least) { evidence = std::max(evidence, at_least); }
  bool operator==(const Attempt&) const = default;
};

/// What consumers have asked for an order that is not settled yet.
struct Unsettled {
  Cancellation cancellation = Cancellation::none;
  std::optional<QueueEntry> queue_entry;
  std::optional<int> cancelled_in;  ///< `Loaded::epoch` when the consumer last asked to cancel the order.

  bool operator==(const Unsettled&) const = default;
};

/// How an order stands with its consumer's newer credentials. This is forgotten with the order's headers.
struct Borrowing {
  /// Set once the legacy has refused the order's own credential. From then on the order's calls carry its
  /// consumer's newest. The value is the `since` of the newest credential that was refused too, or zero.
  std::optional<WallTime> refused;
  bool is_waiting = false;      ///< The order cannot go on until its consumer brings a newer credential.
  std::optional<Digest> grant;  ///< `Request::grant` of the request that placed the order.
  std::optional<WallTime> expires_at;  ///< When the token of that request expires.

  bool operator==(const Borrowing&) const = default;
};

/// What an order's earlier attempts have left to remember.
struct Past {
  bool found_nothing = false;  ///< An attempt was never seen at the legacy, so its POST might still land.
  bool met_existing = false;   ///< The legacy had the reference already, and nothing has shown it free since.
  /// Set once an attempt has been removed: the id that it had, or an empty text if that is not known.
  std::optional<std::string> purged_id;
  /// The payload of the attempts that may have left an order after all, or zeros if they had several.
  std::optional<Digest> suspect_payload;
  bool was_refused = false;  ///< A POST was refused, and no lookup has shown since that it saved nothing.
  /// How many attempts in a row were answered with a success that the settings cannot read.
  int misread_answers = 0;
  bool settled_by_verdict = false;  ///< An operator has had the last word, so another verdict may correct it.

  bool operator==(const Past&) const = default;
};

/// A `Progress::epoch` that no ledger has, so that no DELETE goes out for the order until an operator says
/// so. A migration gives it to orders whose fences it has merged.
inline constexpr int kNoEpoch = -1;

/// The protocol's own notes on an order, of no interest to an audit. They are grouped by how long they hold,
/// so that forgetting a group is resetting one member.
struct Progress {
  // These hold for as long as the order is in the ledger.
  int calls = 0;          ///< The serial number of the last POST or DELETE.
  int events = 0;         ///< The number of the last event.
  int round = 0;          ///< Grows when the order starts afresh, which voids the timers that processes hold.
  int cancellations = 0;  ///< How often the order has been cancelled.
  int epoch = 0;          ///< `Loaded::epoch` when the order was last sent, cancelled or resolved.
  std::string route;      ///< `Policy::route` when the order was last sent.
  std::vector<OpenCall> open_calls;
  bool had_unanswered_delete =
      false;  ///< A DELETE may have outlived its window, and could hit a later order.
  /// Digests of the names in the query that a confirmed order was sent with. Until then its headers hold
  /// them.
  std::vector<Digest> query_names;
  std::optional<Digest> account;  ///< `Request::account` of the request that placed the order.
  Past past;
  std::optional<WallTime> second_look_at;  ///< When the lookup is to check how the order has settled.

  Borrowing borrowing;  ///< Holds while the order keeps its headers.
  Unsettled unsettled;  ///< Holds until the order is settled.
  Attempt attempt;      ///< Holds for one attempt.
  Removal removal;      ///< Holds for one removal.

  bool operator==(const Progress&) const = default;
};

/// One consumer's order under one reference, through all its attempts.
struct Order {
  OrderId id = 0;
  ConsumerId consumer;
  Reference reference;
  Scope scope = Scope::global;
  State state = State::not_sent;
  std::optional<StuckReason> stuck_reason;
  bool tombstone = false;  ///< Confirmed, but its answer is not kept.
  int attempts = 0;
  std::string legacy_id;
  std::string batch;
  std::string request_id;  ///< Of the request that last set the order in motion.
  WallTime created_at{};
  WallTime updated_at{};
  Digest payload{};
  std::optional<Digest> key;
  Progress progress;

  std::shared_ptr<const Envelope> envelope;  ///< Until the order is settled, and has had any second look.
  Body body;                                 ///< Only with a queue entry: otherwise a repeat brings it.
  std::shared_ptr<const Response> answer;

  /// It stands for an order that the legacy has from elsewhere, and counts for every consumer.
  [[nodiscard]] bool is_import() const { return consumer.text.empty(); }
  [[nodiscard]] const std::optional<QueueEntry>& queue_entry() const {
    return progress.unsettled.queue_entry;
  }
  [[nodiscard]] Cancellation cancellation() const { return progress.unsettled.cancellation; }
  [[nodiscard]] bool is_cancelled() const { return cancellation() != Cancellation::none; }
  [[nodiscard]] bool awaits_credential() const { return progress.borrowing.is_waiting; }
  [[nodiscard]] Grant grant() const { return {consumer, progress.borrowing.grant}; }
  /// When a queued order is next tried. One that awaits a credential is tried each hour without it, in case
  /// the refusal was the legacy's mistake.
  [[nodiscard]] WallTime due_at() const {
    const QueueEntry& entry = queue_entry().value();
    return awaits_credential() ? std::min(entry.due_at + std::chrono::hours{1}, entry.give_up_at)
                               : entry.due_at;
  }
  /// Whether some process has to watch it.
  [[nodiscard]] bool is_active() const {
    return phase_of(state) == Phase::active || !progress.open_calls.empty() ||
           (is_settled(state) && progress.second_look_at);
  }
  bool operator==(const Order&) const = default;
};

/// Whether the legacy may have the order. If not, its legacy id is that of a purged attempt.
inline bool may_exist(const Order& order) {
  return order.state == State::confirmed || (!is_settled(order.state) && order.state != State::queued);
}

/// What a request needs of a fence that many consumers use.
struct Excerpt {
  std::vector<ConsumerId> consumers;  ///< Sorted. It has all their orders, and every active one.
  Scope scope = Scope::global;  ///< Of the waiting orders it has all, or under `consumer` the global ones.

  [[nodiscard]] bool covers(const ConsumerId& consumer) const {
    return std::ranges::binary_search(consumers, consumer);
  }
};

/// The unit of state: one folded reference, with every consumer's order for it.
struct Fence {
  FenceName name;
  Version version = kNeverWritten;
  std::vector<Order> orders;
  std::optional<Excerpt> excerpt;  ///< Set if `orders` has only that much of the fence.

  /// Null if there is none.
  [[nodiscard]] const Order* find(OrderId id) const {
    const auto found = std::ranges::find(orders, id, &Order::id);
    return found == orders.end() ? nullptr : &*found;
  }
  Order* find(OrderId id) { return const_cast<Order*>(std::as_const(*this).find(id)); }
};

/// An `Idempotency-Key` that is tied to one payload.
struct KeyBinding {
  ConsumerId consumer;
  Digest key{};
  Digest payload{};
  OrderId order = 0;
};

enum class EventType {
  accepted,    ///< The order became the proxy's to place.
  sent,        ///< The intent of a call.
  answered,    ///< The legacy answered a call.
  unanswered,  ///< A call may have arrived, but brought no whole answer.
  unsent,      ///< A call never left.
  overdue,     ///< The deadline passed.
  closed,      ///< An unanswered call's window passed.
  claimed,     ///< The order is kept after all.
  lapsed,      ///< The wait for an answer, or for a claim, is over.
  cancelled,
  purged,     ///< The order is known to be gone.
  gave_up,    ///< A queued order ran out of attempts or time.
  withdrawn,  ///< An acceptance was recorded, but nobody was told 202.
  stuck,
  borrowed,  ///< Another credential is tried.
  resolved,
  imported,
  restored,
  recovered,  ///< A lookup found the order of a POST whose answer was lost.
  erased,     ///< An operator removed its stored answer.
};
template <>
inline constexpr auto kNames<EventType> = std::to_array<std::string_view>(
    {"accepted", "sent",     "answered",  "unanswered", "unsent",    "overdue",   "closed",
     "claimed",  "lapsed",   "cancelled", "purged",     "gave_up",   "withdrawn", "stuck",
     "borrowed", "resolved", "imported",  "restored",   "recovered", "erased"});

/// One line of the audit trail. It holds no secret.
struct Event {
  EventType what = EventType::sent;
  std::optional<Verb> call;
  int status = 0;                  ///< The legacy's, or 0.
  std::optional<Meaning> meaning;  ///< Of the result of a call.
  std::optional<Duration> took;
  std::string detail;

  OrderId order = 0;
  int number = 0;  ///< From 1, within the order.
  WallTime at{};
  State state = State::pending;  ///< After the event.
  bool changed_state = false;
  int attempt = 0;
  std::string legacy_id;
  std::string request_id;
  std::string operator_name;  ///< Of whoever brought it about by a command or the admin API.
};

}  // namespace order_proxy
