#pragma once

#include "outbound/legacy/waiting_legacy.hpp"

namespace order_proxy::maintenance {

/// Asks the legacy's lookup about orders on an operator's behalf, one at a time. It changes nothing.
class Inspector {
 public:
  /// `config` must have a lookup. `headers` are the operator's credential, and may be none.
  Inspector(const Config& config, Headers headers, Duration timeout);

  /// Uses the first credential that there is: the proxy's own, the operator's, the order's or the service's.
  /// A result that need not be about this order comes back as `other`, with the cause. `latest_confirmed` is
  /// as in `Loaded`, and gives the controls for a miss.
  CallResult look_for(const Order& order, const std::vector<Order>& latest_confirmed = {});

  [[nodiscard]] Duration settle() const { return policy_.settle; }
  [[nodiscard]] bool sees_all_consumers() const { return policy_.has_own_credential; }

 private:
  CallResult ask(Call call);
  /// The lookup has not shown the order. Says why that proves nothing, if it does not.
  std::optional<std::string> doubt_about(const Order& order, Call call,
                                         const std::vector<Order>& latest_confirmed,
                                         const CallResult& result);

  Policy policy_;
  Headers given_;
  bool needs_credential_;
  Duration timeout_;
  WaitingLegacy legacy_;
};

}  // namespace order_proxy::maintenance
