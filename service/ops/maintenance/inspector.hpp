#pragma once

#include "outbound/legacy/waiting_legacy.hpp"

namespace order_proxy::maintenance {

/// Asks the legacy's lookup about orders on an operator's behalf, one at a time. It changes nothing.
class Inspector {
 public:
  /// `config` must have a lookup. `headers` are the operator's credential, and may be none.
  Inspector(const Config& config, Headers headers, Duration timeout);

  /// Uses the operator's headers, or else those that the order still has, or else the service's credential.
  /// An `absent` that need not be about this order comes back as `other`, with the cause. There is no result
  /// without a credential, or for an order that was sent under other URLs.
  std::optional<CallResult> look_for(const Order& order);

 private:
  Policy policy_;
  std::shared_ptr<const Envelope> given_;
  bool needs_credential_;
  Duration timeout_;
  WaitingLegacy legacy_;
};

}  // namespace order_proxy::maintenance
