#pragma once

#include <optional>
#include <string>

#include "order_proxy/meaning.hpp"
#include "order_proxy/state.hpp"

// The audit trail.

namespace order_proxy {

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

/// One line of the audit trail. It holds no secret but `error_text`.
struct Event {
  EventType what = EventType::sent;
  std::optional<Verb> call;
  int serial = 0;  ///< `OpenCall::serial` of the POST or DELETE that the event is about, or 0.
  int status = 0;  ///< The legacy's, or 0.
  std::optional<Meaning>
      meaning;  ///< Of the result of a call. Of `purged`: `absent` if no DELETE can have worked.
  std::optional<Duration> took;
  std::string detail;
  std::string error_text;  ///< The start of the body with which the legacy failed or refused the call.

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
