#pragma once

#include <deque>
#include <map>
#include <optional>
#include <unordered_map>

#include "order_proxy/observer.hpp"

namespace order_proxy {

/// What one use of a slot says about the legacy.
enum class Health {
  unknown,      ///< No call was made.
  good,         ///< It answered, and not with a 5xx.
  failed,       ///< It finished with the call and reported an error. The order might be to blame.
  silent,       ///< No answer, or only a gateway's. The order might be to blame.
  unreachable,  ///< No connection. No order is to blame.
};

/// Stops POSTs while the legacy is down: for one consumer if only its orders fail, else for all.
///
/// A circuit opens when the first `failures` calls started since the last good one have all failed. Judging
/// in the order of their start matters: time-outs end later than other calls, so in the order of their end
/// the everyday few percent of a burst would look like an outage.
///
/// An order that has failed is a *suspect*, since it may be one that always fails. The further failures of
/// suspects hold up other suspects, and no fresh order.
class Breaker {
 public:
  struct Settings {
    int failures = 20;  ///< 0 never opens.
    Duration cooldown = std::chrono::seconds{5};
    Duration deadline = std::chrono::seconds{25};
    ResourceName resource = kDefaultResource;  ///< For the observer.
  };
  /// An order that wants to go to the legacy.
  struct Applicant {
    const ConsumerId& consumer;
    std::size_t fence = 0;   ///< A hash of its fence's name.
    bool is_queued = false;  ///< Its calls may take as long as they like. Others fail at the deadline.
  };
  using TrialId = std::uint64_t;

  Breaker(Settings settings, Observer& observer) : settings_(std::move(settings)), observer_(observer) {}

  void configure(Settings settings) { settings_ = std::move(settings); }
  /// How long this order must wait, if it must. An open circuit lets one probe through at a time.
  std::optional<Duration> refusal(const Applicant& order, Instant now);
  TrialId begin(const Applicant& order, Instant now);
  void end(TrialId id, const Applicant& order, Health health, Instant now);
  /// Once a second. It forgets consumers that have not called for long, so that rotating tokens do not pile
  /// up.
  void tick(Instant now);
  [[nodiscard]] int open_circuits() const;
  [[nodiscard]] std::size_t suspects() const { return suspects_.size(); }

 private:
  struct Trial {
    TrialId id = 0;
    ConsumerId consumer;
    bool is_suspect = false;
    Instant overdue_at;
    Health health = Health::unknown;
  };
  /// Keeps one kind of order away from the legacy, but for probes.
  struct Gate {
    std::optional<Instant> probe_at;  ///< Set while the gate keeps orders away.
    TrialId probe = 0;
    ConsumerId failed_prober;  ///< Its order was the last probe, and may be to blame for that failing.
  };
  struct Circuit {
    std::deque<Trial> trials;  ///< Started since the last good one.
    Gate for_fresh;            ///< It goes by the trials of fresh orders.
    Gate for_suspects;         ///< It goes by all trials.
    Health last_failure = Health::unknown;
    Instant last_used;

    Gate& gate(bool is_suspect) { return is_suspect ? for_suspects : for_fresh; }
    [[nodiscard]] bool is_open() const { return for_fresh.probe_at || for_suspects.probe_at; }
  };

  [[nodiscard]] bool is_suspect(const Applicant& order) const;
  [[nodiscard]] bool has_failed(const Circuit& circuit, bool counts_suspects, Instant now) const;
  [[nodiscard]] bool may_scout(const Circuit& circuit, const Applicant& order) const;
  std::optional<Duration> refusal_of(Circuit& circuit, const ConsumerId& owner, const Applicant& order,
                                     Instant now);
  void record(Circuit& circuit, const ConsumerId& owner, TrialId id, Health health, Instant now);

  Settings settings_;
  Observer& observer_;
  TrialId last_trial_ = 0;
  Circuit shared_;
  std::map<ConsumerId, Circuit> by_consumer_;
  std::unordered_map<std::size_t, Instant> suspects_;  ///< When each last failed, by a hash of the order.
  int scouts_ = 0;                                     ///< Sent since the last tick. See `may_scout`.
};

}  // namespace order_proxy
