#pragma once

#include <functional>

#include "db/ledger/store.hpp"
#include "db/reports/dump.hpp"

namespace order_proxy::maintenance {

struct ImportOptions {
  /// The operator vouches that the dump is whole, although it is empty or lacks many confirmed orders.
  bool force = false;
  std::function<void(std::int64_t rows_done)> on_progress;
  std::string by;  ///< The operator.
  ResourceName resource = kDefaultResource;
};

struct Imported {
  std::int64_t added = 0;    ///< References that were new.
  std::int64_t missing = 0;  ///< Orders of a restored backup that the dump lacks, and that are now stuck.
  bool still_awaits_import = false;
};

/// Makes rule 4 know the dump's orders, and ends the ledger's wait for an import. It may be interrupted and
/// run again. Throws, and changes nothing, if the first dump after a restore looks partial.
Imported import_dump(db::Store& store, reports::Dump& dump, const ImportOptions& options);

}  // namespace order_proxy::maintenance
