#pragma once

#include <functional>
#include <memory>
#include <string>

#include "api/admin/access.hpp"
#include "config/config.hpp"
#include "db/ledger/open.hpp"
#include "db/ledger/writer.hpp"
#include "net/loop/event_loop.hpp"
#include "ops/metrics/metrics.hpp"

namespace order_proxy {

/// Metrics, the admin API and the console. It has its own threads and connections for reading, and asks
/// nothing of the event loop but its vitals and settings, so an audit never delays an order.
class AdminPort {
 public:
  /// All of them outlive the port.
  struct Sources {
    const db::Location& ledger;
    db::Writer& writer;
    const Metrics& metrics;
    EventLoop& loop;
    // Called on the loop.
    std::function<Vitals()> vitals;
    std::function<SharedConfig()> config;
  };

  /// Listens on `address`, which is HOST:PORT, or throws.
  AdminPort(const std::string& address, const admin::Access& access, Sources sources);
  ~AdminPort();

  [[nodiscard]] int port() const;

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace order_proxy
