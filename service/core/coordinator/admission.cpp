#include "core/coordinator/admission.hpp"

#include <algorithm>

namespace order_proxy {

using protocol::Lane;
using Status = Admission::Entry::Status;

namespace {

ConcurrencyLimit::Outcome outcome_of(const Admission::Entry& entry) {
  if (entry.took == Duration::zero()) return ConcurrencyLimit::Outcome::no_sample;
  return entry.health == Health::failed || entry.health == Health::silent
             ? ConcurrencyLimit::Outcome::failed
             : ConcurrencyLimit::Outcome::answered;
}

Breaker::Applicant applicant_of(const protocol::PermitRequest& request, std::size_t fence) {
  return {request.consumer, fence, request.lane == Lane::queue};
}

}  // namespace

Admission::Admission(const Settings& settings, Clock& clock, Observer& observer)
    : settings_(settings),
      clock_(clock),
      breaker_(settings.breaker, observer),
      concurrency_(settings.max_in_flight, settings.breaker.deadline),
      timer_(clock) {
  pacer_.set_max_rate(settings.max_rate);
}

void Admission::configure(const Settings& settings) {
  settings_ = settings;
  breaker_.configure(settings.breaker);
  concurrency_.configure(settings.max_in_flight, settings.breaker.deadline);
  pacer_.set_max_rate(settings.max_rate);
  serve();
}

void Admission::tick() {
  const Instant now = clock_.now();
  breaker_.tick(now);
  pacer_.sweep(now);
  if (concurrency_.make_room_beside_hung_calls(now)) serve();
}

void Admission::enter(Entry& entry) {
  if (refuse(entry)) return;
  entry.place = ++counter_;
  update(entry, [&](Share& share) {
    if (share.line.empty()) share.turn = entry.place;
    share.line.emplace_hint(share.line.end(), entry.place, &entry);
  });
  serve();
}

void Admission::release(Entry& entry) {
  if (entry.status == Status::in_line) update(entry, [&](Share& share) { share.line.erase(entry.place); });
  if (entry.status != Status::granted) return;

  update(entry, [&](Share& share) {
    --share.held;
    share.turn = ++counter_;
  });
  if (entry.request.lane != Lane::removal) {
    breaker_.end(entry.trial, applicant_of(entry.request, entry.fence), entry.health, clock_.now());
    concurrency_.end(entry.sample, outcome_of(entry), entry.took, clock_.now());
  }
  serve();
}

void Admission::update(const Entry& entry, const std::function<void(Share&)>& change) {
  LaneState& state = lane(entry.request.lane);
  Group& group = entry.is_strangers ? state.strangers : state.known;
  Share& share = group.shares[entry.request.consumer];
  const bool nobody_waited = group.waiting.empty();
  const int held_before = share.held;
  group.waiting.erase({share.held, share.turn, &share});
  change(share);
  group.held += share.held - held_before;
  if (entry.is_strangers && (nobody_waited || share.held != held_before)) state.strangers_turn = share.turn;
  if (!share.line.empty()) {
    group.waiting.emplace(share.held, share.turn, &share);
  } else if (share.held == 0) {
    group.shares.erase(entry.request.consumer);
  }
}

int Admission::free_slots(Lane lane) const {
  if (lane == Lane::removal) return settings_.max_deletes - in_use(lane);
  const int free = concurrency_.slots() - in_use(Lane::order) - in_use(Lane::queue);
  if (lane == Lane::order) return free;
  return std::min(free, std::max(1, concurrency_.slots() * 3 / 4) - in_use(lane));
}

const Admission::Rank* Admission::first_to_start(const Group& group, Instant& wake_at) const {
  const Instant now = clock_.now();
  for (const Rank& rank : group.waiting) {
    const Instant start = pacer_.next_start(std::get<Share*>(rank)->line.begin()->second->request.consumer);
    if (start <= now) return &rank;
    wake_at = std::min(wake_at, start);
  }
  return nullptr;
}

Admission::Entry* Admission::next_in_line(Instant& wake_at) {
  std::optional<Rank> best;
  for (const Lane candidate : {Lane::order, Lane::queue, Lane::removal}) {
    const int free = free_slots(candidate);
    if (free <= 0) continue;
    const auto consider = [&](const Rank& rank) {
      const int held = std::get<int>(rank);
      const bool may_take = held == 0 || (free > 1 && held < 7 * free);
      if (may_take && (!best || rank < *best)) best = rank;
    };
    const LaneState& state = lane(candidate);
    if (const Rank* rank = first_to_start(state.known, wake_at)) consider(*rank);
    if (const Rank* rank = first_to_start(state.strangers, wake_at))
      consider({state.strangers.held, state.strangers_turn, std::get<Share*>(*rank)});
  }
  return best ? std::get<Share*>(*best)->line.begin()->second : nullptr;
}

// Compensation is never refused, only kept waiting: it is what cleans up after an outage.
std::optional<protocol::Refused> Admission::refusal(const protocol::PermitRequest& request,
                                                    std::size_t fence) {
  using Cause = protocol::Refused::Cause;
  if (request.lane == Lane::removal) return std::nullopt;
  const Instant now = clock_.now();
  const Instant held_until = pacer_.held_until(request.consumer);
  if (held_until > now + settings_.breaker.deadline / 2)
    return protocol::Refused{Cause::retry_after, std::chrono::ceil<Duration>(held_until - now)};
  if (const auto wait = breaker_.refusal(applicant_of(request, fence), now))
    return protocol::Refused{Cause::breaker, *wait};
  return std::nullopt;
}

bool Admission::refuse(Entry& entry) {
  entry.refusal = refusal(entry.request, entry.fence);
  if (!entry.refusal) return false;
  entry.status = Status::refused;
  entry.on_decided();
  return true;
}

void Admission::grant(Entry& entry) {
  const protocol::PermitRequest& request = entry.request;
  const Instant now = clock_.now();
  pacer_.start_order(request.consumer, now);
  if (request.lane != Lane::removal) {
    entry.trial = breaker_.begin(applicant_of(request, entry.fence), now);
    // DELETEs load the legacy too. Left out, they would make a lower limit look as if it had not helped.
    const int calls = in_use(Lane::order) + in_use(Lane::queue) + in_use(Lane::removal);
    entry.sample = concurrency_.begin(calls, now);
  }
  entry.status = Status::granted;
  entry.on_decided();
}

void Admission::serve() {
  Instant wake_at = Instant::max();
  while (Entry* entry = next_in_line(wake_at)) {
    const bool granted = !refuse(*entry);
    update(*entry, [&](Share& share) {
      share.line.erase(entry->place);
      share.turn = ++counter_;
      share.held += granted ? 1 : 0;
    });
    if (granted) grant(*entry);
  }
  if (wake_at != Instant::max()) timer_.at(wake_at, [this] { serve(); });
}

}  // namespace order_proxy
