#include "commands/serve/resource_checks.hpp"

#include <fmt/format.h>

#include "db/ledger/resources.hpp"
#include "ops/logging/log.hpp"

namespace order_proxy {
namespace {

void retire(sql::Connection& ledger, const db::ResourceRow& row) {
  if (const std::int64_t orders = db::count_unfinished_orders(ledger, row.name); orders > 0) {
    throw std::runtime_error(
        fmt::format("the settings lack the resource '{0}', which has {1} unsettled {2} in the ledger. Keep "
                    "[resource.{0}] until `order-proxy ledger list --resource {0} --state unsettled` shows "
                    "none, and the last checks of its orders are over",
                    row.name.text, orders, orders == 1 ? "order" : "orders"));
  }
  if (!row.is_served) return;
  log::warning("resource_removed",
               {{"resource", row.name.text},
                {"detail",
                 "the settings no longer have this resource. Its orders stay in the ledger, but no other "
                 "resource replays or protects them"}});
  db::note_serving(ledger, row.name, std::nullopt);
}

/// How the ledger's orders were read, if the settings would now read their bodies in another way.
std::optional<std::string> change_of_reading(const db::Serving& last, const db::Serving& now,
                                             const OrderShape& shape) {
  if (last.reading == now.reading) return std::nullopt;
  if (!last.reading.empty())
    return fmt::format("that were read with {}, and that has changed to {}", last.reading, now.reading);
  // Earlier releases did not record how they read a body, but they knew only JSON and one pointer.
  if (shape.format == BodyFormat::json && shape.reference.size() == 1) return std::nullopt;
  return "of an earlier release, which read JSON with one --reference, and that has changed";
}

void take_on(sql::Connection& ledger, const db::ResourceRow& row, const Resource& resource) {
  const db::Serving& last = row.serving;
  const db::Serving now{resource.policy.route, db::reading_of(resource.shape), resource.policy.has_lookup,
                        resource.policy.scope};
  if (const auto change = change_of_reading(last, now, resource.shape);
      change && db::has_live_orders(ledger, row.name)) {
    throw std::runtime_error(
        fmt::format("the resource '{}' has orders {}. A repeat of such an order could be placed again. Go "
                    "back to those settings, or give the new ones a resource of another name",
                    row.name.text, *change));
  }
  // An import before the first start cannot know how many parts a reference has.
  if (last.reading != now.reading && now.joints() > 0 &&
      db::has_misread_imports(ledger, row.name, now.joints())) {
    db::await_import(ledger, row.name);
    log::warning("import_misread",
                 {{"resource", row.name.text},
                  {"detail",
                   "its references have several parts, and the earlier import was not read in those. "
                   "Import the dump again, with one --reference-column for each part"}});
  }
  if (!last.route.empty() && last.route != now.route) {
    log::warning(
        "legacy_urls_changed",
        {{"resource", row.name.text},
         {"detail",
          "--legacy-url or --delete-url has changed. Orders that were sent before and need a DELETE will "
          "be stuck, and confirmed ones are still replayed. Another legacy needs another resource or "
          "ledger"}});
  }
  db::note_serving(ledger, row.name, now);
}

void warn_of_shared_routes(const Config& config) {
  std::map<std::string, ResourceName> first_with_route;
  for (const Resource& resource : config.resources) {
    const auto [first, is_new] = first_with_route.try_emplace(resource.policy.route, resource.name);
    if (is_new) continue;
    log::warning(
        "resources_share_legacy",
        {{"resource", resource.name.text},
         {"detail", fmt::format("it creates and deletes at the same URLs as '{}'. No reference may be "
                                "used in both, or a DELETE of one could hit the other's order",
                                first->second.text)}});
  }
}

}  // namespace

void take_over_resources(sql::Connection& ledger, const Config& config) {
  sql::Transaction transaction(ledger, sql::Access::write);
  db::lock_resources(ledger);
  for (const Resource& resource : config.resources) db::add_resource(ledger, resource.name);
  for (const db::ResourceRow& row : db::read_resources(ledger)) {
    const Resource* resource = config.find(row.name);
    resource != nullptr ? take_on(ledger, row, *resource) : retire(ledger, row);
  }
  transaction.commit();
  warn_of_shared_routes(config);
}

void await_imports(sql::Connection& ledger, const Config& config) {
  for (const db::ResourceRow& row : db::read_resources(ledger)) {
    const Resource* resource = config.find(row.name);
    const bool is_new = row.is_never_imported;
    if (resource == nullptr || resource->policy.has_lookup || !(is_new || row.awaits_import)) continue;
    if (is_new) db::await_import(ledger, row.name);
    log::warning(
        "awaiting_import",
        {{"resource", row.name.text},
         {"detail", fmt::format("{}. Blind DELETEs are held until `order-proxy ledger import` has told it "
                                "which references the legacy has{}",
                                is_new ? "the ledger is new" : "the ledger may have forgotten orders",
                                is_new ? "; if it has none, import just the header line 'reference'" : "")}});
  }
}

}  // namespace order_proxy
