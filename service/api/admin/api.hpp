#pragma once

#include "api/admin/router.hpp"
#include "config/config.hpp"
#include "db/ledger/open.hpp"
#include "db/ledger/writer.hpp"
#include "ops/metrics/readings.hpp"

namespace order_proxy::admin {

/// What the operations use of the running service. The functions wait for its loop, or throw a `Rejection`.
struct Service {
  const db::Location& ledger;
  db::Writer& writer;
  std::function<Vitals()> vitals;
  std::function<SharedConfig()> config;

  [[nodiscard]] std::unique_ptr<sql::Connection> reader() const { return db::open_reader(ledger); }
};

/// The operations of openapi/admin.yaml. Each runs on one of the workers, and reads through a connection of
/// its own.
std::vector<Route> api_routes(const Service& service, Workers& workers);

}  // namespace order_proxy::admin
