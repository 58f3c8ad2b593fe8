#pragma once

#include <string>
#include <vector>

#include "commands/init/places.hpp"
#include "config/dialect.hpp"
#include "util/http/url.hpp"

// The habits of common frameworks, most likely first. Nothing here makes a call.

namespace order_proxy::probing {

/// Lookup templates: the searches on each of these names for the reference, and then the paths.
std::vector<std::string> usual_lookups(const Url& create_url, const std::vector<std::string>& fields);

/// Templates for the URL of one order, with `placeholder` in their path.
std::vector<std::string> usual_paths(const Url& create_url, std::string_view placeholder);

/// How much a member's name sounds like an order's id. Lower is likelier, and nothing means not at all.
std::optional<int> rank_as_id(std::string_view name);

/// The rules by which a duplicate's answer can be told from a success, where its status does not say so.
std::vector<AnswerRule> rules_for_duplicate(const CallResult& success, const CallResult& duplicate);

}  // namespace order_proxy::probing
