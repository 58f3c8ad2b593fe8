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
           prometheus::Labels labels = {}) {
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

}  // namespace

struct Metrics::Series {
  struct Calls {
    Counters results;
    Histogram& latency;
  };

  prometheus::Family<Counter>& counter(const std::string& name, const std::string& help) {
    return prometheus::BuildCounter().Name(kMetricPrefix + name).Help(help).Register(registry);
  }
  prometheus::Family<Histogram>& histogram(const std::string& name, const std::string& help) {
    return prometheus::BuildHistogram().Name(kMetricPrefix + name).Help(help).Register(registry);
  }
  // The registry hands out the same family when it is asked for a name again.
  Counters requests(Names outcomes) {
    return {counter("requests_total", "Requests on the order port, by how they were answered."), "outcome",
            outcomes};
  }
  Calls calls(Verb verb) {
    const prometheus::Labels method{{"method", std::string(name_of(verb))}};
    return {{counter("legacy_calls_total", "POSTs and DELETEs to the legacy, by how they ended."), "result",
             kResults, method},
            histogram("legacy_latency_seconds", "How long the legacy took to answer, late answers included.")
                .Add(method, buckets())};
  }

  prometheus::Registry registry;
  Counters successes = requests(kSuccesses);
  Counters problems = requests(kNames<Code>);
  Histogram& wait = histogram("request_duration_seconds", "From the first byte of an order to its answer.")
                        .Add({}, buckets());
  Counters meanings{counter("legacy_meanings_total", "Recorded results of calls, by what they meant."),
                    "meaning", kNames<Meaning>};
  Calls posts = calls(Verb::post);
  Calls deletes = calls(Verb::remove);
  Counters transitions{counter("transitions_total", "Orders that entered a state."), "state", kNames<State>};
  Counters troubles{counter("troubles_total", "Orders that became stuck, by why."), "trouble",
                    kNames<StuckReason>};
  Counter& overdue = counter("overdue_posts_total", "POSTs that outlasted the deadline.").Add({});
  Counter& recovered =
      counter("recovered_orders_total", "Orders that a lookup found after their answer was lost.").Add({});
  Counter& breakers = counter("breaker_openings_total", "Times that a breaker opened.").Add({});
  Counter& ledger_failures = counter("ledger_failures_total", "Ledger operations that failed.").Add({});
};

Metrics::Metrics() : series_(std::make_unique<Series>()) {}
Metrics::~Metrics() = default;

void Metrics::identify(const std::string& ledger_id, const Url& legacy) {
  const auto add_info = [&](const std::string& name, const std::string& help,
                            const prometheus::Labels& labels) {
    prometheus::BuildGauge()
        .Name(kMetricPrefix + name)
        .Help(help)
        .Register(series_->registry)
        .Add(labels)
        .Set(1);
  };
  add_info("ledger_info", "The id of the ledger, which its replicas share.", {{"ledger", ledger_id}});
  // A password or a query may be a secret, and the scheme does not make another legacy.
  const std::string host = legacy.origin.substr(legacy.origin.find_last_of("/@") + 1);
  add_info("legacy_info", "Where the orders of this ledger are placed.",
           {{"ledger", ledger_id}, {"legacy", ascii_lowered(host) + legacy.path}});
}

void Metrics::recorded(const Order& order, const Event& event) {
  if (event.changed_state) series_->transitions.count(event.state);
  if (event.meaning) series_->meanings.count(*event.meaning);
  if (event.what == EventType::overdue) series_->overdue.Increment();
  if (event.what == EventType::recovered) series_->recovered.Increment();
  if (event.what == EventType::stuck && order.stuck_reason) series_->troubles.count(*order.stuck_reason);

  const bool ends_call = event.what == EventType::answered || event.what == EventType::unanswered ||
                         event.what == EventType::unsent;
  if (!ends_call || !event.call || event.call == Verb::lookup) return;
  const Series::Calls& calls = event.call == Verb::post ? series_->posts : series_->deletes;
  calls.results.count(result_of(event));
  if (event.what == EventType::answered && event.took) calls.latency.Observe(in_seconds(*event.took));
}

void Metrics::answered(const Request& request, const Reply& reply, int /*status*/) {
  const Counters& successes = series_->successes;
  std::visit(
      Match{
          [&](const Problem& problem) { series_->problems.count(problem.code); },
          [&](const Forwarded& it) { successes.count(it.replayed ? Success::replayed : Success::forwarded); },
          [&](const Standing& it) { successes.count(it.accepted ? Success::accepted : Success::reported); },
          [&](Gone) { successes.count(Success::gone); }},
      reply);
  if (request.kind == Request::Kind::place && !request.reference.text.empty()) {
    series_->wait.Observe(in_seconds(std::chrono::steady_clock::now() - request.arrived));
  }
}

void Metrics::breaker_changed(const ResourceName& /*resource*/, const ConsumerId& /*consumer*/, bool open) {
  if (open) series_->breakers.Increment();
}

void Metrics::ledger_failed(std::string_view /*cause*/) {
  series_->ledger_failures.Increment();
}

std::string Metrics::text(const Readings& readings) const {
  prometheus::Registry gauges;
  add_gauges(gauges, readings);
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(series_->registry.Collect()) + serializer.Serialize(gauges.Collect());
}

}  // namespace order_proxy
