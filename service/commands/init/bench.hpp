#pragma once

#include <functional>

#include "commands/init/prober.hpp"
#include "commands/init/rules.hpp"

namespace order_proxy::probing {

/// A canary, and the answer to its POST.
struct Placement {
  Canary canary;
  CallResult creation;
};

/// One more piece of advice for a call that missed the canary's order, if its reference has unusual signs.
std::string doubt_about_signs(const Canary& canary);

/// What all probes work with. `init` and `check` run the same probes. Where a probe finds that a setting is
/// missing, `init` adds it to the draft, and `check` reports it.
class Bench {
 public:
  enum class Mode { init, check };

  Bench(Mode mode, Draft& settings, Sample order, Report& lines);

  Draft& draft;
  Sample sample;
  Report& report;
  Prober prober;
  CallResult success;  ///< The answer to the first order that the legacy took.

  [[nodiscard]] bool is_init() const { return mode_ == Mode::init; }
  [[nodiscard]] const Policy& policy() const { return prober.policy(); }
  /// Has the prober work by these settings from now on.
  void assume(const Draft& settings) { prober.use(settings.config()); }

  /// The settings are unsafe without this one. `check` goes on with it too, so that it can remove its
  /// canaries.
  void need(std::string_view step, const Setting& setting);
  /// Without this setting, some orders would be slow or stuck.
  void offer(std::string_view step, const Setting& setting);
  /// Describes an answer about the canary under `answers`, unless the operator's own entries get in the way.
  /// Returns the answer with the meaning that it has from now on.
  CallResult describe(std::string_view step, Verb verb, const Canary& canary, const CallResult& answer,
                      const Conditions& conditions, Meaning means, const std::string& why);
  /// Describes a 2xx whose body has the `failure` as a rejection, in the same way.
  CallResult describe_failure(std::string_view step, const Canary& canary, const CallResult& answer,
                              const Conditions& failure);
  /// The values of `case` and `escape` that would spell the canary's reference in another way.
  [[nodiscard]] std::vector<Setting> spellings_of(const Canary& canary) const;
  /// Looks for such a setting under which the canary's calls reach its order, and needs that setting.
  bool mend_spelling(std::string_view step, const Canary& canary, const std::function<bool()>& reaches);

  /// The lookup that was given or found, or else the usual ones.
  [[nodiscard]] std::vector<std::string> lookups_to_try(const Placement* first = nullptr) const;
  /// Leaves the sample's signs out of canaries if GETs show that a router turns a path with them away. Such a
  /// canary could not be removed.
  void avoid_unroutable_signs();
  /// A canary whose reference seems to be unused. That is enough for a lookup, but not for a POST.
  Canary likely_free();
  /// The operator's `n`th canary, or else a new one that no real order has.
  Canary canary(std::size_t n);
  /// Places such a canary, and reports how that went. Nothing unless the legacy seems to have taken it.
  std::optional<Placement> place(std::string_view step, std::size_t n);
  /// POSTs a canary that the legacy may refuse, and describes a refusal that comes with a 2xx.
  CallResult try_to_place(std::string_view step, const Canary& canary);
  /// Whether an answer to a POST is known to have made no order, so that it may be described as a refusal.
  /// Without a lookup, a 2xx must differ from a success in the proxy's eyes too, and name no id.
  [[nodiscard]] bool is_sure_refusal(const CallResult& answer, bool lookup_agrees) const;
  /// Reports that the answer to a POST is an error, if it looks like one and nothing shows the order.
  bool reports_error_in_success(const Placement& placement);
  Prober::Removal try_to_remove(const Canary& canary);
  /// The same, with a report.
  bool remove(std::string_view step, const Canary& canary);

 private:
  enum class Use { free, taken, unknown };
  Use use_of(const Canary& canary);
  /// Whether the legacy would store the mark whole.
  [[nodiscard]] bool fits(const Canary& canary) const;

  Mode mode_;
  /// Canaries have the sample's shape and length. Otherwise they are padded, which is safer where the
  /// sample's reference is short or has signs in it, but which a legacy may refuse.
  bool prefers_lookalikes_;
};

}  // namespace order_proxy::probing
