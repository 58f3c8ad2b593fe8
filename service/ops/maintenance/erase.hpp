#pragma once

#include "db/ledger/store.hpp"
#include "db/reports/filter.hpp"

namespace order_proxy::maintenance {

struct Erasure {
  std::int64_t orders = 0;  ///< That matched.
  std::int64_t erased = 0;  ///< That had an answer until now.
};

/// Removes the stored answers of the settled orders that match, and tells `refused` of any other order.
Erasure erase(db::Store& store, const reports::Filter& filter, const std::string& reason,
              const std::string& by,
              const std::function<void(const Order&, const std::string& why)>& refused);

}  // namespace order_proxy::maintenance
