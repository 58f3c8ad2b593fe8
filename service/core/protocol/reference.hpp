#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "order_proxy/legacy.hpp"
#include "order_proxy/policy.hpp"

namespace order_proxy::protocol {

inline constexpr std::size_t kMaxReferenceBytes = 255;

/// Why this text, put into a URL, could address something other than its own order, if it could.
/// The reason completes the sentence "the reference ...".
std::optional<std::string_view> flaw_of_reference(std::string_view text);
/// The same of each part, and of the whole.
std::optional<std::string_view> flaw_of_parts(const Reference& reference);

/// Whether a URL whose path holds this reference, or some of its parts, is known to lead to its own order.
/// Routers cut a path at a dot, refuse an encoded slash, and round a number of 16 digits or more.
bool is_addressable_in_path(const Reference& reference, const Policy& policy);

/// Whether a search for this reference is known to look for that very text. Filters split a value at a comma,
/// a semicolon or a bar, and take a backslash for an escape. Legacies differ in how they change the case of
/// letters beyond ASCII.
bool is_addressable_in_search(const Reference& reference, const Policy& policy);

struct QueryParameter {
  std::string name;  ///< Decoded.
  bool has_value = false;
};
/// Some frameworks split a query at semicolons as well as at ampersands, so this does too.
std::vector<QueryParameter> parameters_of(std::string_view query);

/// Digests of the names of the query parameters that the order was sent with.
std::vector<Digest> query_names_of(const Order& order);

/// Whether the order was sent with a query parameter that `--harmless-query` does not name. Lookups and
/// DELETEs carry no query, so they may reach another tenant than the POST did.
bool may_have_other_tenant(const Order& order, const Policy& policy);

/// Whether the lookup's `absent` is about this very order, and not about a call that went astray.
bool lookup_addresses(const Order& order, const Policy& policy);

/// An order that the legacy should have. A lookup that misses it too is blind.
struct Control {
  Reference reference;
  std::string legacy_id;

  /// Whether the result of the control's lookup shows it.
  [[nodiscard]] bool is_shown_by(const CallResult& result) const;
};

/// The controls for a miss of `order`: the first three of its consumer's `latest_confirmed` orders that the
/// same lookup should find.
std::vector<Control> pick_controls(const std::vector<Order>& latest_confirmed, const Order& order,
                                   const Policy& policy);

/// Whether two of the legacy's ids are known to name different orders. An empty one could be any order's.
constexpr bool ids_differ(std::string_view one, std::string_view other) {
  return !one.empty() && !other.empty() && one != other;
}

/// References of one resource that a database might take for one share a fence.
FenceName fence_of(const Reference& reference, const ResourceName& resource = kDefaultResource);
FenceName fence_of_order(const Order& order);

/// What the names of a resource's fences start with: nothing for `order`, and "REFUND:" for `refund`. A
/// folded reference has no capital letter, so no two resources share a fence.
std::string fence_prefix(const ResourceName& resource);
ResourceName resource_of(const FenceName& fence);

}  // namespace order_proxy::protocol
