#pragma once

#include <list>
#include <map>

#include "db/ledger/outages.hpp"
#include "db/ledger/writer.hpp"
#include "order_proxy/clock.hpp"
#include "order_proxy/legacy.hpp"
#include "order_proxy/policy.hpp"

namespace order_proxy {

/// Passes calls on to a resource's legacy, and tells the ledger when they keep failing and when they work
/// again (db/ledger/outages.hpp). It only watches: no call is held back for what it finds. Used on the event
/// loop.
///
/// A call fails if it ends without a usable answer, or is still open at the deadline. A kind of call keeps
/// failing once three have failed and none that began later has worked. So the few slow calls of a batch are
/// no outage, although they all pass their deadline together. Nor is one order that the legacy keeps failing.
class LegacyMonitor final : public Legacy {
 public:
  LegacyMonitor(Clock& clock, Legacy& legacy, db::Writer& writer, ResourceName resource,
                const Policy& policy);

  void configure(const Policy& policy);
  void call(Call call, std::function<void(CallResult)> done) override;

 private:
  struct WatchedCall {
    Verb verb = Verb::post;
    Reference reference;
    Instant started;
    std::function<void(CallResult)> done;
    bool is_overdue = false;
  };

  /// The failures of one kind of call since the last that worked.
  struct Failures {
    Instant worked;  ///< The latest start of a call that worked.
    /// Each with the order that may be to blame for the failure, if one may be.
    std::multimap<Instant, std::optional<Reference>> starts;
    Instant last;
    std::string cause;
    std::int64_t unreported = 0;

    [[nodiscard]] bool are_an_outage() const;
  };

  Failures& failures_of(Verb verb) { return failures_.at(static_cast<std::size_t>(verb)); }
  [[nodiscard]] Duration time_to_lapse() const;
  void note_success(const WatchedCall& call);
  void note_failure(const WatchedCall& call, Meaning meaning, std::string cause);
  void tick();
  void take_answer();
  void report();

  Clock& clock_;
  Legacy& legacy_;
  db::Writer& writer_;
  ResourceName resource_;
  Duration deadline_{};
  Duration settle_{};
  std::list<WatchedCall> open_calls_;  ///< Oldest first.
  std::array<Failures, kNames<Verb>.size()> failures_;
  std::array<std::optional<Instant>, kNames<Verb>.size()> worked_at_;

  /// What the ledger has answered to a report.
  struct Answer {
    bool has_outage = true;
    bool is_shared = false;
  };
  std::shared_ptr<Answer> answer_ = std::make_shared<Answer>();
  std::future<void> answered_;  ///< Valid while the writer has a report. Only the writer uses `answer_` then.
  bool has_news_ = false;       ///< A call has worked or failed since the last report.
  bool is_failing_ = false;     ///< The last report said so.
  bool has_recovered_ = false;  ///< Since the last report, a kind of call that kept failing has worked.
  Timer timer_{clock_};
};

}  // namespace order_proxy
