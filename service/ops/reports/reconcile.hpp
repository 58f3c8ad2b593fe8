#pragma once

#include <functional>
#include <span>
#include <string>

#include "ops/reports/filter.hpp"

namespace order_proxy::reports {

/// An order that the legacy has.
struct Existing {
  Reference reference;
  std::string legacy_id;  ///< May be empty.
};

struct Discrepancy {
  enum class Kind {
    ghost,      ///< At the legacy, but no consumer was told so.
    missing,    ///< Confirmed, but not at the legacy.
    unsettled,  ///< Too early to tell.
  };

  Kind kind = Kind::ghost;
  Reference reference;
  std::string legacy_id;
  const Order* order = nullptr;  ///< What the ledger has under the reference, if anything.
  std::string_view detail;
};

/// Holds the orders that match against a dump of the legacy, and returns how many there were. A reference
/// that the ledger has never heard of is a ghost only if there is no filter.
std::int64_t reconcile(sql::Connection& connection, std::span<const Existing> dump, const Filter& filter,
                       const std::function<void(const Discrepancy&)>& report);

}  // namespace order_proxy::reports

template <>
inline constexpr auto order_proxy::kNames<order_proxy::reports::Discrepancy::Kind> =
    std::to_array<std::string_view>({"ghost", "missing", "unsettled"});
