#pragma once

#include <memory>
#include <string>

#include <map>
#include "ops/metrics/readings.hpp"
#include "order_proxy/observer.hpp"
#include "util/http/url.hpp"

namespace order_proxy {

/// Counts what happens, for Prometheus. Every label has a fixed set of values, and every series exists from
/// the start: the loop pays two lookups and an atomic add, and no order's data can reach a label.
class Metrics final : public Observer {
 public:
  /// `legacies` has each resource's URL. The alerts group processes by those and by the id of their ledger.
  Metrics(const std::string& ledger_id, const std::map<ResourceName, Url>& legacies);
  ~Metrics() override;

  void recorded(const Order& order, const Event& event) override;
  void answered(const Request& request, const Reply& reply, int status) override;
  void breaker_changed(const ResourceName& resource, const ConsumerId& consumer, bool open) override;
  void ledger_failed(std::string_view cause) override;

  /// The counts and the readings in Prometheus's text format. Any thread may ask.
  [[nodiscard]] std::string text(const Readings& readings) const;

 private:
  struct Series;
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace order_proxy
