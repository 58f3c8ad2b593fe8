#pragma once

#include <optional>

#include "core/coordinator/coordinator.hpp"
#include "db/reports/gauges.hpp"

namespace prometheus {
class Registry;
}

namespace order_proxy {

inline constexpr const char* kMetricPrefix = "order_proxy_";

constexpr double in_seconds(std::chrono::duration<double> duration) {
  return duration.count();
}

struct ResourceVitals {
  Coordinator::Vitals coordinator;
  Policy policy;
};

/// What only the event loop knows of this process.
struct Vitals {
  std::map<ResourceName, ResourceVitals> resources;
  bool ledger_is_writable = false;
  std::string jwt_keys_failure;  ///< Why the last read of `--jwt-keys` failed. Empty if it did not.
};

/// How things stand at one scrape. What could not be read in time is left out, rather than shown as 0.
struct Readings {
  std::optional<Vitals> vitals;
  std::optional<reports::Gauges> ledger;
};

/// The labels of a resource's series.
using LabelsOf = std::function<std::map<std::string, std::string>(const ResourceName&)>;

void add_gauges(prometheus::Registry& registry, const Readings& readings, const LabelsOf& labels_of);

}  // namespace order_proxy
