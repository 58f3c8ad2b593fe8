#include "core/coordinator/fence_runner.hpp"

#include <algorithm>
#include <utility>

#include "core/protocol/fence.hpp"

namespace order_proxy {
namespace {

using namespace std::chrono_literals;
using protocol::RequestPtr;

/// How long past its deadline a request waits for an outcome to become durable.
constexpr Duration kGrace = 1s;
constexpr Duration kPauseAfterFailure = 250ms;
/// How often a request that waits on another replica's work looks at the ledger.
constexpr Duration kPoll = 100ms;

}  // namespace

FenceRunner::FenceRunner(Context& context, FenceName name)
    : context_(context),
      fence_(std::make_shared<const Fence>(Fence{.name = std::move(name)})),
      permits_(context.admission, fence_->name, [this] { wake(); }),
      room_(context.memory, [this] { refresh(); }),
      timer_(context.clock) {}

void FenceRunner::submit(RequestPtr request, Respond respond) {
  Caller& caller = callers_.emplace_back(std::move(request), std::move(respond), context_.clock);
  caller.deadline.at(caller.request->deadline, [this, &caller] { on_deadline(caller); });
  refresh();
}

void FenceRunner::hang_up(const RequestPtr& request) {
  const auto caller = find_caller(request);
  if (caller == callers_.end()) return;
  caller->hung_up = true;
  if (caller->stage == Caller::Stage::admitted) enqueue(protocol::HungUp{request});
}

void FenceRunner::dispatch(const DueOrder& due) {
  if (busy_ || room_.is_waiting() || memory_.has_turn(due.id)) return;
  inbox_.emplace_back(protocol::Dispatched{due.id, due.consumer});
  refresh();
}

void FenceRunner::refresh() {
  stale_ = true;
  context_.schedule(*this);
}

void FenceRunner::wake() {
  woken_ = true;
  context_.schedule(*this);
}

void FenceRunner::enqueue(protocol::Input input) {
  inbox_.push_back(std::move(input));
  wake();
}

void FenceRunner::work() {
  if (busy_ || room_.is_waiting()) return;
  if (stale_) return load();
  if (woken_) take_step();
}

std::optional<Version> FenceRunner::active_version() const {
  return std::ranges::any_of(fence_->orders, &Order::is_active) ? std::optional(fence_->version)
                                                                : std::nullopt;
}

bool FenceRunner::is_quiet() const {
  return !busy_ && calls_ == 0 && callers_.empty() && inbox_.empty();
}

bool FenceRunner::is_amid_call() const {
  const auto is_end = [](const protocol::Input& input) {
    return std::holds_alternative<protocol::CallEnded>(input);
  };
  return calls_ > 0 || !unchecked_finds_.empty() || std::ranges::any_of(inbox_, is_end);
}

bool FenceRunner::is_idle() const {
  return is_quiet() && !stale_ && !woken_ && permits_.empty() && !active_version() &&
         memory_.abandoned.empty();
}

void FenceRunner::load() {
  std::vector<RequestPtr> requests;
  std::vector<ConsumerId> consumers;
  for (Caller& caller : callers_) {
    requests.push_back(caller.request);
    consumers.push_back(caller.request->consumer);
    if (caller.stage == Caller::Stage::arrived) caller.stage = Caller::Stage::loading;
  }
  checked_finds_ = unchecked_finds_.size();
  busy_ = true;
  stale_ = false;
  Load load = protocol::what_to_load(name(), requests);
  load.with_answers = room_.wanted_answers();
  if (!needs_whole_)
    load.excerpt =
        protocol::excerpt_for(std::move(consumers), *fence_, memory_, inbox_, context_.policy.scope);
  load.controls = needs_controls_;
  context_.ledger.load(std::move(load),
                       [this](std::optional<Loaded> loaded) { on_loaded(std::move(loaded)); });
}

void FenceRunner::on_loaded(std::optional<Loaded> loaded) {
  if (!loaded) return on_ledger_trouble();
  busy_ = false;
  context_.set_paused(loaded->paused);

  // A commit that did not report success may have landed all the same. Its version tells.
  std::optional<Proposal> proposal = std::exchange(proposal_, std::nullopt);
  if (proposal && proposal->fence->version == loaded->fence.version) adopt(std::move(*proposal));
  if (!room_.admits_bodies(loaded->fence, *fence_, is_amid_call())) return refresh();
  room_.take_in(loaded->fence, *fence_);
  fence_ = std::make_shared<const Fence>(protocol::absorb(std::move(*loaded), fence_->version, memory_));

  const auto checked = unchecked_finds_.begin() + static_cast<std::ptrdiff_t>(checked_finds_);
  inbox_.insert(inbox_.end(), unchecked_finds_.begin(), checked);
  unchecked_finds_.erase(unchecked_finds_.begin(), checked);
  for (Caller& caller : callers_) {
    if (caller.stage != Caller::Stage::loading) continue;
    caller.stage = Caller::Stage::admitted;
    inbox_.emplace_back(protocol::arrival_of(*fence_, caller.request));
    if (caller.hung_up) inbox_.emplace_back(protocol::HungUp{caller.request});
  }
  // Even if the next load is due already, or a stream of requests would keep the runner loading for good.
  take_step();
}

void FenceRunner::take_step() {
  woken_ = false;
  const std::vector<protocol::Slot> slots = permits_.slots();
  const WallTime wall = context_.clock.wall();
  const protocol::Environment environment{.policy = context_.policy,
                                          .now = context_.clock.now(),
                                          .wall = wall,
                                          .ledger_time = context_.ledger.time(),
                                          .entropy = context_.ids.entropy(),
                                          .fresh_id = context_.ids.orders(wall, callers_.size()),
                                          .draining = context_.draining,
                                          .paused = context_.paused,
                                          .usual_latency = context_.admission.concurrency().usual_latency(),
                                          .slots = slots,
                                          .credentials = &context_.credentials,
                                          .unanswered_deletes = &context_.unanswered_deletes.ids()};
  try {
    propose(protocol::take_step(*fence_, memory_, inbox_, environment));
  } catch (const protocol::NeedsWholeFence&) {
    needs_whole_ = true;
    refresh();
  } catch (const protocol::NeedsControls& needs) {
    needs_controls_.push_back(needs.consumer);
    refresh();
  }
}

void FenceRunner::propose(protocol::Step step) {
  if (room_.must_load_answers(step, *fence_)) {
    fence_ = room_.lighten(fence_);
    return refresh();
  }
  Proposal proposal{fence_, std::move(step.memory), step.writes.events, std::move(step.effects),
                    inbox_.size()};
  if (!step.changes_fence()) return adopt(std::move(proposal));

  step.fence.version = context_.ids.version();
  proposal.fence = std::make_shared<const Fence>(std::move(step.fence));
  proposal_ = std::move(proposal);
  busy_ = true;
  context_.ledger.commit(
      {fence_, proposal_->fence, std::move(step.writes), memory_.epoch, context_.policy.max_stranger_bytes},
      [this](Outcome outcome) { on_committed(outcome); });
}

void FenceRunner::on_committed(Outcome outcome) {
  if (outcome == Outcome::failed) return on_ledger_trouble();
  busy_ = false;
  if (outcome != Outcome::ok) return refresh();
  adopt(*std::exchange(proposal_, std::nullopt));
}

void FenceRunner::on_ledger_trouble() {
  std::vector<RequestPtr> unengaged;
  for (const Caller& caller : callers_) {
    if (!protocol::is_engaged(memory_, *caller.request)) unengaged.push_back(caller.request);
  }
  timer_.after(kPauseAfterFailure, [this] {
    busy_ = false;
    // A runner with nothing to remember is cleared, or a long outage would leave one for every request.
    stale_ = !is_quiet() || proposal_ || !memory_.waiters.empty() || !memory_.abandoned.empty() ||
             !permits_.empty() || active_version();
    woken_ = false;
    context_.schedule(*this);
  });
  for (RequestPtr& request : unengaged) turn_away(std::move(request));
}

// Rule 1: this is the one place where effects are released, and the step is durable by now.
void FenceRunner::adopt(Proposal proposal) {
  fence_ = room_.lighten(std::move(proposal.fence));
  memory_ = std::move(proposal.memory);
  needs_whole_ = false;
  needs_controls_.clear();
  inbox_.erase(inbox_.begin(), inbox_.begin() + static_cast<std::ptrdiff_t>(proposal.inputs));

  for (const Event& event : proposal.events) {
    const Order& order = *fence_->find(event.order);
    context_.observer.recorded(order, event);
    if (order.queue_entry()) context_.queue_moved();
  }
  for (protocol::Send& send : proposal.effects.sends) transmit(std::move(send));
  for (const protocol::Answer& told : proposal.effects.answers) answer(told.request, told.reply);
  permits_.keep(proposal.effects.wants, proposal.effects.holds, memory_.strangers);
  arm(proposal.effects.wake);
  context_.schedule(*this);
}

void FenceRunner::arm(std::optional<Instant> wake_at) {
  const Instant poll = context_.clock.now() + kPoll;
  if (context_.policy.replicated && calls_ == 0 && !callers_.empty() && permits_.empty() &&
      poll < wake_at.value_or(Instant::max())) {
    timer_.at(poll, [this] { refresh(); });
  } else if (wake_at) {
    timer_.at(*wake_at, [this] { wake(); });
  } else {
    timer_.cancel();
  }
}

std::list<FenceRunner::Caller>::iterator FenceRunner::find_caller(const RequestPtr& request) {
  return std::ranges::find(callers_, request, &Caller::request);
}

void FenceRunner::answer(const RequestPtr& request, const Reply& reply) {
  const auto caller = find_caller(request);
  if (caller == callers_.end()) return;
  caller->respond(reply);
  callers_.erase(caller);
}

void FenceRunner::on_deadline(Caller& caller) {
  if (!outcome_awaits_ledger(caller.request)) return turn_away(caller.request);
  caller.deadline.at(caller.request->deadline + kGrace, [this, &caller] { turn_away(caller.request); });
}

bool FenceRunner::outcome_awaits_ledger(const RequestPtr& request) const {
  const auto is_outcome = [&](const protocol::Answer& told) {
    return told.request == request && !std::holds_alternative<Problem>(told.reply);
  };
  const auto is_answer = [](const protocol::Input& input) {
    const auto* ended = std::get_if<protocol::CallEnded>(&input);
    return ended != nullptr && ended->result.response;
  };
  return (proposal_ && std::ranges::any_of(proposal_->effects.answers, is_outcome)) ||
         (protocol::is_engaged(memory_, *request) && std::ranges::any_of(inbox_, is_answer));
}

void FenceRunner::turn_away(RequestPtr request) {
  const bool was_admitted = find_caller(request)->stage == Caller::Stage::admitted;
  using enum protocol::LedgerWork;
  const protocol::LedgerWork work = !was_admitted ? not_begun : busy_ ? under_way : done;
  answer(request, without_stand_in(protocol::overdue(*fence_, memory_, *request, work),
                                   protocol::own_order(*fence_, *request)));
  room_.forget_answers();
  const bool was_engaged = protocol::is_engaged(memory_, *request);
  if (was_admitted) enqueue(protocol::Departed{std::move(request), was_engaged, work == under_way});
}

void FenceRunner::transmit(protocol::Send send) {
  ++calls_;
  const auto permit = permits_.begin_call(send.permit);
  await_turn(permit, std::make_shared<protocol::Send>(std::move(send)));
}

void FenceRunner::await_turn(Permits::Handle permit, const std::shared_ptr<protocol::Send>& send) {
  const Instant now = context_.clock.now();
  const Instant latest = std::min(send->call.send_by, now + context_.policy.deadline / 2);
  if (now > latest) return drop(permit, *send, "its intent became durable too late");
  const auto turn = context_.admission.pacer().take_turn(send->permit.consumer, now, latest);
  if (!turn) return drop(permit, *send, "its turn under the legacy's rate limit would have come too late");
  if (*turn <= now) return call_legacy(permit, std::move(*send));
  permit->turn.emplace(context_.clock).at(*turn, [this, permit, send] {
    // The legacy may have asked for a pause in the meantime.
    const bool is_held = context_.admission.pacer().held_until(send->permit.consumer) > context_.clock.now();
    is_held ? await_turn(permit, send) : call_legacy(permit, std::move(*send));
  });
}

void FenceRunner::call_legacy(Permits::Handle permit, protocol::Send send) {
  if (send.on_behalf_of && find_caller(send.on_behalf_of) == callers_.end())
    return drop(permit, send, "its request had been answered before it could leave");
  const Verb verb = send.call.verb;
  const std::string deleted_id =
      verb == Verb::remove && context_.policy.deletes_by_id ? send.call.legacy_id : "";
  if (!deleted_id.empty()) context_.unanswered_deletes.sent(deleted_id);
  context_.legacy.call(std::move(send.call),
                       [this, permit, verb, deleted_id, id = send.id](CallResult result) {
                         --calls_;
                         if (!deleted_id.empty())
                           context_.unanswered_deletes.ended(deleted_id, result.meaning);
                         permits_.end_call(permit, verb, result);
                         if (result.meaning != Meaning::found)
                           return enqueue(protocol::CallEnded{id, std::move(result)});
                         unchecked_finds_.emplace_back(protocol::CallEnded{id, std::move(result)});
                         refresh();
                       });
}

void FenceRunner::drop(Permits::Handle permit, const protocol::Send& send, std::string cause) {
  --calls_;
  permits_.drop_call(permit);
  enqueue(protocol::CallEnded{send.id, {.cause = std::move(cause), .ended = context_.clock.now()}});
}

}  // namespace order_proxy
