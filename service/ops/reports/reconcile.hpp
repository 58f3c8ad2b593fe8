#pragma once

#include <functional>
#include <string>

#include "db/reports/dump.hpp"
#include "db/reports/filter.hpp"

namespace order_proxy::reports {

struct Discrepancy {
  enum class Kind {
    ghost,      ///< At the legacy, but no consumer was told so.
    missing,    ///< Confirmed, but not at the legacy.
    unsettled,  ///< Too early to tell.
    unchecked,  ///< A lookup proved nothing.
    duplicate,  ///< The legacy has the reference more than once.
  };

  Kind kind = Kind::ghost;
  Reference reference;
  std::string legacy_id;
  const Order* order = nullptr;  ///< What the ledger has under the reference, if anything.
  std::string_view detail;
};
using OnDiscrepancy = std::function<void(const Discrepancy&)>;

/// Holds the orders that match against a dump of the legacy, and returns how many there were. A reference
/// that the ledger has never heard of is a ghost only if the filter is open. The filter must name a resource.
std::int64_t reconcile(sql::Connection& connection, Dump& dump, const Filter& filter,
                       const OnDiscrepancy& report,
                       const std::function<void(std::int64_t compared)>& on_progress);

/// Visits each confirmed order, other than an import, that the dump lacks or lists under another id.
void find_missing(sql::Connection& connection, Dump& dump, const ResourceName& resource,
                  const std::function<void(const Order&)>& visit);

}  // namespace order_proxy::reports

template <>
inline constexpr auto order_proxy::kNames<order_proxy::reports::Discrepancy::Kind> =
    std::to_array<std::string_view>({"ghost", "missing", "unsettled", "unchecked", "duplicate"});
