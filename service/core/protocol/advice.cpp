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
          "The DELETE is blind, and the ledger may not know every order that exists: it is new, or was "
          "restored.",
          "Run `ledger import`, and look at the legacy. If this consumer's order is there, resolve with "
          "--exists ID. If not, resolve with --gone."};
    case StuckReason::restored:
      return {
          "The ledger may have lost this order's latest history, so it may have been confirmed: after a "
          "restore or a failover, or an outage longer than --longest-outage.",
          "Look at the legacy. If the order is there, its consumer may hold its id: resolve with "
          "--exists ID. If not, resolve with --gone. If no history was lost, resolve with --retry."};
    case StuckReason::route_changed:
      return {"The order was sent under other legacy URLs, so a DELETE under today's might miss it.",
              "If today's URLs lead to the same legacy, resolve with --retry. Else settle it by hand at the "
              "old one, and resolve with --gone or --exists ID."};
    case StuckReason::unauthorized:
      return {"The legacy refused the credential (401 or 403).",
              "A repeat with a fresh client key frees the order, and so does any such request of a named "
              "consumer while the order awaits a credential. Or set --compensation-headers-file and "
              "resolve with --retry, or remove the order by hand and resolve with --gone."};
    case StuckReason::refused:
      return {"The legacy refused the DELETE with a redirect or a 4xx.",
              "The timeline shows the status. Mend --delete-url and resolve with --retry, or "
              "settle the order by hand and resolve with --gone or --exists ID."};
    case StuckReason::not_found:
      return {"The DELETE found nothing for a whole window, although the order should be there.",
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
    case StuckReason::not_addressable:
      return {
          "The reference has characters that a URL's path may not carry to its own order, and no lookup "
          "showed that it does.",
          "Delete by {id}, or add the characters that `order-proxy check` finds safe to "
          "--reference-characters, and resolve with --retry. Or settle the order by hand, and resolve with "
          "--gone or --exists ID."};
    case StuckReason::not_identified:
      return {
          "The lookup did not show exactly one order that is this one: it showed other references, several "
          "orders, another id, or no reference.",
          "Mend --lookup-url, --lookup-id or --lookup-reference with `order-proxy check`, and resolve with "
          "--retry. Or settle the order by hand, and resolve with --gone or --exists ID."};
    case StuckReason::not_deleted:
      return {"A DELETE reported success, but the lookup still found the order a whole window later.",
              "Mend --delete-url or the answers under [delete], or have --lookup-url leave out cancelled "
              "orders, and resolve with --retry. If the order really is gone, resolve with --gone."};
    case StuckReason::replayed:
      return {
          "The legacy answered with the id of an order that was purged, so it may have replayed an old "
          "answer and created nothing.",
          "Look at the legacy, and resolve with --gone or --exists ID. If it has an idempotency header of "
          "its own, name that as key-header under [create]. If it reuses ids, set --lookup-url."};
    case StuckReason::missing:
      return {
          "The order was confirmed in the backup that was restored, but the dump lacks it or lists it under "
          "another id.",
          "Look at the legacy. If the order was cancelled since the backup, resolve with --gone. If it is "
          "there, resolve with --exists ID."};
    case StuckReason::cannot_delete:
      return {"The order would have to be deleted, and --no-delete says that the legacy cannot.",
              "Look at the legacy. If the order is there, resolve with --exists ID. If not, resolve with "
              "--gone."};
  }
  throw std::logic_error("unknown reason");
}

}  // namespace order_proxy::protocol
