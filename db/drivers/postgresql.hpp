#pragma once

#include <memory>
#include <optional>
#include <string>

#include "db/drivers/sql.hpp"
#include "order_proxy/values.hpp"

namespace order_proxy::sql {

struct PostgresqlOptions {
  /// For one statement. Commands have none, since they may read the whole ledger.
  std::optional<Duration> time_limit;
  /// The operator vouches that storage below the server keeps every commit, without `fsync` and
  /// `full_page_writes`.
  bool has_durable_storage = false;
};

/// Connects now, and again whenever the connection is lost. With `Access::write`, every transaction refuses
/// a server that cannot make it durable.
std::unique_ptr<Connection> open_postgresql(const std::string& url, Access access,
                                            PostgresqlOptions options = {});

bool is_postgresql_url(std::string_view text);

/// The URL without its password and parameters. Throws, and quotes nothing, if it is malformed.
std::string postgresql_name(const std::string& url);

}  // namespace order_proxy::sql
