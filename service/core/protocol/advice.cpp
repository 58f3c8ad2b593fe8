#include "core/protocol/advice.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/protocol/reference.hpp"

namespace order_proxy::protocol {

Advice advice(StuckReason stuck_reason) {
  switch (stuck_reason) {
    case StuckReason::other_order:
      return {
          "Another order exists under this reference. A DELETE might hit that order, so none is sent now.",
          "Look at the legacy. If this attempt has no order of its own there, resolve with --gone. If it "
          "has, remove that order by hand and resolve with --gone, or keep it with --exists ID."};
    case StuckReason::held:
      return {
          "Nothing shows that our POST made an order, so a DELETE might hit an older one. "
          "--hold-blind-deletes holds such a DELETE for approval.",
          "Check that no order with this reference was placed without the proxy, then resolve with --retry. "
          "If one was, import that order, and then resolve with --gone."};
    case StuckReason::not_imported:
      return {
          "Nothing shows that our POST made an order, so a DELETE might hit an older one. The ledger may not "
          "know every order that exists, since it is new or was restored.",
          "Run `ledger import`, and look at the legacy. If this consumer's order is there, resolve with "
          "--exists ID. If not, resolve with --gone."};
    case StuckReason::restored:
      return {
          "The ledger may have lost this order's latest history, so its consumer may have been told that it "
          "is placed. That follows a restore, a failover, a crash that ends on another host, or an outage "
          "longer than --longest-outage.",
          "Look at the legacy. If the order is there, its consumer may hold its id: resolve with "
          "--exists ID. If not, resolve with --gone. If no history was lost, resolve with --retry."};
    case StuckReason::route_changed:
      return {
          "The order was sent under another --legacy-url or --delete-url, and no lookup has shown its id "
          "under today's. A DELETE might hit an order of another legacy.",
          "If today's URLs lead to the same legacy, resolve with --retry. Else settle it by hand at the old "
          "one, and resolve with --unchecked and --gone or --exists ID."};
    case StuckReason::unauthorized:
      return {
          "The legacy refused the credential (401 or 403).",
          "A repeat with a fresh client key frees the order, and so does any such request of a named "
          "consumer while the order awaits a credential. Or give the proxy a credential of its own, under "
          "[credential] or with --compensation-headers-file, and resolve with --retry, or remove the order "
          "by hand and resolve with --gone."};
    case StuckReason::refused:
      return {"The legacy refused the DELETE with a redirect or a 4xx.",
              "The timeline shows the status. Mend --delete-url and resolve with --retry, or "
              "settle the order by hand and resolve with --gone or --exists ID."};
    case StuckReason::not_found:
      return {
          "For all of --settle the legacy did not show an order that it should have: this order, or its "
          "consumer's latest confirmed ones. Most likely the key may write but not read, or the lookup "
          "leaves out drafts. Or staff have removed the order, or the legacy has replayed an old answer.",
          "Run `order-proxy check` with this consumer's key and a sample like this order. Let the key read, "
          "or mend --lookup-url or --delete-url, and resolve with --retry. Resolve with --gone only once you "
          "have seen at the legacy itself that the order is gone, since the lookup cannot tell."};
    case StuckReason::hidden_from_service:
      return {"The proxy's own credential got 404, which proves nothing: the legacy deletes by client key.",
              "A repeat with a fresh client key frees the order. Or look at the legacy as that consumer, and "
              "resolve with --gone or --exists ID."};
    case StuckReason::no_id:
      return {"--delete-url needs the legacy's id, and neither an answer nor a lookup gave a usable one.",
              "Set --lookup-url or mend --legacy-id and resolve with --retry, or settle the order by hand "
              "and resolve with --gone or --exists ID."};
    case StuckReason::straggler:
      return {
          "The legacy has an order with this reference, although our POST was taken to have left none. "
          "Either that POST took effect after --settle, or the legacy saved the order and then refused it, "
          "or the lookup cannot see the order.",
          "If the timeline shows absent and then duplicate, mend --lookup-url or let the key read. If it "
          "shows a refusal, you can describe that answer as failed under [create]: such orders are then "
          "removed, and their consumers get 502 and repeat. Else --settle is too short. If the order came "
          "from this consumer, resolve with --retry to remove it, or with --exists ID to keep it."};
    case StuckReason::not_addressable:
      return {
          "A lookup or a DELETE may not reach this very order. Either it was sent with a query, which may "
          "select a tenant and which those calls do not carry. Or its reference has characters or digits "
          "that a path or a search may mishandle.",
          "The timeline names the query's parameters. Name each that selects no tenant with "
          "--harmless-query, or add what `order-proxy check` finds safe to --reference-characters, and "
          "resolve with --retry. Or settle the order by hand, and resolve with --unchecked and --gone or "
          "--exists ID."};
    case StuckReason::not_identified:
      return {
          "The lookup did not show exactly one order that is this one: it showed other references, several "
          "orders, another id, or no reference.",
          "Mend --lookup-url, --lookup-id or --lookup-reference with `order-proxy check`, and resolve with "
          "--retry. Or settle the order by hand, and resolve with --gone or --exists ID."};
    case StuckReason::not_deleted:
      return {"A DELETE reported success, but the lookup still found the order after --settle.",
              "Mend --delete-url or the answers under [delete], or have --lookup-url leave out cancelled "
              "orders, and resolve with --retry. If the order really is gone, resolve with --gone."};
    case StuckReason::replayed:
      return {
          "The legacy answered with the id of an order that was removed, so it may have replayed an old "
          "answer and created nothing.",
          "Look at the legacy, and resolve with --gone or --exists ID. If it has an idempotency header of "
          "its own, name that as key-header under [create]. If it reuses ids, set --lookup-url."};
    case StuckReason::missing:
      return {
          "The order was confirmed, but the legacy no longer shows it under its id. Either a DELETE took "
          "effect late, and --settle is too short, or a restored ledger has forgotten a cancellation.",
          "Look at the legacy. If the order is there, resolve with --exists ID. If not, resolve with --gone, "
          "and have its consumer send it again unless it was cancelled. If the timeline shows an unanswered "
          "DELETE, raise --settle."};
    case StuckReason::doubled:
      return {
          "The order was confirmed, but the legacy shows a second order with its reference. Most likely the "
          "POST of an earlier attempt took effect after --settle.",
          "Remove the second order at the legacy by hand. Then resolve with --exists and the id that the "
          "consumer was told, and raise --settle."};
    case StuckReason::not_understood:
      return {
          "Three attempts in a row got a 2xx that names no order. Most likely --legacy-id is wrong, or the "
          "legacy prints a warning or a page in place of its JSON. The last attempt has not been removed.",
          "Mend --legacy-id or the answers under [create] with `order-proxy check`. Then resolve with "
          "--exists ID to keep the order, or with --retry to remove it."};
    case StuckReason::cannot_delete:
      return {"The order would have to be deleted, and --no-delete says that the legacy cannot.",
              "Look at the legacy. If the order is there, resolve with --exists ID. If not, resolve with "
              "--gone."};
  }
  throw std::logic_error("unknown reason");
}

// A query may hold a secret, even as a bare word. So only a plain name that has a value is spelt out.
std::string warning_of_query(const Order& order, const Policy& policy) {
  constexpr std::size_t kLongestName = 40;
  constexpr std::size_t kLongestList = 200;
  const auto is_plain = [](char c) {
    return (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '-' || c == '.' || c == '$';
  };
  std::string names;
  for (const auto& [name, has_value] : parameters_of(order.envelope->query)) {
    if (names.size() >= kLongestList) break;
    if (std::ranges::count(policy.harmless_query, name) > 0) continue;
    const bool is_shown = has_value && name.size() <= kLongestName && std::ranges::all_of(name, is_plain);
    names += (names.empty() ? "" : ", ") + (is_shown ? name : "one that is not shown");
  }
  return names.empty() ? "" : "with query parameters that --harmless-query does not name: " + names;
}

}  // namespace order_proxy::protocol
