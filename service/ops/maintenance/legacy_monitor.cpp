#include "ops/maintenance/legacy_monitor.hpp"

#include <algorithm>
#include <utility>

#include "core/protocol/replies.hpp"
#include "db/drivers/engine.hpp"
#include "ops/logging/log.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy {
namespace {

constexpr Duration kMonitorInterval{500};
constexpr std::size_t kFailuresInARow = 3;
/// Under heavy traffic a few failures in a row are chance, and a success follows within moments.
constexpr Duration kShortestOutage = std::chrono::seconds{2};
constexpr std::size_t kMostKeptFailures = 64;
/// A limit on the rate, which may be one consumer's, tells nothing of the legacy's health.
constexpr int kTooManyRequests = 429;

/// A refusal of an order or of a credential shows that the legacy is at work.
bool is_failure(Meaning meaning) {
  return is_inconclusive(meaning) || meaning == Meaning::failed || meaning == Meaning::no_route;
}

/// A legacy that is well may fail one order, whatever is tried. Failing DELETEs are never called a legacy
/// that is down.
bool may_be_due_to_order(Verb verb, Meaning meaning) {
  return verb != Verb::remove && (meaning == Meaning::failed || meaning == Meaning::later);
}

}  // namespace

bool LegacyMonitor::Failures::are_an_outage() const {
  return starts.size() >= kFailuresInARow && std::ranges::any_of(starts, [&](const auto& start) {
           return !start.second || start.second != starts.begin()->second;
         });
}

LegacyMonitor::LegacyMonitor(Clock& clock, Legacy& legacy, db::Writer& writer, ResourceName resource,
                             const Policy& policy)
    : clock_(clock), legacy_(legacy), writer_(writer), resource_(std::move(resource)) {
  configure(policy);
  tick();
}

void LegacyMonitor::configure(const Policy& policy) {
  deadline_ = policy.deadline;
  settle_ = policy.settle;
}

// A call may be open for all of --settle, and the next may come some minutes after that.
Duration LegacyMonitor::time_to_lapse() const {
  return settle_ + std::chrono::minutes{5};
}

void LegacyMonitor::call(Call call, std::function<void(CallResult)> done) {
  const auto open =
      open_calls_.insert(open_calls_.end(), {call.verb, call.reference, clock_.now(), std::move(done)});
  legacy_.call(std::move(call), [this, open](CallResult result) {
    const WatchedCall ended = std::move(*open);
    open_calls_.erase(open);
    if (!is_failure(result.meaning)) {
      note_success(ended);
    } else if (result.status() != kTooManyRequests) {
      note_failure(ended, result.meaning, protocol::describe(result));
    }
    ended.done(std::move(result));
  });
}

void LegacyMonitor::note_success(const WatchedCall& call) {
  const auto kind = static_cast<std::size_t>(call.verb);
  Failures& failures = failures_.at(kind);
  const bool was_failing = failures.are_an_outage();
  failures.worked = std::max(failures.worked, call.started);
  failures.starts.erase(failures.starts.begin(), failures.starts.upper_bound(call.started));
  if (failures.are_an_outage()) return;

  has_news_ = true;
  if (was_failing) has_recovered_ = true;
  worked_at_.at(kind) = clock_.now();
  if (failures.starts.empty()) failures.unreported = 0;
  // The legacy is back, and may get no lookup or DELETE that would show it for these.
  for (std::size_t other = kind + 1; was_failing && other < failures_.size(); ++other)
    failures_.at(other) = {.worked = clock_.now()};
}

void LegacyMonitor::note_failure(const WatchedCall& call, Meaning meaning, std::string cause) {
  Failures& failures = failures_of(call.verb);
  if (call.started <= failures.worked) return;
  if (clock_.now() - failures.last > time_to_lapse()) failures = {.worked = failures.worked};
  has_news_ = true;
  failures.last = clock_.now();
  failures.cause = std::move(cause);
  if (call.is_overdue) return;  // It was counted at its deadline.
  ++failures.unreported;
  failures.starts.emplace(
      call.started, may_be_due_to_order(call.verb, meaning) ? std::optional(call.reference) : std::nullopt);
  // The first says when the failures began, and the last few whether they go on.
  if (failures.starts.size() > kMostKeptFailures) failures.starts.erase(std::next(failures.starts.begin()));
}

void LegacyMonitor::tick() {
  timer_.after(kMonitorInterval, [this] { tick(); });
  for (WatchedCall& call : open_calls_) {
    if (call.started + deadline_ > clock_.now()) break;
    if (!call.is_overdue)
      note_failure(call, Meaning::unknown, "no answer within the deadline of " + format_duration(deadline_));
    call.is_overdue = true;
  }
  if (answered_.valid()) {
    if (answered_.wait_for(Duration::zero()) != std::future_status::ready) return;
    take_answer();
  }
  if (has_news_) report();
}

void LegacyMonitor::take_answer() {
  try {
    answered_.get();
  } catch (const sql::Error&) {
    // The ledger's failure is logged where it is found. The report is made again.
    answer_->has_outage = true;
    is_failing_ = false;
  }
  if (is_failing_ && !answer_->has_outage) {
    failures_.fill({.worked = clock_.now()});
    has_recovered_ = true;
  }
  // Another process's outage may be ready to end at any moment.
  if (is_failing_ != answer_->has_outage) has_news_ = true;
}

void LegacyMonitor::report() {
  const auto wall_time_of = [this](Instant when) {
    return clock_.wall() - std::chrono::floor<Duration>(clock_.now() - when);
  };
  db::HealthReport report{.resource = resource_, .continues = is_failing_};
  for (std::size_t kind = 0; kind < worked_at_.size(); ++kind) {
    if (const auto& when = worked_at_.at(kind)) report.worked_at.at(kind) = wall_time_of(*when);
  }
  has_news_ = false;
  for (const Verb verb : {Verb::post, Verb::lookup, Verb::remove}) {
    Failures& failures = failures_of(verb);
    if (!failures.are_an_outage() || clock_.now() - failures.last > time_to_lapse()) continue;
    if (clock_.now() - failures.starts.begin()->first < kShortestOutage) {
      has_news_ = true;
      continue;
    }
    if (!report.failing) {
      // Rounding must not put the start after the first refusal, or that order would not count as waiting.
      report.failing = {.resource = resource_,
                        .call = verb,
                        .cause = as_utf8(failures.cause),
                        .started_at = wall_time_of(failures.starts.begin()->first) - Duration{1},
                        .last_failure_at = wall_time_of(failures.last),
                        .lapses_at = wall_time_of(failures.last) + time_to_lapse()};
    }
    report.failing->failed_calls += std::exchange(failures.unreported, 0);
  }

  if (report.failing && !is_failing_)
    log::error("legacy_failing", {{"resource", resource_.text}, {"detail", report.failing->cause}});
  // An outage that has only lapsed is no recovery.
  if (std::exchange(has_recovered_, false) && !report.failing && is_failing_)
    log::info("legacy_recovered", {{"resource", resource_.text}});
  is_failing_ = report.failing.has_value();
  // Only on a shared ledger can there be an outage that this process has not heard of.
  if (!is_failing_ && !answer_->has_outage && !answer_->is_shared) return;
  answered_ = writer_.submit([report, answer = answer_](db::Store& store) {
    *answer = {db::report_health(store.connection(), report), store.connection().engine().is_shared()};
  });
}

}  // namespace order_proxy
