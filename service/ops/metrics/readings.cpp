#include "ops/metrics/readings.hpp"

#include <prometheus/gauge.h>
#include <prometheus/registry.h>

namespace order_proxy {
namespace {

class Gauges {
 public:
  /// Every series gets these `labels`.
  explicit Gauges(prometheus::Registry& registry, prometheus::Labels labels = {})
      : registry_(registry), labels_(std::move(labels)) {}

  void set(const std::string& name, const std::string& help, auto value,
           prometheus::Labels labels = {}) const {
    labels.insert(labels_.begin(), labels_.end());
    auto& family = prometheus::BuildGauge().Name(kMetricPrefix + name).Help(help).Register(registry_);
    family.Add(labels).Set(static_cast<double>(value));
  }

 private:
  prometheus::Registry& registry_;
  prometheus::Labels labels_;
};

void add_vitals(const Gauges& gauges, const ResourceVitals& vitals) {
  const Coordinator::Vitals& now = vitals.coordinator;
  for (const auto& [method, calls] :
       {std::pair{"POST", now.posts_in_flight}, {"DELETE", now.deletes_in_flight}})
    gauges.set("calls_in_flight", "Calls to the legacy that are under way.", calls, {{"method", method}});
  gauges.set("concurrency_limit", "Orders that the legacy is given at once, as found under --max-in-flight.",
             now.concurrency_limit);
  gauges.set("rate_limit",
             "Calls a second: the lowest rate in force, by --max-rate or for a consumer that was told to "
             "wait; 0 for none.",
             now.lowest_rate());
  gauges.set("slowed_consumers", "Consumers whose calls are spaced since the legacy told them to wait.",
             now.slowed.size());
  gauges.set("waiting_requests", "Requests that wait for their answer.", now.waiting_requests);
  gauges.set("fences", "References that this process is working on.", now.fences);
  gauges.set("open_breakers", "Breakers that are open: the shared one, and consumers' own.",
             now.open_breakers);
  gauges.set("deadline_seconds", "The value of --deadline.", in_seconds(vitals.policy.deadline));
  gauges.set("settle_seconds", "The value of --settle.", in_seconds(vitals.policy.settle));
}

void add_orders(const Gauges& gauges, const reports::OrderGauges& ledger) {
  for (const auto& [stuck_reason, orders] : ledger.stuck) {
    gauges.set("stuck_orders", "Orders that need an operator, by why.", orders,
               {{"trouble", std::string(name_of(stuck_reason))}});
  }
  gauges.set("active_orders", "Orders that are pending, in doubt, unclaimed or compensating.", ledger.active);
  gauges.set("backlog_orders", "Orders that were queued and are not yet settled.", ledger.backlog);
  gauges.set("awaits_import", "1 while blind DELETEs wait for the legacy's references to be imported.",
             ledger.awaits_import);
  gauges.set("paused", "1 from `ledger pause` until `ledger resume`.", ledger.pause.has_value());
  const WallTime now = wall_clock();
  for (const auto& [kind, since] : {std::pair{"active", ledger.oldest_active},
                                    {"queued", ledger.oldest_queued},
                                    {"stuck", ledger.oldest_stuck}}) {
    gauges.set("oldest_unsettled_seconds", "How long the oldest such order has been unsettled; 0 for none.",
               std::max(0.0, in_seconds(now - since.value_or(now))), {{"kind", kind}});
  }
}

void add_consumers(const Gauges& gauges, const reports::Gauges& ledger, const ResourceName& resource) {
  gauges.set("held_up_consumers", "Consumers whose orders have lately not reached the legacy.",
             std::ranges::count_if(ledger.holdups, [&](const auto& holdup) {
               return holdup.resource == resource && !holdup.consumer.text.empty();
             }));
  gauges.set("awaited_credentials", "Consumers whose orders wait for their next credential.",
             std::ranges::count(ledger.awaited_credentials, resource, &reports::AwaitedCredential::resource));
}

void add_ledger(const Gauges& gauges, const reports::Gauges& ledger) {
  for (const auto& [delivery, webhooks] :
       {std::pair{"waiting", ledger.webhooks_waiting}, {"failed", ledger.webhooks_failed}})
    gauges.set("undelivered_webhooks", "Webhooks that no receiver has taken.", webhooks,
               {{"delivery", delivery}});
  if (ledger.log_bytes)
    gauges.set("ledger_log_bytes", "The size of SQLite's write-ahead log.", *ledger.log_bytes);
  gauges.set("failing_receivers", "Consumers whose webhooks wait because the last try failed.",
             ledger.failing_receivers.size());
}

}  // namespace

void add_gauges(prometheus::Registry& registry, const Readings& readings, const LabelsOf& labels_of) {
  const Gauges gauges(registry);
  if (const auto& vitals = readings.vitals) {
    for (const auto& [name, own] : vitals->resources) add_vitals(Gauges(registry, labels_of(name)), own);
    gauges.set("ledger_writable", "1 while the ledger takes writes.", vitals->ledger_is_writable);
    gauges.set("jwt_keys_failing", "1 if the last read of --jwt-keys failed.",
               !vitals->jwt_keys_failure.empty());
  }
  if (const auto& ledger = readings.ledger) {
    for (const auto& [name, orders] : ledger->resources) {
      const Gauges own(registry, labels_of(name));
      add_orders(own, orders);
      add_consumers(own, *ledger, name);
    }
    add_ledger(gauges, *ledger);
  }
  gauges.set("ledger_readable", "1 if this scrape could read the ledger.", readings.ledger.has_value());
}

}  // namespace order_proxy
