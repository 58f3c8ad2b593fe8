#pragma once

#include "config/config.hpp"

// The three calls to a legacy, as a resource's URLs and its tables [create], [lookup] and [delete] describe
// them together.

namespace order_proxy {

/// Fills in the defaults of the calls, and tells the resource's policy what the rules must know of them.
/// Throws if the calls could not tell one order from another.
void complete_calls(Resource& resource);

/// What the templates of this kind of call are given for a reference.
Template::Values template_values(const Dialect& dialect, Verb verb, const Reference& reference);

/// Why no order can be placed under this reference and with this query, if a call could not hold the
/// reference or might reach another order.
std::optional<std::string> why_unplaceable(const Resource& resource, const Reference& reference,
                                           const std::string& query = "");

}  // namespace order_proxy
