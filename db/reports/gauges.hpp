#pragma once

#include <map>
#include <optional>

#include "db/drivers/sql.hpp"
#include "db/reports/outages.hpp"
#include "db/reports/requests.hpp"
#include "order_proxy/order.hpp"

namespace order_proxy::reports {

/// A consumer whose webhooks wait because the last try failed.
struct FailingReceiver {
  ConsumerId consumer;
  std::string failure;
  bool is_gone = false;  ///< It answered 410, and gets no more tries.
  WallTime since{};
  std::int64_t waiting = 0;
};

/// A consumer whose orders cannot go on until it brings another credential.
struct AwaitedCredential {
  ConsumerId consumer;
  std::int64_t orders = 0;
  ResourceName resource;
};

/// How the orders of one resource stand, or those of all.
struct OrderGauges {
  std::map<StuckReason, std::int64_t> stuck;  ///< Has every reason, also those with no order.
  std::int64_t active = 0;                    ///< Pending, in doubt, unclaimed or compensating.
  std::int64_t backlog = 0;                   ///< Accepted with 202 and not yet settled.
  /// Since when the order of each kind that has waited longest has been unsettled.
  std::optional<WallTime> oldest_active;
  std::optional<WallTime> oldest_stuck;
  std::optional<WallTime> oldest_queued;
  bool awaits_import = false;
  /// As in `ResourceRow`. For all resources, it is the pause of the first that is paused.
  std::optional<std::string> pause;
};

/// What needs attention now. It is cheap enough to read at every scrape.
struct Gauges : OrderGauges {
  /// The resources that are served, and any other that has an unsettled order.
  std::map<ResourceName, OrderGauges> resources;
  std::int64_t webhooks_waiting = 0;
  std::int64_t webhooks_failed = 0;
  std::optional<std::int64_t> log_bytes;  ///< Of SQLite's write-ahead log.
  std::vector<Holdup> holdups;            ///< The latest first.
  std::vector<db::Outage> outages;        ///< Those that last now.
  std::vector<FailingReceiver> failing_receivers;
  std::vector<AwaitedCredential> awaited_credentials;
};

Gauges gauges(sql::Connection& connection);

}  // namespace order_proxy::reports
