#include "core/coordinator/permits.hpp"

#include <algorithm>
#include <cassert>

namespace order_proxy {
namespace {

Health health_of(Verb verb, const CallResult& result) {
  if (result.meaning == Meaning::unsent) return Health::unreachable;
  if (result.meaning == Meaning::failed) return Health::failed;
  if (result.meaning == Meaning::unknown) return Health::silent;
  // After `absent` the POST will tell. Any other answer ends the try, and shows that the legacy is there.
  return verb == Verb::lookup && result.meaning == Meaning::absent ? Health::unknown : Health::good;
}

}  // namespace

std::vector<protocol::Slot> Permits::slots() const {
  std::vector<protocol::Slot> slots;
  for (const auto& [entry, in_call, turn] : permits_) {
    if (entry.status != Admission::Entry::Status::in_line && !in_call)
      slots.push_back({entry.request, entry.refusal});
  }
  return slots;
}

void Permits::keep(std::span<const protocol::PermitRequest> wants,
                   std::span<const protocol::PermitRequest> holds, const std::set<ConsumerId>& strangers) {
  for (auto permit = permits_.begin(); permit != permits_.end();) {
    const protocol::PermitRequest& request = permit->entry.request;
    const bool is_held =
        permit->entry.status == Admission::Entry::Status::granted && std::ranges::count(holds, request) > 0;
    const bool is_needed = permit->in_call || is_held || std::ranges::count(wants, request) > 0;
    permit = is_needed ? std::next(permit) : release(permit);
  }
  for (const protocol::PermitRequest& request : wants) {
    if (find_idle(request) != permits_.end()) continue;
    admission_.enter(
        permits_.emplace_back().entry = {request, on_decided_, strangers.contains(request.consumer), fence_});
  }
}

Permits::Handle Permits::begin_call(const protocol::PermitRequest& request) {
  const auto permit = std::ranges::find_if(permits_, [&](const Permit& one) {
    return !one.in_call && one.entry.request == request &&
           one.entry.status == Admission::Entry::Status::granted;
  });
  assert(permit != permits_.end());
  permit->in_call = true;
  return permit;
}

void Permits::end_call(Handle permit, Verb verb, const CallResult& result) {
  Admission::Entry& entry = permit->entry;
  entry.health = health_of(verb, result);
  const bool did_work = result.meaning != Meaning::unsent && result.meaning != Meaning::later;
  entry.took = did_work ? entry.took + std::max(Duration{1},
                                                std::chrono::ceil<Duration>(result.ended - result.started))
                        : Duration::zero();
  permit->in_call = false;
  admission_.pacer().record(entry.request.consumer, result);
  if (verb != Verb::lookup) release(permit);
}

Permits::Handle Permits::find_idle(const protocol::PermitRequest& request) {
  return std::ranges::find_if(
      permits_, [&](const Permit& permit) { return !permit.in_call && permit.entry.request == request; });
}

Permits::Handle Permits::release(Handle permit) {
  admission_.release(permit->entry);
  return permits_.erase(permit);
}

}  // namespace order_proxy
