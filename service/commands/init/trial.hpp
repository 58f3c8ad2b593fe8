#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/init/prober.hpp"

// The probes that `init` and `check` share. `init` turns their findings into settings, and both then hold the
// settings to the findings.

namespace order_proxy::probing {

/// What all probes work with.
struct Bench {
  Prober& prober;
  Report& report;
  const Sample& sample;
  std::shared_ptr<const Envelope> second_consumer;  ///< May be null.
};

/// What became of a reference with one unusual character.
struct SignFinding {
  enum class Outcome {
    works,
    refused,  ///< The legacy takes no such order, which is harmless.
    missed,   ///< The lookup or the DELETE does not reach such an order.
    untried,  ///< Without a lookup, a canary that the DELETE missed would have been left behind.
  };

  std::string sign;
  Outcome outcome = Outcome::untried;
  std::string evidence;
  bool is_taken_for_absent = false;  ///< The lookup missed an order that existed.
};

struct Findings {
  bool holds_reference_in_path = false;  ///< The lookup or the DELETE does.
  std::vector<SignFinding> signs;
  /// The most characters that a reference can have, if a longer one is cut short or cannot be reached.
  std::optional<std::size_t> longest_reference;
  std::optional<std::size_t> orders_after_race;  ///< Of `kRacers` simultaneous duplicates.
  std::optional<Scope> scope;
};

inline constexpr int kRacers = 8;

/// Takes a canary through all that the rules expect of the legacy, and then measures what differs from one
/// legacy to the next. Nothing if the first part fails.
std::optional<Findings> run_trial(const Bench& bench);

/// Reports where the settings claim more than the findings show, and where orders would be stuck.
void hold_settings_to(const Findings& findings, const Resource& resource, Report& report);

/// Places a canary, and reports how that went. Returns the result if it is `created` or `accepted`.
std::optional<CallResult> place(const Bench& bench, std::string_view step, const Canary& canary);
/// Reports on the answer to a second POST of a canary. Returns whether the settings can live with it.
bool check_duplicate(const Bench& bench, const CallResult& result);
bool remove(const Bench& bench, std::string_view step, const Canary& canary);

}  // namespace order_proxy::probing
