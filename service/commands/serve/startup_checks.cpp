#include "commands/serve/startup_checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include <ranges>
#include "commands/serve/resource_checks.hpp"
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

}  // namespace

std::map<ResourceName, Duration> take_over(db::Store& store, const Config& config) {
  sql::Connection& ledger = store.connection();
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
  const auto policies = config.resources | std::views::transform(&Resource::policy);
  if (std::ranges::count(policies, Scope::consumer, &Policy::scope) > 0) check_identity(ledger, config);
  take_over_resources(ledger, config);
  store.start_tending({config.ledger, config.longest_outage,
                       std::ranges::all_of(policies, &Policy::has_lookup), log_gap, log_vouched});
  await_imports(ledger, config);

  const auto restored_at = db::read_number(ledger, db::fact::kRestoredAt);
  std::map<ResourceName, Duration> waits;
  for (const Resource& resource : config.resources) {
    const Duration wait = restored_at ? protocol::rest_of_settle(db::wall_time(*restored_at), wall_clock(),
                                                                 resource.policy.settle)
                                      : Duration{};
    if (wait > Duration::zero())
      log::warning("waiting_after_restore",
                   {{"resource", resource.name.text}, {"no_orders_for_ms", wait.count()}});
    waits[resource.name] = wait;
  }
  return waits;
}

}  // namespace order_proxy
