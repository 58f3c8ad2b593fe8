#pragma once

#include "order_proxy/observer.hpp"

namespace order_proxy {

class LogObserver final : public Observer {
 public:
  void recorded(const Order& order, const Event& event) override;
  void answered(const Request& request, const Reply& reply, int status) override;
  void breaker_changed(const ResourceName& resource, const ConsumerId& consumer, bool open) override;
  void ledger_failed(std::string_view cause) override;
  void ledger_recovered() override;

 private:
  Instant next_failure_line_;
};

}  // namespace order_proxy
