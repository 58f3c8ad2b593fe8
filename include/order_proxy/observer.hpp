#pragma once

#include <string_view>

#include "order_proxy/request.hpp"

namespace order_proxy {

/// Hears what is worth a log line or a metric. Called on the event loop, so it must not block.
class Observer {
 public:
  virtual ~Observer() = default;

  /// The event is durable, and `order` is as its commit left it.
  virtual void recorded(const Order& /*order*/, const Event& /*event*/) {}
  /// `request` is filled in as far as it could be understood.
  virtual void answered(const Request& /*request*/, const Reply& /*reply*/, int /*status*/) {}
  /// `consumer` is empty for the breaker that all consumers of the resource share.
  virtual void breaker_changed(const ResourceName& /*resource*/, const ConsumerId& /*consumer*/,
                               bool /*open*/) {}
  virtual void ledger_failed(std::string_view /*cause*/) {}
  virtual void ledger_recovered() {}
};

}  // namespace order_proxy
