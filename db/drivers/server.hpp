#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "order_proxy/values.hpp"

namespace order_proxy::sql {

/// The database server at the other end of a connection. Use it within a transaction, since only a
/// transaction is sure to stay with one server.
class Server {
 public:
  /// The server as the connection found it.
  struct Identity {
    int session = 0;         ///< Grows whenever the connection is made anew.
    std::string started_at;  ///< Differs after a restart or a failover.
    /// Differs after a promotion or a recovery to an earlier time. Not every server tells it.
    std::optional<std::string> timeline;
  };

  virtual ~Server() = default;

  [[nodiscard]] virtual const Identity& identity() const = 0;
  /// The server's wall clock, which all its clients share.
  virtual WallTime now() = 0;

  /// Lets other connections see, until this session ends, that the client called `name` is here.
  virtual void announce(std::int64_t name) = 0;
  /// Whether another connection has announced `name`. If not, none can until this transaction has ended.
  virtual bool is_connected(std::int64_t name) = 0;
};

}  // namespace order_proxy::sql
