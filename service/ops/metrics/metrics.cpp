#include "ops/metrics/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <span>

namespace order_proxy {
namespace {

using prometheus::Counter;
using prometheus::Histogram;
using Names = std::span<const std::string_view>;

/// How a request that met no problem was answered. A problem counts under its code.
enum class Success { forwarded, replayed, accepted, reported, gone };
constexpr auto kSuccesses =
    std::to_array<std::string_view>({"forwarded", "replayed", "accepted", "reported", "gone"});

constexpr auto kResults =
    std::to_array<std::string_view>({"unsent", "unanswered", "2xx", "3xx", "4xx", "5xx"});

std::size_t result_of(const Event& event) {
  if (event.what == EventType::unsent) return 0;
  return event.what == EventType::unanswered ? 1
                                             : static_cast<std::size_t>(std::clamp(event.status / 100, 2, 5));
}

/// A family's series, in the order of one label's values.
class Counters {
 public:
  Counters(prometheus::Family<Counter>& family, const std::string& label, Names values,
           prometheus::Labels labels) {
    for (const std::string_view value : values) {
      labels[label] = value;
      all_.push_back(&family.Add(labels));
    }
  }
  void count(auto value) const { all_.at(static_cast<std::size_t>(value))->Increment(); }

 private:
  std::vector<Counter*> all_;
};

/// Close together around the gateway's limit, where the deadline is chosen.
Histogram::BucketBoundaries buckets() {
  return {0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 15, 20, 25, 30, 45, 60, 120, 300};
}

prometheus::Labels with(prometheus::Labels labels, const std::string& name, std::string_view value) {
  labels[name] = value;
  return labels;
}

// The registry hands out the same family when it is asked for a name again.
auto& family_in(prometheus::Registry& registry, auto builder, const std::string& name,
                const std::string& help) {
  return builder.Name(kMetricPrefix + name).Help(help).Register(registry);
}

Counters requests_in(prometheus::Registry& registry, Names outcomes, const prometheus::Labels& labels) {
  return {family_in(registry, prometheus::BuildCounter(), "requests_total",
                    "Requests on the order port, by how they were answered."),
          "outcome", outcomes, labels};
}

}  // namespace

/// Of one resource.
struct Metrics::Series {
  struct Calls {
    Counters results;
    Histogram& latency;
  };

  prometheus::Family<Counter>& counter(const std::string& name, const std::string& help) {
    return family_in(registry, prometheus::BuildCounter(), name, help);
  }
  prometheus::Family<Histogram>& histogram(const std::string& name, const std::string& help) {
    return family_in(registry, prometheus::BuildHistogram(), name, help);
  }
  Calls calls(Verb verb) {
    const prometheus::Labels method = with(labels, "method", name_of(verb));
    return {{counter("legacy_calls_total", "POSTs and DELETEs to the legacy, by how they ended."), "result",
             kResults, method},
            histogram("legacy_latency_seconds", "How long the legacy took to answer, late answers included.")
                .Add(method, buckets())};
  }

  prometheus::Registry& registry;
  prometheus::Labels labels;
  Counters successes = requests_in(registry, kSuccesses, labels);
  Counters problems = requests_in(registry, kNames<Code>, labels);
  Histogram& wait = histogram("request_duration_seconds", "From the first byte of an order to its answer.")
                        .Add(labels, buckets());
  Counters meanings{counter("legacy_meanings_total", "Recorded results of calls, by what they meant."),
                    "meaning", kNames<Meaning>, labels};
  Calls posts = calls(Verb::post);
  Calls deletes = calls(Verb::remove);
  Counters transitions{counter("transitions_total", "Orders that entered a state."), "state", kNames<State>,
                       labels};
  Counters troubles{counter("troubles_total", "Orders that became stuck, by why."), "trouble",
                    kNames<StuckReason>, labels};
  Counter& overdue = counter("overdue_posts_total", "POSTs that outlasted the deadline.").Add(labels);
  Counter& recovered =
      counter("recovered_orders_total", "Orders that a lookup found after their answer was lost.")
          .Add(labels);
  Counter& breakers = counter("breaker_openings_total", "Times that a breaker opened.").Add(labels);
};

struct Metrics::Families {
  /// A proxy that serves only `order` has no use for the label.
  [[nodiscard]] prometheus::Labels labels_of(const ResourceName& resource) const {
    if (resource == kDefaultResource && serves_one) return {};
    return {{"resource", resource.text}};
  }

