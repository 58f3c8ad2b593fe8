#pragma once

#include "commands/init/draft.hpp"
#include "commands/init/places.hpp"

// Entries for `answers`, made from what tells one answer from others. Nothing here makes a call.

namespace order_proxy::probing {

/// The conditions of an entry, as TOML: `status = 200, body = { "/success" = false }`.
using Conditions = std::optional<std::string>;

/// Such as `{ "/status" = "cancelled" }`.
std::string toml_of(const Places& places);
Setting answer_rule(Verb verb, const std::string& conditions, Meaning means, std::string why);

/// What shows that a 2xx is a failure of any kind, unlike the answer `success`.
Conditions conditions_of_failure(const CallResult& answer, const CallResult& success = {});
Conditions conditions_of_duplicate(const CallResult& answer, const CallResult& success);
/// The cause that the answer names and none of the `others` does. It must not quote `mark`, which varies,
/// or repeat a field that was `sent`.
Conditions conditions_of_cause(const CallResult& answer, const std::vector<CallResult>& others,
                               std::string_view mark, const Places& sent = {});
/// What the lookups of two free references have in common, and a lookup that finds an order has not.
Conditions conditions_of_miss(const CallResult& miss, const CallResult& other_miss, const CallResult& hit);

}  // namespace order_proxy::probing
