#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "order_proxy/message.hpp"
#include "order_proxy/values.hpp"

// What the ledger holds. Only the protocol changes these values.

namespace order_proxy {

enum class State {
  queued,        ///< Accepted with 202, waiting for its next attempt.
  pending,       ///< POST open, within the deadline.
  in_doubt,      ///< POST open, consumer told to retry.
  unclaimed,     ///< Created after the deadline.
  compensating,  ///< DELETE due, open or being retried.
  stuck,         ///< Needs an operator.
  confirmed,     ///< Settled: the order exists.
  rejected,      ///< Settled: the legacy answered 4xx.
  compensated,   ///< Settled: purged without a trace.
  not_sent,      ///< Settled: no byte reached the legacy.
};
template <>
inline constexpr auto kNames<State> =
    std::to_array<std::string_view>({"queued", "pending", "in_doubt", "unclaimed", "compensating", "stuck",
                                     "confirmed", "rejected", "compensated", "not_sent"});

constexpr bool is_settled(State state) {
  return state >= State::confirmed;
}

/// Why an order is stuck. `protocol::advice` says what to do about each.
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
};
template <>
inline constexpr auto kNames<StuckReason> = std::to_array<std::string_view>(
    {"other_order", "held", "not_imported", "restored", "route_changed", "unauthorized", "refused",
     "not_found", "hidden_from_service", "no_id", "straggler"});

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

/// How far the removal of an order has come.
struct Compensation {
  enum class Finding { unknown, gone, exists };

  Finding finding = Finding::unknown;  ///< Once known, only open calls keep the order unsettled.
  int retries = 0;
  bool may_have_worked = false;  ///< Some DELETE ended without telling whether it worked.
  bool as_service = false;       ///< The consumer's credential was refused; the service's is in use.
  bool approved = false;         ///< An operator asked for this DELETE.
  bool was_confirmed = false;    ///< It cancels a confirmed order.

  bool operator==(const Compensation&) const = default;
};

/// Present while an order is the proxy's to place.
struct QueueEntry {
  int spent = 0;    ///< Attempts that may have reached the legacy.
  int outages = 0;  ///< Tries in a row that did not.
  WallTime due_at{};
  WallTime give_up_at{};

  bool operator==(const QueueEntry&) const = default;
};

/// The protocol's own notes on an order, of no interest to an audit.
struct Progress {
  int calls = 0;   ///< The serial of the last POST or DELETE.
  int events = 0;  ///< The number of the last event.
  int round = 0;   ///< Grows when the order starts afresh, which voids the timers that processes hold.
  int cancellations = 0;
  bool cancelled = false;
  bool looked_up = false;      ///< A lookup showed the reference to be free before the last POST.
  bool created = false;        ///< A 2xx showed that the order is ours. Without it a DELETE is blind.
  bool found_nothing = false;  ///< A blind DELETE found nothing, so its POST might still land.
  bool met_existing = false;   ///< The legacy had the reference already, and nothing has shown it free since.
  std::string route;           ///< `Policy::route` when the order was sent.
  std::vector<OpenCall> open_calls;
  Compensation compensation;
  std::optional<QueueEntry> queue_entry;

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

  std::shared_ptr<const Envelope> envelope;  ///< Until the order is settled.
  Body body;                                 ///< Only under a mandate: otherwise a repeat brings it.
  std::shared_ptr<const Response> answer;

  /// It stands for an order that the legacy has from elsewhere, and counts for every consumer.
  [[nodiscard]] bool is_import() const { return consumer.text.empty(); }
  /// Whether some process has to watch it. A queued order waits in the ledger, a stuck one for a person.
  [[nodiscard]] bool is_active() const {
    return !progress.open_calls.empty() || (state >= State::pending && state <= State::compensating);
  }
  bool operator==(const Order&) const = default;
};

/// The unit of state: one folded reference, with every consumer's order for it.
struct Fence {
  FenceName name;
  Version version = kNeverWritten;
  std::vector<Order> orders;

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
  gave_up,    ///< A mandate ran out.
  withdrawn,  ///< A mandate was recorded, but nobody was told 202.
  stuck,
  borrowed,  ///< Another credential is tried.
  resolved,
  imported,
  restored,
};
template <>
inline constexpr auto kNames<EventType> = std::to_array<std::string_view>(
    {"accepted", "sent", "answered", "unanswered", "unsent", "overdue", "closed", "claimed", "lapsed",
     "cancelled", "purged", "gave_up", "withdrawn", "stuck", "borrowed", "resolved", "imported", "restored"});

/// One line of the audit trail. It holds no secret.
struct Event {
  EventType what = EventType::sent;
  std::optional<Verb> call;
  int status = 0;  ///< The legacy's, or 0.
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
};

}  // namespace order_proxy
