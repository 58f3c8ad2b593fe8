#include "core/protocol/advice.hpp"

#include <stdexcept>

namespace order_proxy::protocol {

Advice advice(StuckReason stuck_reason) {
  switch (stuck_reason) {
    case StuckReason::other_order:
      return {
          "The DELETE was withheld: another order exists under this reference, and it might hit that one.",
          "Look at the legacy. If this attempt made no order of its own, resolve with --gone. If it did, "
          "remove that order by hand and resolve with --gone, or keep it with --exists ID."};
    case StuckReason::held:
      return {"The DELETE is blind, and --hold-blind-deletes holds it for approval.",
              "Check that no order with this reference was made through v1, then resolve with --retry. If "
              "one was, resolve with --gone, and import that order."};
    case StuckReason::not_imported:
      return {
          "The DELETE is blind, and since it was restored or lost the ledger may not know every order that "
          "exists.",
          "Run `ledger import`, and look at the legacy. If this consumer's order is there, resolve with "
          "--exists ID. If not, resolve with --gone."};
    case StuckReason::restored:
      return {"The order was unsettled in the backup that was restored. It may have been confirmed since.",
              "Look at the legacy. If the order is there, its consumer may hold its id: resolve with "
              "--exists ID. If not, resolve with --gone."};
    case StuckReason::route_changed:
      return {"The order was sent under other legacy URLs, so a DELETE under today's might miss it.",
              "If today's URLs lead to the same legacy, resolve with --retry. Else settle it by hand at the "
              "old one, and resolve with --gone or --exists ID."};
    case StuckReason::unauthorized:
      return {"The legacy refused the credential (401 or 403).",
              "A repeat with a fresh client key frees the order. Or set --compensation-headers-file and "
              "resolve with --retry, or remove the order by hand and resolve with --gone."};
    case StuckReason::refused:
      return {"The legacy refused the DELETE or its lookup with a redirect or a 4xx.",
              "The timeline shows the status. Mend --delete-url or --lookup-url and resolve with --retry, or "
              "settle the order by hand and resolve with --gone or --exists ID."};
    case StuckReason::not_found:
      return {"The DELETE got 404 for a whole window, although the order should be there.",
              "Try --delete-url with `order-proxy check`, mend it, and resolve with --retry. If the order "
              "really is gone, resolve with --gone."};
    case StuckReason::hidden_from_service:
      return {"The service's credential got 404, which proves nothing: the legacy deletes by client key.",
              "A repeat with a fresh client key frees the order. Or look at the legacy as that consumer, and "
              "resolve with --gone or --exists ID."};
    case StuckReason::no_id:
      return {"--delete-url needs the legacy's id, and neither an answer nor a lookup gave a usable one.",
              "Set --lookup-url or mend --legacy-id and resolve with --retry, or settle the order by hand "
              "and resolve with --gone or --exists ID."};
    case StuckReason::straggler:
      return {
          "The legacy has an order with this reference after a DELETE found none. It may be a POST of ours "
          "that landed after its window: --settle may be too short.",
          "Raise --settle. If the order came from this consumer, resolve with --retry to purge it, or with "
          "--exists ID to keep it."};
  }
  throw std::logic_error("unknown trouble");
}

}  // namespace order_proxy::protocol
