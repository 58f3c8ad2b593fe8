#include <fmt/format.h>

#include "commands/init/trial.hpp"
#include "core/protocol/reference.hpp"

namespace order_proxy::probing {
namespace {

void judge_signs(const Findings& findings, const Policy& policy, Report& report) {
  std::string working;
  std::string unclaimed;
  for (const SignFinding& finding : findings.signs) {
    const bool is_claimed = protocol::is_addressable_in_path({finding.sign}, policy);
    if (finding.outcome == SignFinding::Outcome::works) working += finding.sign;
    if (finding.outcome == SignFinding::Outcome::untried && !is_claimed) unclaimed += finding.sign;
    if (finding.outcome != SignFinding::Outcome::missed) continue;

    const std::string fact =
        fmt::format("A reference with \"{}\" is out of reach: {}.", finding.sign, finding.evidence);
    if (findings.holds_reference_in_path && is_claimed) {
      report.wrong("characters", fact + " Take it out of --reference-characters.");
    } else if (findings.holds_reference_in_path) {
      report.warn("characters", fact +
                                    " Such an order will be stuck if its answer is lost. A search and a "
                                    "DELETE by {id} would reach it.");
    } else if (finding.is_taken_for_absent) {
      report.wrong("characters",
                   fact + " The proxy would take such an order for gone. Mend --lookup-url or --delete-url.");
    } else {
      report.warn("characters",
                  fact + " Such an order cannot be placed, or will be stuck if its answer is lost.");
    }
  }
  if (!working.empty())
    report.ok("characters", fmt::format("references with any of \"{}\" are reached", working));
  if (!unclaimed.empty()) {
    report.warn(
        "characters",
        fmt::format("An order with any of \"{}\" in its reference will be stuck if its answer is lost. To "
                    "have some tried, add them to --reference-characters.",
                    unclaimed));
  }
}

void judge_race(std::size_t orders, const Policy& policy, Report& report) {
  const std::string fact =
      fmt::format("{} simultaneous duplicates left {} order{}", kRacers, orders, orders == 1 ? "" : "s");
  if (orders <= 1) return report.ok("race", fact);
  if (policy.atomic_create) {
    report.wrong("race", fact + ". Take --atomic-create away.");
  } else {
    report.warn("race", fact + ". The proxy sends one at a time, but --atomic-create must stay off.");
  }
}

}  // namespace

void hold_settings_to(const Findings& findings, const Resource& resource, Report& report) {
  const Policy& policy = resource.policy;
  if (findings.orders_after_race) judge_race(*findings.orders_after_race, policy, report);
  if (findings.scope == Scope::global && policy.scope == Scope::consumer) {
    report.wrong("scope",
                 "The two credentials share their references. Take --reference-scope consumer away.");
  } else if (findings.scope) {
    report.ok("scope", findings.scope == Scope::global ? "the two credentials share their references"
                                                       : "each credential has its own references");
  }
  if (const auto longest = findings.longest_reference) {
    const std::string fact =
        fmt::format("a reference of more than {} characters is cut short or out of reach", *longest);
    if (resource.shape.reference_length <= *longest) {
      report.ok("length", fact);
    } else {
      report.wrong("length", fmt::format("Set --reference-length {}: {}.", *longest, fact));
    }
  }
  judge_signs(findings, policy, report);
  if (policy.deletes_by_id && !policy.has_lookup) {
    report.warn("lost answers",
                "The DELETE needs {id}, and without a lookup only the answer to the POST names it. Every "
                "order whose answer is lost will be stuck. Give --lookup-url.");
  }
}

}  // namespace order_proxy::probing
