#include "commands/serve/startup_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/protocol/takeover.hpp"
#include "db/ledger/names.hpp"
#include "db/ledger/rows.hpp"
#include "db/migrations/schema.hpp"
#include "ops/logging/log.hpp"
#include "order_proxy/clock.hpp"
#include "util/crypto/consumer_id.hpp"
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
std::string identity_of(const Config& config) {
  if (!config.jwt_keys.empty()) return "--consumer-claim " + config.consumer_claim;
  const bool is_named = !config.consumer_header.empty();
  std::set<std::string> names;
  for (const auto& name : is_named ? std::vector{config.consumer_header} : config.client_key_headers) {
    names.insert(ascii_lowered(name));
  }
  return fmt::format("--{} {}", is_named ? "consumer-header" : "client-key-header", fmt::join(names, ","));
}

/// Whether this can be meant as a consumer's id. A client key in its place must not be stored in the clear.
bool is_consumer_id(sql::Connection& ledger, const ConsumerId& id) {
  return is_consumer_digest(id) || db::is_name_or_has_orders(ledger, id);
}

void give_names(sql::Connection& ledger, const db::ConsumerNames& wanted) {
  if (wanted.empty()) return;
  sql::Transaction transaction(ledger, sql::Access::write);
  // Replicas that start together take turns here, and all but the first find the names given.
  db::lock_consumer_names(ledger);
  db::ConsumerNames names = db::read_consumer_names(ledger);
  for (const auto& [id, name] : wanted) {
    if (names.contains(id)) continue;
    if (!is_consumer_id(ledger, id)) {
      throw std::runtime_error(
          fmt::format("what follows '{}=' is no consumer's id. Give the one that the log and `order-proxy "
                      "ledger list` show",
                      name.text));
    }
    if (!db::is_served_by_no_other(ledger))
      throw std::runtime_error(
          fmt::format("stop all other replicas before '{}' is given for the first time", name.text));
    db::name_consumer(ledger, id, name);
  }
  names = db::read_consumer_names(ledger);
  for (const auto& [id, name] : wanted) {
    if (names.at(id) == name) continue;
    throw std::runtime_error(
        fmt::format("{0} has the name '{1}' already. To change that, also give '{2}={1}'", id.text,
                    names.at(id).text, name.text));
  }
  transaction.commit();
}

void check_identity(sql::Connection& ledger, const Config& config) {
  const std::string identity = identity_of(config);
  const auto last_identity = db::read_fact(ledger, db::fact::kIdentity);
  if (last_identity == identity) return;
  if (last_identity) {
    // An order that an operator has given a name stays its consumer's once tokens or a gateway give that
    // name.
    const bool has_orders = db::has_orders_of_consumer_scope(ledger, config.names_consumers());
    if (const auto objection = protocol::objection_to_identity(*last_identity, identity, has_orders))
      throw std::runtime_error(*objection);
  }
  db::write_fact(ledger, db::fact::kIdentity, identity);
}

void log_gap(const protocol::Gap& gap, int epoch) {
  const bool is_broken = gap.kind == protocol::Gap::Kind::broken;
  log::warning(
      is_broken ? "history_may_be_missing" : "history_unknown",
      {{"epoch", std::int64_t{epoch}},
       {"detail",
        fmt::format("{}, so the latest orders may be missing. {}{}", gap.cause,
                    is_broken ? "No DELETE is sent for the orders that were under way: any that needs one "
                                "becomes stuck as 'restored'"
                              : "An order that was under way and needs a DELETE may become stuck",
                    gap.needs_import ? ". Blind DELETEs are held until `order-proxy ledger import`" : "")}});
}

void log_vouched(int epoch) {
  log::info("history_whole", {{"epoch", std::int64_t{epoch}}});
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

Duration take_over(db::Store& store, const Config& config) {
  sql::Connection& ledger = store.connection();
  const Policy& policy = config.only_resource().policy;
  // A replica starts all the same, and is not ready: `db::Run` checks this in every transaction.
  if (ledger.server() == nullptr && db::read_fact(ledger, db::fact::kLostCommits)) {
    throw std::runtime_error(
        "a restore of the ledger was interrupted: run `order-proxy ledger restore --in-place`");
  }
  try {
    give_names(ledger, config.consumer_names);
  } catch (const sql::Error&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("--consumer-name: {}", error.what()));
  }
  if (policy.scope == Scope::consumer) check_identity(ledger, config);
  note_route(ledger, policy.route);
  db::write_fact(ledger, db::fact::kHasLookup, policy.has_lookup ? std::optional("yes") : std::nullopt);
  store.start_tending({config.ledger, config.longest_outage, policy.has_lookup, log_gap, log_vouched});
  if (!policy.has_lookup) await_import_if_needed(ledger);

  const auto restored_at = db::read_number(ledger, db::fact::kRestoredAt);
  if (!restored_at) return {};
  const Duration wait =
      protocol::wait_after_restore(db::wall_time(*restored_at), wall_clock(), policy.settle);
  if (wait > Duration::zero()) log::warning("waiting_after_restore", {{"no_orders_for_ms", wait.count()}});
  return wait;
}

}  // namespace order_proxy
