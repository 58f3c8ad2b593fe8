#pragma once

#include <string>
#include <vector>

#include "commands/init/places.hpp"
#include "config/config.hpp"

// The habits of common frameworks, as data, most likely first. Nothing here makes a call.

namespace order_proxy::probing {

/// The URL of all orders: the legacy's URL, without the steps of its path that hold the reference.
Url collection_of(const Resource& resource);

/// Lookup templates: the searches under each of the `namings`, and then the paths. A naming has the name of a
/// field for each part of the reference.
std::vector<std::string> usual_lookups(const Resource& resource,
                                       const std::vector<std::vector<std::string>>& namings);
/// Templates for the URL of one order, by its id or by its reference.
std::vector<std::string> usual_paths(const Resource& resource, bool is_by_id);

/// How much a member's name sounds like an order's id. Lower is likelier, and nothing means not at all.
std::optional<int> rank_as_id(std::string_view name);

/// The pointers and the headers at which a list may say how many records match on all its pages.
std::vector<std::string> usual_totals(const CallResult& list);

/// The value that says, in the record that a lookup shows `after` a DELETE, that the order was deleted.
std::optional<Place> sign_of_deletion(const Record& before, const Record& after);

/// Whether a field of this name may be what makes the sample harmless, as `"test": 1` does.
bool may_mark_as_harmless(std::string_view name);

// An answer's own words about a failure.

/// Such as `"success": false` or `"status": "error"`.
bool says_failure(const Place& place);
/// The step of the pointer, such as `errors`, under which an answer lists what went wrong. Empty if none is.
std::string error_member_of(const Place& place);
/// Whether a member of this name may say why a call failed.
bool may_name_cause(std::string_view name);
/// The phrase in the body that says that the order is a duplicate, as it is written there. Empty if none
/// does.
std::string words_for_duplicate(const std::string& body);

/// Whether the header carries a session, which ends sooner or later.
bool is_session(const Header& header);

}  // namespace order_proxy::probing
