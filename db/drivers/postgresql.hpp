#pragma once

#include <memory>
#include <optional>
#include <string>

#include "db/drivers/sql.hpp"
#include "order_proxy/values.hpp"

namespace order_proxy::sql {

/// Connects now, and again whenever the connection is lost. With `Access::write`, every transaction refuses
/// a server that cannot make it durable. Without a `limit`, a statement may take as long as it needs.
std::unique_ptr<Connection> open_postgresql(const std::string& url, Access access,
                                            std::optional<Duration> limit = std::nullopt);

bool is_postgresql_url(std::string_view text);

/// The URL without its password and parameters. Throws, and quotes nothing, if it is malformed.
std::string postgresql_name(const std::string& url);

}  // namespace order_proxy::sql
