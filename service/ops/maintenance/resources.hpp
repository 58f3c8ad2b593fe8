#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/drivers/sql.hpp"
#include "order_proxy/values.hpp"

// Which resources an operator means. Each function throws `std::invalid_argument`, with the names to choose
// from, for a name that is unknown, or if a name is needed and none is given.

namespace order_proxy::maintenance {

/// The resource that is named, or else the only one that is served. `configured` are those of settings that
/// may not have been served yet.
ResourceName resource_meant(sql::Connection& ledger, const std::optional<ResourceName>& named,
                            const std::vector<ResourceName>& configured = {});

/// Without a name, it pauses every resource. False if that changes nothing.
bool pause(sql::Connection& ledger, const std::optional<ResourceName>& named, const std::string& reason,
           const std::string& by);
/// Without a name, it ends the one pause that is in force, for all the resources that share that pause. False
/// if that changes nothing.
bool resume(sql::Connection& ledger, const std::optional<ResourceName>& named, const std::string& by);

}  // namespace order_proxy::maintenance
