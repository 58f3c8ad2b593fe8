#include "commands/serve/startup_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "db/migrations/schema.hpp"
#include "ops/logging/log.hpp"
#include "order_proxy/clock.hpp"
#include "util/text/units.hpp"

namespace order_proxy {
namespace {

void note_route(sql::Connection& ledger, const std::string& route) {
  const auto last_route = db::read_fact(ledger, db::fact::kRoute);
  if (last_route == route) return;
  if (last_route) {
    log::warning(
        "legacy_urls_changed",
        {{"detail",
          "--legacy-url or --delete-url has changed. Orders that were sent before and need a DELETE will "
          "be stuck, and confirmed ones are still replayed. Another legacy needs another ledger"}});
  }
  db::write_fact(ledger, db::fact::kRoute, route);
}

/// The settings that decide a consumer's id, as flags.
std::string identity_of(const Settings& settings) {
  const bool is_named = !settings.consumer_header.empty();
  std::set<std::string> names;
  for (std::string name : is_named ? std::vector{settings.consumer_header} : settings.client_key_headers) {
    std::ranges::transform(name, name.begin(), ascii_lower);
    names.insert(name);
  }
  return fmt::format("--{} {}", is_named ? "consumer-header" : "client-key-header", fmt::join(names, ","));
}

// Under a new id, a consumer's own earlier orders would be behind another fence, and unprotected.
void keep_identity(sql::Connection& ledger, const std::string& identity) {
  const auto last_identity = db::read_fact(ledger, db::fact::kIdentity);
  if (last_identity == identity) return;
  bool is_relied_on = false;
  if (last_identity) {
    ledger.query("SELECT 1 FROM orders WHERE scope = 'consumer' LIMIT 1", {},
                 [&](const sql::Row& /*row*/) { is_relied_on = true; });
  }
  if (is_relied_on) {
    throw std::runtime_error(fmt::format(
        "the ledger has orders under --reference-scope consumer with {}. With {} their consumers would get "
        "other ids, and a DELETE could hit those orders. Keep that setting, or use --reference-scope global",
        *last_identity, identity));
  }
  db::write_fact(ledger, db::fact::kIdentity, identity);
}

// A DELETE of the ledger that was lost may be open still, for any reference, and land on a new order.
Duration wait_after_restore(sql::Connection& ledger, Duration settle) {
  const auto restored_at = db::read_fact(ledger, db::fact::kRestoredAt);
  if (!restored_at) return {};
  const Duration since = wall_clock() - WallTime{Duration{parse_count(*restored_at).value_or(0)}};
  return std::clamp(settle - since, Duration::zero(), settle);
}

}  // namespace

Duration take_over(sql::Connection& ledger, const Settings& settings) {
  // On PostgreSQL the witness sees to this, also for replicas that are running.
  if (ledger.dialect() == sql::Dialect::sqlite && db::read_fact(ledger, db::fact::kLostCommits)) {
    throw std::runtime_error(
        "a restore of the ledger was interrupted: run `order-proxy ledger restore --in-place`");
  }
  if (settings.policy.scope == Scope::consumer) keep_identity(ledger, identity_of(settings));
  note_route(ledger, settings.policy.route);
  if (db::read_fact(ledger, db::fact::kAwaitsImport) && !settings.policy.has_lookup) {
    log::warning(
        "awaiting_import",
        {{"detail",
          "the ledger was restored, or made anew beside the key file of an earlier one. Blind DELETEs "
          "are held until `order-proxy ledger import` has told it which references exist"}});
  }
  const Duration wait = wait_after_restore(ledger, settings.policy.settle);
  if (wait > Duration::zero()) log::warning("waiting_after_restore", {{"no_orders_for_ms", wait.count()}});
  return wait;
}

}  // namespace order_proxy
