#pragma once

#include <vector>

#include "order_proxy/observer.hpp"

namespace order_proxy {

/// Tells several observers.
class Observers final : public Observer {
 public:
  void add(Observer& observer) { all_.push_back(&observer); }

  void recorded(const Order& order, const Event& event) override {
    for (Observer* observer : all_) observer->recorded(order, event);
  }
  void answered(const Request& request, const Reply& reply, int status) override {
    for (Observer* observer : all_) observer->answered(request, reply, status);
  }
  void breaker_changed(const ResourceName& resource, const ConsumerId& consumer, bool open) override {
    for (Observer* observer : all_) observer->breaker_changed(resource, consumer, open);
  }
  void ledger_failed(std::string_view cause) override {
    for (Observer* observer : all_) observer->ledger_failed(cause);
  }
  void ledger_recovered() override {
    for (Observer* observer : all_) observer->ledger_recovered();
  }

 private:
  std::vector<Observer*> all_;
};

}  // namespace order_proxy
