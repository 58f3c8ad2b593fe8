#include "core/coordinator/coordinator.hpp"

#include <algorithm>
#include <utility>

#include "core/protocol/reference.hpp"

namespace order_proxy {
namespace {

constexpr Duration kSurveyInterval = std::chrono::seconds{1};
constexpr std::size_t kMostCallersPerFence = 1024;

}  // namespace

Coordinator::Coordinator(const Settings& settings, Clock& clock, MemoryAccount& memory, Ledger& ledger,
                         Legacy& legacy, Observer& observer, std::uint64_t seed)
    : context_{.clock = clock,
               .memory = memory,
               .ledger = ledger,
               .legacy = legacy,
               .observer = observer,
               .admission = {settings.admission, clock, observer},
               .ids = protocol::Ids{seed},
               .schedule = [this](FenceRunner& runner) { schedule(runner); },
               .queue_moved = [this] { dispatcher_.nudge(); },
               .set_paused = [this](bool paused) { set_paused(paused); }},
      dispatcher_(context_, [this](const DueOrder& due) { runner_for(due.fence).dispatch(due); }),
      credential_keeper_(context_, [this](const DueOrder& due) { dispatcher_.offer(due); }),
      run_timer_(clock),
      tick_timer_(clock) {
  configure(settings);
  tick();
}

void Coordinator::configure(const Settings& settings) {
  context_.policy = settings.policy;
  context_.admission.configure(settings.admission);
  dispatcher_.configure(static_cast<std::size_t>(settings.admission.max_in_flight), settings.resources);
}

void Coordinator::submit(const protocol::RequestPtr& request, FenceRunner::Respond respond) {
  credential_keeper_.note(*request);
  FenceRunner& runner = runner_for(protocol::fence_of(request->reference, request->resource));
  if (runner.callers() >= kMostCallersPerFence) {
    return respond(Problem{Code::order_busy, "too many requests are waiting for this reference"});
  }
  runner.submit(request, std::move(respond));
}

void Coordinator::hang_up(const protocol::RequestPtr& request) {
  const auto entry = runners_.find(protocol::fence_of(request->reference, request->resource));
  if (entry != runners_.end()) entry->second->hang_up(request);
}

void Coordinator::drain(std::function<void()> done) {
  context_.draining = true;
  on_drained_ = std::move(done);
  for (const auto& [name, runner] : runners_) runner->wake();
  run_timer_.after({}, [this] { run_scheduled(); });
}

double Coordinator::Vitals::lowest_rate() const {
  double lowest = max_rate;
  for (const auto& [consumer, rate] : slowed) lowest = lowest == 0 ? rate : std::min(lowest, rate);
  return lowest;
}

Coordinator::Vitals Coordinator::vitals() const {
  const Admission& admission = context_.admission;
  Vitals vitals{
      .fences = runners_.size(),
      .posts_in_flight = admission.in_use(protocol::Lane::order) + admission.in_use(protocol::Lane::queue),
      .deletes_in_flight = admission.in_use(protocol::Lane::removal),
      .open_breakers = admission.breaker().open_circuits(),
      .concurrency_limit = admission.concurrency().limit(),
      .max_rate = admission.pacer().max_rate(),
      .slowed = admission.pacer().rates()};
  for (const auto& [name, runner] : runners_) vitals.waiting_requests += runner->callers();
  return vitals;
}

FenceRunner& Coordinator::runner_for(const FenceName& name) {
  std::unique_ptr<FenceRunner>& runner = runners_[name];
  if (!runner) runner = std::make_unique<FenceRunner>(context_, name);
  return *runner;
}

// Runners work from the loop, never from within one another, and are cleared only here.
void Coordinator::schedule(FenceRunner& runner) {
  if (std::exchange(runner.scheduled, true)) return;
  if (scheduled_.empty()) run_timer_.after({}, [this] { run_scheduled(); });
  scheduled_.push_back(&runner);
}

void Coordinator::run_scheduled() {
  // Work may schedule more work, so the list grows under the loop.
  for (std::size_t next = 0; next < scheduled_.size(); ++next) {  // NOLINT(modernize-loop-convert)
    FenceRunner& runner = *scheduled_[next];
    runner.scheduled = false;
    runner.work();
    if (runner.scheduled || !runner.is_idle()) continue;
    dispatcher_.forget(runner.name());
    runners_.erase(runners_.find(runner.name()));
  }
  scheduled_.clear();

  const auto is_quiet = [](const auto& entry) { return entry.second->is_quiet(); };
  if (on_drained_ && std::ranges::all_of(runners_, is_quiet)) std::exchange(on_drained_, nullptr)();
}

// The survey goes on during a drain, since it is also how a ledger reports commits that it has lost.
void Coordinator::tick() {
  context_.admission.tick();
  dispatcher_.tick();
  context_.ledger.survey([this](std::optional<Survey> survey) {
    if (survey && !context_.draining) on_surveyed(*survey);
    tick_timer_.after(kSurveyInterval, [this] { tick(); });
  });
}

void Coordinator::set_paused(bool paused) {
  if (std::exchange(context_.paused, paused) == paused) return;
  for (const auto& [name, runner] : runners_) runner->wake();
}

void Coordinator::on_surveyed(const Survey& survey) {
  set_paused(survey.paused);
  dispatcher_.set_has_queue(survey.has_queue);
  for (const auto& [name, runner] : runners_) {
    if (runner->active_version() && !survey.active.contains(name)) runner->refresh();
  }
  for (const auto& [name, version] : survey.active) {
    FenceRunner& runner = runner_for(name);
    if (runner.active_version() != version) runner.refresh();
  }
}

}  // namespace order_proxy
