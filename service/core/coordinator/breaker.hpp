#pragma once

#include <deque>
#include <map>
#include <optional>

#include "order_proxy/observer.hpp"

namespace order_proxy {

/// What one use of a slot says about the legacy.
enum class Health {
  unknown,      ///< No call was made.
  good,         ///< It answered, and not with a 5xx.
  bad,          ///< A 5xx, or no answer. The order might be to blame.
  unreachable,  ///< No connection. No order is to blame.
};

/// Stops POSTs while the legacy is down: for one consumer if only its orders fail, else for all.
///
/// A circuit opens when the first `failures` calls started since the last good one have all failed. Judging
/// in the order of their start matters: time-outs end later than other calls, so in the order of their end
/// the everyday few percent of a burst would look like an outage.
class Breaker {
 public:
  struct Settings {
    int failures = 20;  ///< 0 never opens.
    Duration cooldown = std::chrono::seconds{5};
    Duration deadline = std::chrono::seconds{25};
  };
  using TrialId = std::uint64_t;

  Breaker(Settings settings, Observer& observer) : settings_(settings), observer_(observer) {}

  void configure(Settings settings) { settings_ = settings; }
  /// How long this consumer must wait, if it must. An open circuit lets one probe through at a time.
  std::optional<Duration> refusal(const ConsumerId& consumer, Instant now);
  /// A call that is not `timed` may take as long as it likes; the others fail when the deadline passes.
  TrialId begin(const ConsumerId& consumer, Instant now, bool timed);
  void end(TrialId id, const ConsumerId& consumer, Health health, Instant now);
  /// Forgets consumers that have not called for long, so that rotating tokens do not pile up.
  void sweep(Instant now);
  [[nodiscard]] int open_circuits() const;

 private:
  struct Trial {
    TrialId id = 0;
    ConsumerId consumer;
    Instant overdue_at;
    Health health = Health::unknown;
  };
  struct Circuit {
    std::deque<Trial> trials;         ///< Started since the last good one.
    std::optional<Instant> probe_at;  ///< Set while the circuit is open.
    TrialId probe = 0;
    ConsumerId failed_prober;  ///< Its order was the last probe, and may be to blame for that failing.
    Instant last_used;
  };

  [[nodiscard]] bool has_failed(const Circuit& circuit, Instant now, bool is_shared) const;
  std::optional<Duration> refusal_of(Circuit& circuit, const ConsumerId& owner, Instant now);
  void record(Circuit& circuit, const ConsumerId& owner, TrialId id, Health health, Instant now);

  Settings settings_;
  Observer& observer_;
  TrialId last_trial_ = 0;
  Circuit shared_;
  std::map<ConsumerId, Circuit> by_consumer_;
};

}  // namespace order_proxy
