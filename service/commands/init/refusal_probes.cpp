#include <fmt/format.h>

#include <algorithm>

#include "commands/init/trial.hpp"

namespace order_proxy::probing {
namespace {

/// The secret of a credential that no legacy knows. After "Basic", it is the user `wrong`.
constexpr std::string_view kWrongSecret = "d3Jvbmc6d3Jvbmcx";

bool is_refusal(const CallResult& result) {
  return result.meaning == Meaning::duplicate || result.meaning == Meaning::rejected;
}

/// The same request with another secret in each client key. A scheme and a cookie's name stay.
std::shared_ptr<const Envelope> with_wrong_keys(Envelope envelope) {
  for (Header& key : envelope.client_keys) {
    const std::size_t kept = key.is("Cookie") ? key.value.find('=') + 1 : key.value.find(' ') + 1;
    key.value = key.value.substr(0, kept).append(kWrongSecret);
  }
  return std::make_shared<const Envelope>(std::move(envelope));
}

class RefusalProbes {
 public:
  RefusalProbes(Bench& bench, const Placement& existing) : bench_(bench), existing_(existing) {}

  bool run() {
    // A legacy that creates orders later may also refuse them later, and no answer shows that.
    if (existing_.creation.meaning == Meaning::created) probe_invalid_order();
    if (!probe_duplicate()) return false;
    if (!existing_.canary.envelope->client_keys.empty()) probe_wrong_credential();
    return true;
  }

 private:
  [[nodiscard]] Conditions cause_of_refusal(const Canary& canary, const CallResult& creation) const {
    return conditions_of_cause(creation, {bench_.success}, canary.mark,
                               places_in(*canary.body, prober_.resource().shape.format));
  }

  /// Whether a POST that should have been refused has made an order.
  bool has_made_order(const Canary& canary, const CallResult& creation) {
    if (prober_.finds(canary)) return true;
    return takes_order(creation.meaning) && !conditions_of_failure(creation, bench_.success) &&
           (!creation.legacy_id.empty() || !cause_of_refusal(canary, creation));
  }

  void probe_invalid_order() {
    const std::string_view step = "invalid order";
    const auto canary = bench_.sample.spoilt(bench_.canary(1));
    if (!canary) return report_.ok(step, "not tried, since the sample has no field to spoil");
    CallResult result = bench_.try_to_place(step, *canary);
    if (has_made_order(*canary, result)) {
      prober_.look_up_after(result, *canary);
      if (!bench_.policy().no_delete) bench_.try_to_remove(*canary);
      if (!is_refusal(result)) return report_.ok(step, "the legacy took an order with nonsense in it");
      report_.wrong(
          step, result,
          "The legacy saved the order all the same. Describe this answer as failed under [create].");
      return;
    }
    others_.push_back(result);
    if (is_success(result.status()) && !is_refusal(result)) {
      prober_.doubt_latest_post(*canary);
      if (bench_.is_sure_refusal(result, prober_.misses(*canary))) {
        result =
            bench_.describe(step, Verb::post, *canary, result, cause_of_refusal(*canary, result),
                            Meaning::rejected, fmt::format("An invalid order gets a {}.", result.status()));
      }
    }
    judge(step, "An invalid order", result);
  }

  void judge(std::string_view step, std::string_view what, const CallResult& result) {
    if (takes_order(result.meaning)) {
      report_.wrong(step, result,
                    fmt::format("{} seems to be refused, yet its consumer would be told of an order. See at "
                                "the legacy whether one was made, and describe this answer under [create].",
                                what));
    } else if (result.meaning == Meaning::failed || result.meaning == Meaning::unknown) {
      report_.warn(
          step, fmt::format("{} gets a {} that does not read as a refusal, so its consumer will keep trying. "
                            "If the answer can be told from others, describe it under [create].",
                            what, result.status()));
    } else {
      report_.ok(step, outcome_of(result));
    }
  }

  void admit_duplicates(bool overwrites) {
    const std::string fact = overwrites ? "The legacy overwrites an order when it gets the same reference "
                                          "twice, or keeps the first in silence."
                                        : "The legacy accepts duplicates: it took the same reference twice.";
    if (bench_.policy().accepts_duplicates) return report_.ok("duplicate", fact);
    const std::string_view guard = bench_.policy().has_lookup
                                       ? "looks each reference up before it sends an order, and refuses a "
                                         "reference that its ledger or the lookup knows"
                                       : "refuses a reference that its ledger knows, and places nothing "
                                         "until you have imported the existing references";
    bench_.need("duplicate",
                {"accepts-duplicates",
                 {"true"},
                 fmt::format("{} So the proxy alone protects you: it {}. It cannot stop an order that is "
                             "placed past the proxy at the same moment.",
                             fact, guard)});
  }

