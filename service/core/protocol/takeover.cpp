#include "core/protocol/takeover.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace order_proxy::protocol {

std::optional<std::string> objection_to_identity(std::string_view last_identity, std::string_view identity,
                                                 bool has_orders_under_consumer_scope) {
  if (last_identity == identity || !has_orders_under_consumer_scope) return std::nullopt;
  return fmt::format(
      "the ledger has orders under --reference-scope consumer with {}. With {} their consumers would get "
      "other ids, and a DELETE could hit those orders. Keep that setting, or use --reference-scope global. "
      "To move to names, give each of those consumers its name with --consumer-name",
      last_identity, identity);
}

Duration wait_after_restore(WallTime restored_at, WallTime now, Duration settle) {
  return std::clamp(settle - (now - restored_at), Duration::zero(), settle);
}

bool history_may_be_missing(const Absence& absence, Duration longest_outage) {
  return absence.is_on_another_timeline || absence.untended_for >= longest_outage;
}

bool needs_import_after(const Absence& absence, bool has_lookup) {
  return !has_lookup && !absence.was_shut_down;
}

}  // namespace order_proxy::protocol
