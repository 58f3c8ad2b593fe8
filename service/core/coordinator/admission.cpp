#include "core/coordinator/admission.hpp"

#include <algorithm>

namespace order_proxy {

using protocol::Lane;
using Status = Admission::Entry::Status;

Admission::Admission(const Settings& settings, Clock& clock, Observer& observer)
    : settings_(settings), clock_(clock), breaker_(settings.breaker, observer) {}

void Admission::configure(const Settings& settings) {
  settings_ = settings;
  breaker_.configure(settings.breaker);
  serve();
}

void Admission::enter(Entry& entry) {
  if (refuse(entry)) return;
  entry.place = ++counter_;
  update(entry.request, [&](Share& share) {
    if (share.line.empty()) share.turn = entry.place;
    share.line.emplace_hint(share.line.end(), entry.place, &entry);
  });
  serve();
}

void Admission::release(Entry& entry) {
  if (entry.status == Status::in_line)
    update(entry.request, [&](Share& share) { share.line.erase(entry.place); });
  if (entry.status != Status::granted) return;

  --lane(entry.request.lane).in_use;
  update(entry.request, [&](Share& share) {
    --share.held;
    share.turn = ++counter_;
  });
  if (entry.request.lane != Lane::compensation) {
    breaker_.end(entry.trial, entry.request.consumer, entry.health, clock_.now());
  }
  serve();
}

void Admission::update(const protocol::PermitRequest& request, const std::function<void(Share&)>& change) {
  LaneState& state = lane(request.lane);
  Share& share = state.shares[request.consumer];
  state.waiting.erase({share.held, share.turn, &share});
  change(share);
  if (!share.line.empty()) {
    state.waiting.emplace(share.held, share.turn, &share);
  } else if (share.held == 0) {
    state.shares.erase(request.consumer);
  }
}

int Admission::free_slots(Lane lane) const {
  if (lane == Lane::compensation) return settings_.max_deletes - in_use(lane);
  const int free = settings_.max_in_flight - in_use(Lane::order) - in_use(Lane::queue);
  if (lane == Lane::order) return free;
  return std::min(free, std::max(1, settings_.max_in_flight * 3 / 4) - in_use(lane));
}

Admission::Entry* Admission::next_in_line() {
  const Rank* best = nullptr;
  for (const Lane candidate : {Lane::order, Lane::queue, Lane::compensation}) {
    const auto& waiting = lane(candidate).waiting;
    if (waiting.empty()) continue;
    const Rank& rank = *waiting.begin();
    const int held = std::get<int>(rank);
    const int free = free_slots(candidate);
    const bool may_take = held == 0 ? free > 0 : free > 1 && held < 7 * free;
    if (may_take && (best == nullptr || rank < *best)) best = &rank;
  }
  return best == nullptr ? nullptr : std::get<Share*>(*best)->line.begin()->second;
}

// Compensation goes on whatever the breaker says: it is what cleans up after an outage.
bool Admission::refuse(Entry& entry) {
  if (entry.request.lane == Lane::compensation) return false;
  const auto wait = breaker_.refusal(entry.request.consumer, clock_.now());
  if (!wait) return false;
  entry.status = Status::refused;
  entry.refused_for = *wait;
  entry.on_decided();
  return true;
}

void Admission::serve() {
  while (Entry* entry = next_in_line()) {
    const protocol::PermitRequest& request = entry->request;
    const bool granted = !refuse(*entry);
    update(request, [&](Share& share) {
      share.line.erase(entry->place);
      share.turn = ++counter_;
      share.held += granted ? 1 : 0;
    });
    if (!granted) continue;

    ++lane(request.lane).in_use;
    if (request.lane != Lane::compensation) {
      entry->trial = breaker_.begin(request.consumer, clock_.now(), request.lane == Lane::order);
    }
    entry->status = Status::granted;
    entry->on_decided();
  }
}

}  // namespace order_proxy
