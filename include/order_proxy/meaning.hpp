#pragma once

#include "order_proxy/values.hpp"

namespace order_proxy {

/// What the result of a call says about the order. service/outbound/legacy decides it from the status, the
/// body and the settings. The protocol acts on meanings and never on a status code. docs/legacy.md has the
/// table.
enum class Meaning {
  // Of a POST.
  created,
  accepted,   ///< The legacy will create it later, or fail to.
  rejected,   ///< Final: nothing was saved.
  duplicate,  ///< Final: the legacy has an order with this reference already.
  no_route,   ///< Nothing was saved, but the cause may be a route that is away for a moment.
  // Of a lookup.
  found,
  other,      ///< It shows only orders with other references, so it proves nothing.
  forbidden,  ///< This credential may not look, or the URL is wrong.
  // Of a DELETE.
  deleted,
  refused,
  // Of several kinds of call.
  absent,
  unauthorized,
  later,    ///< The legacy did nothing, and asks for another try.
  failed,   ///< The legacy has finished with the call, which may or may not have had its effect.
  unknown,  ///< The call may have had its effect, or may still have it.
  unsent,   ///< No byte of the call left.
};
template <>
inline constexpr auto kNames<Meaning> = std::to_array<std::string_view>(
    {"created", "accepted", "rejected", "duplicate", "no_route", "found", "other", "forbidden", "deleted",
     "refused", "absent", "unauthorized", "later", "failed", "unknown", "unsent"});

/// Whether the legacy says that it has the order, or will have it.
constexpr bool takes_order(Meaning meaning) {
  return meaning == Meaning::created || meaning == Meaning::accepted;
}

/// Whether a POST or DELETE with this result may still take effect.
constexpr bool leaves_open(Meaning meaning) {
  return meaning == Meaning::unknown || meaning == Meaning::accepted;
}

/// Whether the same call may well have another result in a moment.
constexpr bool is_inconclusive(Meaning meaning) {
  return meaning == Meaning::later || meaning == Meaning::unknown || meaning == Meaning::unsent;
}

constexpr bool is_refusal_of_credential(Meaning meaning) {
  return meaning == Meaning::unauthorized || meaning == Meaning::forbidden;
}

}  // namespace order_proxy