  bool probe_duplicate() {
    const std::string_view step = "duplicate";
    const Canary& canary = existing_.canary;
    CallResult result = prober_.create(canary);
    CallResult seen = prober_.look_up(canary);
    // The second order takes about as long to turn up as the first did.
    const Instant give_up_at = in(result.meaning == Meaning::accepted ? std::chrono::seconds{3} : Duration{});
    while (seen.records.size() == 1 && pause_before(give_up_at)) seen = prober_.look_up(canary);

    const Conditions failure = conditions_of_failure(result, bench_.success);
    const bool has_lookup = bench_.policy().has_lookup;
    if (seen.records.size() > 1 ||
        (!failure && (result.meaning == Meaning::created || (takes_order(result.meaning) && !has_lookup)))) {
      const std::string& id = result.legacy_id;
      admit_duplicates(id.empty() ? seen.records.size() == 1
                                  : id == existing_.creation.legacy_id && seen.records.size() <= 1);
      return true;
    }

    others_.push_back(result);
    const Conditions duplicate = conditions_of_duplicate(result, bench_.success);
    if (failure || duplicate) prober_.doubt_latest_post(canary);
    if (bench_.is_sure_refusal(result, seen.records.size() == 1)) {
      if (!is_refusal(result)) result = bench_.describe_failure(step, canary, result, failure);
      result = bench_.describe(step, Verb::post, canary, result, duplicate, Meaning::duplicate,
                               fmt::format("A duplicate gets a {} with these words.", result.status()));
    }
    if (has_lookup && !is_refusal(result) &&
        (result.meaning == Meaning::failed || is_success(result.status()))) {
      report_.warn(
          step,
          fmt::format("A duplicate gets a {} that does not read as a refusal. Only the lookup protects an "
                      "order that is placed past the proxy at the same moment. If the answer can be "
                      "told from others, describe it under [create].",
                      result.status()));
      return true;
    }
    return report_.expect(
        step, result, is_refusal(result),
        "A duplicate must be refused. After any other answer the proxy sends a DELETE, which may hit "
        "the first order. Describe this answer as a duplicate under [create], or give --lookup-url.");
  }

  /// What tells the refusal of a credential from other answers. A redirect leads to a page for logging in.
  [[nodiscard]] static Conditions conditions_of_wrong_key(const CallResult& answer,
                                                          const std::vector<CallResult>& others) {
    if (answer.status() >= 500) return std::nullopt;
    if (answer.status() / 100 != 3) return conditions_of_cause(answer, others, kWrongSecret);
    if (std::ranges::count(others, answer.status(), &CallResult::status) > 0) return std::nullopt;
    return fmt::format("status = {}", answer.status());
  }

  void probe_wrong_credential() {
    const std::string_view step = "wrong key";
    const Canary own = bench_.canary(1);
    Canary stranger = own;
    stranger.envelope = with_wrong_keys(*own.envelope);
    const CallResult answer = prober_.create(stranger);
    if (has_made_order(stranger, answer) || prober_.finds(own)) {
      report_.ok(step, "the legacy takes an order with any credential");
      prober_.look_up_after(answer, stranger);
      const bool is_in_sight = prober_.finds(own);
      if (is_in_sight) prober_.note_move(stranger, own);
      if (!bench_.policy().no_delete) bench_.try_to_remove(is_in_sight ? own : stranger);
      return;
    }
    others_.push_back(bench_.success);
    prober_.doubt_latest_post(stranger);
    // Only a lookup with the right credential can clear the doubt.
    const bool is_missed = prober_.misses(own);
    if (is_missed) prober_.note_move(stranger, own);
    if (!bench_.is_sure_refusal(answer, is_missed)) return judge(step, "A wrong credential", answer);
    const Conditions cause = conditions_of_wrong_key(answer, others_);
    const Conditions failure = conditions_of_failure(answer, bench_.success);
    const std::string why = fmt::format("A wrong credential gets a {}.", answer.status());
    CallResult result =
        bench_.describe(step, Verb::post, stranger, answer, cause, Meaning::unauthorized, why);
    if (takes_order(result.meaning) || result.meaning == Meaning::unknown)
      result = bench_.describe(step, Verb::post, stranger, answer, failure, Meaning::rejected, why);
    judge(step, "A wrong credential", result);

    // No DELETE is sent with a wrong credential, but it would get the same answer.
    const CallResult as_delete = reread(bench_.draft.config(), Verb::remove, stranger, answer);
    if (as_delete.meaning == Meaning::deleted && !bench_.policy().no_delete) {
      bench_.describe(step, Verb::remove, stranger, as_delete, cause ? cause : failure,
                      cause ? Meaning::unauthorized : Meaning::failed, why);
    }
    if (bench_.policy().has_lookup && !bench_.policy().has_own_credential)
      probe_lookup_with(stranger.envelope);
  }

  void probe_lookup_with(const std::shared_ptr<const Envelope>& wrong_keys) {
    Canary stranger = existing_.canary;
    stranger.envelope = wrong_keys;
    const CallResult answer = prober_.look_up(stranger);
    if (answer.meaning != Meaning::absent && answer.meaning != Meaning::unknown) return;
    const std::vector<CallResult> others{prober_.look_up(existing_.canary),
                                         prober_.look_up(bench_.likely_free())};
    const CallResult result = bench_.describe(
        "wrong key", Verb::lookup, stranger, answer, conditions_of_wrong_key(answer, others),
        Meaning::unauthorized, fmt::format("A lookup with a wrong credential gets a {}.", answer.status()));
    if (result.meaning != Meaning::absent) return;
    report_.warn("wrong key",
                 "With a wrong credential, the lookup says that an order does not exist. If a key is revoked "
                 "while its order is unsettled, the proxy notices that only by the consumer's confirmed "
                 "orders. Give the proxy a [credential] of its own.");
  }

  Bench& bench_;
  Prober& prober_ = bench_.prober;
  Report& report_ = bench_.report;
  const Placement& existing_;
  std::vector<CallResult> others_;  ///< Answers to POSTs that had the right credential.
};

}  // namespace

bool probe_refusals(Bench& bench, const Placement& existing) {
  return RefusalProbes(bench, existing).run();
}

}  // namespace order_proxy::probing
