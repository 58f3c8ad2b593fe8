#include "core/protocol/takeover.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "util/text/units.hpp"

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

Duration rest_of_settle(WallTime since, WallTime now, Duration settle) {
  return std::clamp(settle - (now - since), Duration::zero(), settle);
}

std::optional<RunCount> Findings::mark_of_last_run() const {
  const auto found = last_run ? std::ranges::find(mark, last_run->id, &RunCount::id) : mark.end();
  return found != mark.end() ? std::optional(*found) : std::nullopt;
}

std::optional<Gap> find_gap(const Findings& findings, Duration longest_outage, bool has_lookup) {
  const auto broken = [&](std::string cause) {
    return Gap{Gap::Kind::broken, std::move(cause), !has_lookup && !findings.was_shut_down,
               !findings.was_shut_down};
  };
  const auto unknown = [](std::string cause) { return Gap{Gap::Kind::unknown, std::move(cause)}; };
  const std::optional<RunCount> marked = findings.mark_of_last_run();

  if (findings.is_on_another_timeline)
    return broken("PostgreSQL is on another timeline, as after a failover");
  if (marked && marked->commits > findings.last_run.value().commits)
    return broken("the ledger has fewer commits than this host saw it make, as after a return to a snapshot");
  if (findings.untended_for >= longest_outage) {
    return broken(
        fmt::format("nobody has tended the ledger for {}, which is past --longest-outage",
                    format_duration(std::chrono::ceil<std::chrono::seconds>(*findings.untended_for))));
  }

  if (findings.has_lost_own_beat) return unknown("the ledger lacks this process's last heartbeat");
  if (findings.has_restarted && findings.awaits_others)
    return Gap{Gap::Kind::unvouched, "PostgreSQL has restarted, and not every replica has found its commits"};
  if (findings.has_restarted && !findings.was_connected)
    return unknown("PostgreSQL has restarted while no replica was connected");

  if (marked || !findings.untended_for) return std::nullopt;
  if (!findings.mark.empty()) return unknown("the ledger's last run is not the last one that this host saw");
  if (findings.last_run && !findings.was_shut_down)
    return unknown("the ledger's last run did not stop cleanly, and this host has no mark of it");
  return std::nullopt;
}

}  // namespace order_proxy::protocol
