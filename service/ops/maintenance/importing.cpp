#include "ops/maintenance/importing.hpp"

#include <fmt/format.h>

#include <map>

#include "core/protocol/reference.hpp"
#include "db/ledger/resources.hpp"
#include "db/ledger/rows.hpp"
#include "db/migrations/schema.hpp"
#include "ops/maintenance/amending.hpp"
#include "ops/reports/reconcile.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::maintenance {
namespace {

/// A few orders may have been cancelled since a backup. More than this suggests a partial dump.
constexpr std::int64_t kMostMissing = 10;
constexpr std::size_t kMissingAtOnce = 1024;

/// The first import of a resource after a restore.
struct Restored {
  ResourceName resource;
  WallTime at;
};

/// Visits each order that was confirmed in the backup, and that the dump lacks or lists under another id.
void for_each_missing(sql::Connection& ledger, reports::Dump& dump, const Restored& restored,
                      const std::function<void(const Order&)>& visit) {
  reports::find_missing(ledger, dump, restored.resource, [&](const Order& order) {
    if (order.updated_at <= restored.at) visit(order);
  });
}

void refuse_partial_dump(sql::Connection& ledger, reports::Dump& dump, const Restored& restored) {
  std::int64_t missing = 0;
  Reference example;
  for_each_missing(ledger, dump, restored, [&](const Order& order) {
    if (missing++ == 0) example = order.reference;
  });
  if (missing <= kMostMissing) return;
  throw std::runtime_error(fmt::format(
      "the dump lacks {} orders that were confirmed in the backup, or lists them under other ids, "
      "such as '{}'. It is probably partial, so nothing was imported. `order-proxy ledger "
      "reconcile` lists them. If the dump is whole, add --force, which makes them stuck",
      missing, printable(example.text)));
}

std::int64_t stick_missing(db::Store& store, reports::Dump& dump, const Restored& restored) {
  std::int64_t stuck = 0;
  std::vector<Change> changes;
  db::CommandWriter writer(store);
  const auto flush = [&] { stuck += amend_all(writer, std::exchange(changes, {})); };
  for_each_missing(store.connection(), dump, restored, [&](const Order& order) {
    changes.push_back({protocol::fence_of_order(order), protocol::Missing{order.id}});
    if (changes.size() == kMissingAtOnce) flush();
  });
  flush();
  return stuck;
}

/// A transaction takes one change of a fence. So each fence's first row goes before any fence's second, or
/// else a dump in which references repeat would need a sync for every few rows.
std::vector<Change> changes_for(std::span<const reports::Existing> rows, const ImportOptions& options) {
  std::multimap<int, const reports::Existing*> by_rank;
  int rank = 0;
  for (std::size_t n = 0; n < rows.size(); ++n) {
    if (n > 0 && rows[n] == rows[n - 1]) continue;
    rank = n > 0 && rows[n].fence == rows[n - 1].fence ? rank + 1 : 0;
    by_rank.emplace_hint(by_rank.end(), rank, &rows[n]);
  }
  std::vector<Change> changes;
  changes.reserve(rows.size());
  for (const auto& entry : by_rank) {
    const reports::Existing& row = *entry.second;
    changes.push_back({{protocol::fence_prefix(options.resource) + row.fence.text},
                       protocol::Import{row.reference, row.legacy_id},
                       options.by});
  }
  return changes;
}

}  // namespace

Imported import_dump(db::Store& store, reports::Dump& dump, const ImportOptions& options) {
  sql::Connection& ledger = store.connection();
  db::add_resource(ledger, options.resource);
  const db::ResourceRow resource = db::read_resource(ledger, options.resource);
  // Except as a new ledger's first, an empty dump is more likely a failed export than a legacy without
  // orders.
  if (dump.size() == 0 && !options.force && !resource.is_never_imported)
    return {.still_awaits_import = resource.awaits_import};

  Imported imported;
  if (resource.has_unchecked_restore) {
    const Restored restored{resource.name,
                            db::wall_time(db::read_number(ledger, db::fact::kRestoredAt).value_or(0))};
    if (!options.force) refuse_partial_dump(ledger, dump, restored);
    imported.missing = stick_missing(store, dump, restored);
  }

  std::int64_t done = 0;
  dump.for_each_page([&](std::span<const reports::Existing> rows) {
    using Pace = db::CommandWriter::Pace;
    db::CommandWriter writer(store, db::is_being_tended(ledger) ? Pace::yielding : Pace::alone);
    imported.added += amend_all(writer, changes_for(rows, options));
    options.on_progress(done += std::ssize(rows));
  });

  sql::Transaction transaction(ledger, sql::Access::write);
  db::note_import(ledger, resource.name);
  transaction.commit();
  return imported;
}

}  // namespace order_proxy::maintenance
