#pragma once

#include <string>

#include "config/config.hpp"

// Where settings are written besides the command line. Each throws on a name that is no setting.

namespace order_proxy {

/// `legacy-url` is `ORDER_PROXY_LEGACY_URL`.
std::string variable_of(std::string_view name);

/// The value of a variable, which is empty if it is not set.
std::string read_variable(const std::string& variable);

/// One setting as `serve` finds it without its flag: in the environment, in the file, or its default. For
/// commands that have no business with the other settings, or with the secrets that the file names.
std::vector<std::string> find_setting(std::string_view name, const std::optional<std::string>& config);

/// The resources that those settings describe. There are none if they name no legacy.
std::vector<ResourceName> find_resources(const std::optional<std::string>& config);

/// Throws unless a resource may have this name.
ResourceName parse_resource_name(std::string_view name);

}  // namespace order_proxy
