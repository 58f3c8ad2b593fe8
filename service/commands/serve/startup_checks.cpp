#include "commands/serve/startup_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/protocol/takeover.hpp"
#include "db/ledger/rows.hpp"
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
  if (!settings.jwt_keys.empty()) return "--consumer-claim " + settings.consumer_claim;
  const bool is_named = !settings.consumer_header.empty();
  std::set<std::string> names;
  for (std::string name : is_named ? std::vector{settings.consumer_header} : settings.client_key_headers) {
    std::ranges::transform(name, name.begin(), ascii_lower);
    names.insert(name);
  }
  return fmt::format("--{} {}", is_named ? "consumer-header" : "client-key-header", fmt::join(names, ","));
}

void check_identity(sql::Connection& ledger, const std::string& identity) {
  const auto last_identity = db::read_fact(ledger, db::fact::kIdentity);
  if (last_identity == identity) return;
  if (last_identity) {
    bool has_orders = false;
    ledger.query("SELECT 1 FROM orders WHERE scope = 'consumer' LIMIT 1", {},
                 [&](const sql::Row& /*row*/) { has_orders = true; });
    if (const auto objection = protocol::objection_to_identity(*last_identity, identity, has_orders))
      throw std::runtime_error(*objection);
  }
  db::write_fact(ledger, db::fact::kIdentity, identity);
}

void log_gap(const db::Heartbeat::Gap& gap) {
  const std::string cause =
      gap.is_on_another_timeline
          ? "PostgreSQL is on another timeline, as after a failover"
          : fmt::format("nobody has tended the ledger for {}, which is past --longest-outage",
                        format_duration(std::chrono::ceil<std::chrono::seconds>(gap.untended_for)));
  log::warning(
      "history_may_be_missing",
      {{"epoch", std::int64_t{gap.epoch}},
       {"detail",
        fmt::format("{}, so it may have lost its latest orders. No DELETE is sent for the orders that "
                    "were under way: any that needs one becomes stuck as 'restored'{}",
                    cause,
                    gap.needs_import ? ". Blind DELETEs are held until `order-proxy ledger import`" : "")}});
}

/// Without a lookup, only an import keeps a blind DELETE away from orders that the ledger does not know.
void await_import_if_needed(sql::Connection& ledger) {
  const bool is_new = db::read_fact(ledger, db::fact::kNeverImported).has_value();
  if (is_new) db::write_fact(ledger, db::fact::kAwaitsImport, "yes");
  if (!db::read_fact(ledger, db::fact::kAwaitsImport)) return;
  log::warning(
      "awaiting_import",
      {{"detail", fmt::format("{}. Blind DELETEs are held until `order-proxy ledger import` has told it "
                              "which references the legacy has{}",
                              is_new ? "the ledger is new" : "the ledger may have forgotten orders",
                              is_new ? "; if it has none, import just the header line 'reference'" : "")}});
}

}  // namespace

Duration take_over(db::Store& store, const Settings& settings) {
  sql::Connection& ledger = store.connection();
  const Policy& policy = settings.policy;
  // On PostgreSQL the lost-commit detector checks this, also in replicas that are already running.
  if (ledger.dialect() == sql::Dialect::sqlite && db::read_fact(ledger, db::fact::kLostCommits)) {
    throw std::runtime_error(
        "a restore of the ledger was interrupted: run `order-proxy ledger restore --in-place`");
  }
  if (policy.scope == Scope::consumer) check_identity(ledger, identity_of(settings));
  note_route(ledger, policy.route);
  store.start_tending({settings.longest_outage, policy.has_lookup, log_gap});
  if (!policy.has_lookup) await_import_if_needed(ledger);

  const auto restored_at = parse_count(db::read_fact(ledger, db::fact::kRestoredAt).value_or(""));
  if (!restored_at) return {};
  const Duration wait =
      protocol::wait_after_restore(db::wall_time(*restored_at), wall_clock(), policy.settle);
  if (wait > Duration::zero()) log::warning("waiting_after_restore", {{"no_orders_for_ms", wait.count()}});
  return wait;
}

}  // namespace order_proxy
