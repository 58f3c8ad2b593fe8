#include "core/coordinator/breaker.hpp"

#include <algorithm>

namespace order_proxy {
namespace {

/// Twice the largest --breaker-failures, since the shared circuit leaves out one consumer's.
constexpr std::size_t kMostTrials = 1024;
constexpr Duration kForgetAfter = std::chrono::minutes{10};
/// Well above the longest pause between a queued order's attempts.
constexpr Duration kSuspectFor = std::chrono::hours{1};
/// While this many are remembered, a legacy that fails is taken to be down, and no scouts are sent.
constexpr std::size_t kMostSuspects = 10'000;
constexpr int kScoutsPerSecond = 10;

std::size_t hash_of(const Breaker::Applicant& order) {
  return 31 * order.fence + std::hash<std::string>{}(order.consumer.text);
}

}  // namespace

bool Breaker::is_suspect(const Applicant& order) const {
  return !suspects_.empty() && suspects_.contains(hash_of(order));
}

// The shared circuit leaves out the consumer with the most failures, whose orders may simply be bad.
bool Breaker::has_failed(const Circuit& circuit, bool counts_suspects, Instant now) const {
  std::map<ConsumerId, int> blame;
  int failures = 0;
  int worst = 0;
  for (const Trial& trial : circuit.trials) {
    if (trial.is_suspect && !counts_suspects && trial.health != Health::unreachable) continue;
    if (trial.health == Health::unknown && now < trial.overdue_at) return false;
    ++failures;
    if (&circuit == &shared_ && trial.health != Health::unreachable)
      worst = std::max(worst, ++blame[trial.consumer]);
    if (failures - worst == settings_.failures) return settings_.failures > 0;
  }
  return false;
}

// Bad orders often stand together in a queue, and one probe for each cooldown would take hours to get past
// them. So while the legacy answers its calls, fresh queued orders go ahead at a low rate, as scouts. In a
// real outage that costs each of them one attempt, after which it is a suspect.
bool Breaker::may_scout(const Circuit& circuit, const Applicant& order) const {
  return order.is_queued && circuit.last_failure == Health::failed && scouts_ < kScoutsPerSecond &&
         suspects_.size() < kMostSuspects && !is_suspect(order);
}

std::optional<Duration> Breaker::refusal_of(Circuit& circuit, const ConsumerId& owner, const Applicant& order,
                                            Instant now) {
  for (const bool for_suspects : {true, false}) {
    if (circuit.gate(for_suspects).probe_at || !has_failed(circuit, for_suspects, now)) continue;
    if (!circuit.is_open()) observer_.breaker_changed(settings_.resource, owner, true);
    circuit.gate(for_suspects).probe_at = now + settings_.cooldown;
  }
  const Gate& gate = circuit.gate(is_suspect(order));
  if (!gate.probe_at || settings_.failures == 0 || may_scout(circuit, order)) return std::nullopt;

  // A consumer whose own orders are bad must not take every probe, so after its failure others go first.
  const bool yields = &circuit == &shared_ && order.consumer == gate.failed_prober && now >= *gate.probe_at;
  const Instant turn = *gate.probe_at + (yields ? settings_.cooldown / 4 : Duration::zero());
  if (now >= turn) return std::nullopt;
  // A probe that is under way may close the circuit at any moment.
  const Duration longest = gate.probe != 0 ? settings_.cooldown / 5 : settings_.cooldown;
  return std::min(std::chrono::ceil<Duration>(turn - now), longest);
}

// Both circuits are asked each time, so that they cool down together and not one after the other.
std::optional<Duration> Breaker::refusal(const Applicant& order, Instant now) {
  const auto own = by_consumer_.find(order.consumer);
  return std::max(refusal_of(shared_, {}, order, now),
                  own == by_consumer_.end() ? std::nullopt : refusal_of(own->second, own->first, order, now));
}

Breaker::TrialId Breaker::begin(const Applicant& order, Instant now) {
  const Trial trial{++last_trial_, order.consumer, is_suspect(order),
                    order.is_queued ? Instant::max() : now + settings_.deadline};
  bool is_scout = false;
  for (Circuit* circuit : {&shared_, &by_consumer_[order.consumer]}) {
    circuit->last_used = now;
    circuit->trials.push_back(trial);
    if (circuit->trials.size() > kMostTrials) circuit->trials.pop_front();
    Gate& gate = circuit->gate(trial.is_suspect);
    if (!gate.probe_at) continue;
    if (may_scout(*circuit, order)) {
      is_scout = true;
    } else {
      gate.probe = trial.id;
      gate.probe_at = now + settings_.deadline + settings_.cooldown;
    }
  }
  scouts_ += is_scout ? 1 : 0;
  return trial.id;
}

void Breaker::record(Circuit& circuit, const ConsumerId& owner, TrialId id, Health health, Instant now) {
  auto& trials = circuit.trials;
  const auto trial = std::ranges::lower_bound(trials, id, {}, &Trial::id);
  if (trial == trials.end() || trial->id != id) return;

  if (health == Health::good) {
    trials.erase(trials.begin(), trial + 1);
    if (circuit.is_open()) observer_.breaker_changed(settings_.resource, owner, false);
    circuit.for_fresh = circuit.for_suspects = {};
    return;
  }
  if (Gate& gate = circuit.gate(trial->is_suspect); gate.probe == id) {
    const bool may_be_to_blame = health == Health::failed || health == Health::silent;
    gate = {.probe_at = health == Health::unknown ? now : now + settings_.cooldown,
            .failed_prober = may_be_to_blame ? trial->consumer : ConsumerId{}};
  }
  if (health == Health::unknown) {
    trials.erase(trial);
  } else {
    circuit.last_failure = trial->health = health;
  }
}

void Breaker::end(TrialId id, const Applicant& order, Health health, Instant now) {
  if (health == Health::good && !suspects_.empty()) suspects_.erase(hash_of(order));
  if ((health == Health::failed || health == Health::silent) &&
      (suspects_.size() < kMostSuspects || is_suspect(order)))
    suspects_[hash_of(order)] = now;

  record(shared_, {}, id, health, now);
  const auto own = by_consumer_.find(order.consumer);
  if (own == by_consumer_.end()) return;
  record(own->second, own->first, id, health, now);
  if (own->second.trials.empty() && !own->second.is_open()) by_consumer_.erase(own);
}

void Breaker::tick(Instant now) {
  scouts_ = 0;
  // Nobody is cleared during an outage, or each order would be sent as a scout again and use up its attempts.
  if (open_circuits() == 0)
    std::erase_if(suspects_, [&](const auto& entry) { return now - entry.second > kSuspectFor; });
  std::erase_if(by_consumer_, [&](const auto& entry) {
    const auto& [consumer, circuit] = entry;
    if (now - circuit.last_used < kForgetAfter + settings_.deadline) return false;
    if (circuit.is_open()) observer_.breaker_changed(settings_.resource, consumer, false);
    return true;
  });
}

int Breaker::open_circuits() const {
  const auto is_open = [](const auto& entry) { return entry.second.is_open(); };
  return static_cast<int>(std::ranges::count_if(by_consumer_, is_open)) + (shared_.is_open() ? 1 : 0);
}

}  // namespace order_proxy