  bool serves_one = true;
  prometheus::Registry registry;
  std::map<ResourceName, Series> resources;
  Counters problems_without_resource = requests_in(registry, kNames<Code>, {});
  Counter& ledger_failures = family_in(registry, prometheus::BuildCounter(), "ledger_failures_total",
                                       "Ledger operations that failed.")
                                 .Add({});
};

Metrics::Metrics(const std::string& ledger_id, const std::map<ResourceName, Url>& legacies)
    : families_(std::make_unique<Families>()) {
  const auto add_info = [&](const std::string& name, const std::string& help,
                            const prometheus::Labels& labels) {
    family_in(families_->registry, prometheus::BuildGauge(), name, help)
        .Add(with(labels, "ledger", ledger_id))
        .Set(1);
  };
  add_info("ledger_info", "The id of the ledger, which its replicas share.", {});
  families_->serves_one = legacies.size() == 1;
  for (const auto& [resource, legacy] : legacies) {
    const prometheus::Labels labels = families_->labels_of(resource);
    families_->resources.emplace(resource, Series{families_->registry, labels});
    // A password or a query may be a secret, and the scheme does not make another legacy.
    const std::string host = legacy.origin.substr(legacy.origin.find_last_of("/@") + 1);
    add_info("legacy_info", "Where the orders of this ledger are placed.",
             with(labels, "legacy", ascii_lowered(host) + legacy.path));
  }
}

Metrics::~Metrics() = default;

void Metrics::recorded(const Order& order, const Event& event) {
  const Series& series = families_->resources.at(order.resource);
  if (event.changed_state) series.transitions.count(event.state);
  if (event.call && event.meaning) series.meanings.count(*event.meaning);
  if (event.what == EventType::overdue) series.overdue.Increment();
  if (event.what == EventType::recovered) series.recovered.Increment();
  if (event.what == EventType::stuck && order.stuck_reason) series.troubles.count(*order.stuck_reason);

  const bool ends_call = event.what == EventType::answered || event.what == EventType::unanswered ||
                         event.what == EventType::unsent;
  if (!ends_call || !event.call || event.call == Verb::lookup) return;
  const Series::Calls& calls = event.call == Verb::post ? series.posts : series.deletes;
  calls.results.count(result_of(event));
  if (event.what == EventType::answered && event.took) calls.latency.Observe(in_seconds(*event.took));
}

void Metrics::answered(const Request& request, const Reply& reply, int /*status*/) {
  if (request.resource.text.empty())
    return families_->problems_without_resource.count(std::get<Problem>(reply).code);
  const Series& series = families_->resources.at(request.resource);
  const Counters& successes = series.successes;
  std::visit(
      Match{
          [&](const Problem& problem) { series.problems.count(problem.code); },
          [&](const Forwarded& it) { successes.count(it.replayed ? Success::replayed : Success::forwarded); },
          [&](const Standing& it) { successes.count(it.accepted ? Success::accepted : Success::reported); },
          [&](Gone) { successes.count(Success::gone); }},
      reply);
  if (request.kind == Request::Kind::place && !request.reference.text.empty()) {
    series.wait.Observe(in_seconds(std::chrono::steady_clock::now() - request.arrived));
  }
}

void Metrics::breaker_changed(const ResourceName& resource, const ConsumerId& /*consumer*/, bool open) {
  if (open) families_->resources.at(resource).breakers.Increment();
}

void Metrics::ledger_failed(std::string_view /*cause*/) {
  families_->ledger_failures.Increment();
}

std::string Metrics::text(const Readings& readings) const {
  prometheus::Registry gauges;
  add_gauges(gauges, readings, std::bind_front(&Families::labels_of, families_.get()));
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(families_->registry.Collect()) + serializer.Serialize(gauges.Collect());
}

}  // namespace order_proxy
