#include "core/coordinator/breaker.hpp"

#include <algorithm>

namespace order_proxy {
namespace {

/// Twice the largest --breaker-failures, since the shared circuit leaves out one consumer's.
constexpr std::size_t kMostTrials = 1024;
constexpr Duration kForgetAfter = std::chrono::minutes{10};

}  // namespace

// The shared circuit leaves out the consumer with the most failures, whose orders may simply be bad.
bool Breaker::has_failed(const Circuit& circuit, Instant now, bool is_shared) const {
  std::map<ConsumerId, int> blame;
  int failures = 0;
  int worst = 0;
  for (const Trial& trial : circuit.trials) {
    if (trial.health == Health::unknown && now < trial.overdue_at) return false;
    ++failures;
    if (is_shared && trial.health != Health::unreachable) worst = std::max(worst, ++blame[trial.consumer]);
    if (failures - worst == settings_.failures) return settings_.failures > 0;
  }
  return false;
}

std::optional<Duration> Breaker::refusal_of(Circuit& circuit, const ConsumerId& owner, Instant now) {
  if (!circuit.probe_at && has_failed(circuit, now, owner.text.empty())) {
    circuit.probe_at = now + settings_.cooldown;
    observer_.breaker_changed(owner, true);
  }
  if (!circuit.probe_at || now >= *circuit.probe_at || settings_.failures == 0) return std::nullopt;
  // A probe that is under way may close the circuit at any moment.
  const Duration longest = circuit.probe != 0 ? settings_.cooldown / 5 : settings_.cooldown;
  return std::min(std::chrono::ceil<Duration>(*circuit.probe_at - now), longest);
}

// Both circuits are asked each time, so that they cool down together and not one after the other.
std::optional<Duration> Breaker::refusal(const ConsumerId& consumer, Instant now) {
  // A consumer whose own orders are bad must not take every probe, so after its failure others go first.
  const Instant others_first_until = shared_.probe_at.value_or(now) + settings_.cooldown / 4;
  if (shared_.probe_at && consumer == shared_.failed_prober && now >= *shared_.probe_at &&
      now < others_first_until)
    return std::chrono::ceil<Duration>(others_first_until - now);
  const auto own = by_consumer_.find(consumer);
  return std::max(refusal_of(shared_, {}, now),
                  own == by_consumer_.end() ? std::nullopt : refusal_of(own->second, consumer, now));
}

Breaker::TrialId Breaker::begin(const ConsumerId& consumer, Instant now, bool timed) {
  const Trial trial{++last_trial_, consumer, timed ? now + settings_.deadline : Instant::max()};
  for (Circuit* circuit : {&shared_, &by_consumer_[consumer]}) {
    circuit->last_used = now;
    circuit->trials.push_back(trial);
    if (circuit->trials.size() > kMostTrials) circuit->trials.pop_front();
    if (circuit->probe_at) {
      circuit->probe = trial.id;
      circuit->probe_at = now + settings_.deadline + settings_.cooldown;
    }
  }
  return trial.id;
}

void Breaker::record(Circuit& circuit, const ConsumerId& owner, TrialId id, Health health, Instant now) {
  auto& trials = circuit.trials;
  const auto trial = std::ranges::lower_bound(trials, id, {}, &Trial::id);
  if (trial == trials.end() || trial->id != id) return;

  const ConsumerId trial_consumer = trial->consumer;
  if (health == Health::good) {
    trials.erase(trials.begin(), trial + 1);
    if (!circuit.probe_at) return;
    circuit.probe_at.reset();
    circuit.probe = 0;
    observer_.breaker_changed(owner, false);
    return;
  }
  if (health == Health::unknown) {
    trials.erase(trial);
  } else {
    trial->health = health;
  }
  if (circuit.probe_at && circuit.probe == id) {
    circuit.probe = 0;
    circuit.failed_prober = health == Health::bad ? trial_consumer : ConsumerId{};
    circuit.probe_at = health == Health::unknown ? now : now + settings_.cooldown;
  }
}

void Breaker::end(TrialId id, const ConsumerId& consumer, Health health, Instant now) {
  record(shared_, {}, id, health, now);
  const auto own = by_consumer_.find(consumer);
  if (own == by_consumer_.end()) return;
  record(own->second, consumer, id, health, now);
  if (own->second.trials.empty() && !own->second.probe_at) by_consumer_.erase(own);
}

void Breaker::sweep(Instant now) {
  std::erase_if(by_consumer_, [&](const auto& entry) {
    const auto& [consumer, circuit] = entry;
    if (now - circuit.last_used < kForgetAfter + settings_.deadline) return false;
    if (circuit.probe_at) observer_.breaker_changed(consumer, false);
    return true;
  });
}

int Breaker::open_circuits() const {
  const auto is_open = [](const auto& entry) { return entry.second.probe_at.has_value(); };
  return static_cast<int>(std::ranges::count_if(by_consumer_, is_open)) + (shared_.probe_at ? 1 : 0);
}

}  // namespace order_proxy
