#include "ops/maintenance/resources.hpp"

#include <set>

#include "config/config.hpp"
#include "db/ledger/pauses.hpp"
#include "db/ledger/resources.hpp"

namespace order_proxy::maintenance {

ResourceName resource_meant(sql::Connection& ledger, const std::optional<ResourceName>& named,
                            const std::vector<ResourceName>& configured) {
  std::set<ResourceName> known(configured.begin(), configured.end());
  for (const db::ResourceRow& row : db::read_resources(ledger)) {
    if (row.is_served || (row.name == named && !row.serving.route.empty())) known.insert(row.name);
  }
  // Nothing can tell a wrong name before the ledger is first served.
  if (known.empty()) return named.value_or(kDefaultResource);
  return choose_resource({known.begin(), known.end()}, named ? std::optional(named->text) : std::nullopt);
}

bool pause(sql::Connection& ledger, const std::optional<ResourceName>& named, const std::string& reason,
           const std::string& by) {
  std::vector<ResourceName> resources = db::served_resources(ledger);
  if (named || resources.empty()) resources = {resource_meant(ledger, named)};
  return db::pause(ledger, resources, reason, by);
}

bool resume(sql::Connection& ledger, const std::optional<ResourceName>& named, const std::string& by) {
  if (named) return db::resume(ledger, std::array{resource_meant(ledger, named)}, by);
  const bool was_served = !db::served_resources(ledger).empty();
  std::vector<ResourceName> paused;
  std::set<std::string> pauses;
  for (const db::ResourceRow& row : db::read_resources(ledger)) {
    if (!row.pause || row.is_served != was_served) continue;
    paused.push_back(row.name);
    pauses.insert(*row.pause);
  }
  // Whoever ends one pause may not know why another was begun.
  if (pauses.size() > 1) paused = {choose_resource(paused, std::nullopt)};
  return db::resume(ledger, paused, by);
}

}  // namespace order_proxy::maintenance
