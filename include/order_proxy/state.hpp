#pragma once

#include <cstdlib>

#include "order_proxy/values.hpp"

// The words for where an order stands. Users see their names, in the API, the commands and the SQL views.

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
  doubled,
};
template <>
inline constexpr auto kNames<StuckReason> = std::to_array<std::string_view>(
    {"other_order", "held", "not_imported", "restored", "route_changed", "unauthorized", "refused",
     "not_found", "hidden_from_service", "no_id", "straggler", "not_addressable", "not_identified",
     "not_deleted", "replayed", "missing", "cannot_delete", "not_understood", "doubled"});

enum class Scope { global, consumer };
template <>
inline constexpr auto kNames<Scope> = std::to_array<std::string_view>({"global", "consumer"});

enum class Verb { post, lookup, remove };
template <>
inline constexpr auto kNames<Verb> = std::to_array<std::string_view>({"POST", "GET", "DELETE"});

}  // namespace order_proxy
