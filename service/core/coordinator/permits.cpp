#include "core/coordinator/permits.hpp"

#include <algorithm>
#include <cassert>

namespace order_proxy {

using Status = Admission::Entry::Status;

std::vector<protocol::Slot> Permits::slots() const {
  std::vector<protocol::Slot> slots;
  for (const auto& [entry, calls, spent] : permits_) {
    if (entry.status == Status::refused) slots.push_back({entry.request, entry.refused_for});
    if (entry.status == Status::granted && !spent) slots.push_back({entry.request});
  }
  return slots;
}

void Permits::keep(std::span<const protocol::PermitRequest> wants) {
  for (auto permit = permits_.begin(); permit != permits_.end();) {
    const bool is_needed = permit->calls > 0 || std::ranges::count(wants, permit->entry.request) > 0;
    permit = is_needed ? std::next(permit) : release(permit);
  }
  for (const protocol::PermitRequest& request : wants) {
    if (find_unspent(request) != permits_.end()) continue;
    admission_.enter(permits_.emplace_back(Permit{.entry = {request, on_decided_}}).entry);
  }
}

Permits::Handle Permits::begin_call(const protocol::PermitRequest& request, Verb verb) {
  const auto permit = find_unspent(request);
  assert(permit != permits_.end() && permit->entry.status == Status::granted);
  permit->spent = verb != Verb::lookup;
  ++permit->calls;
  return permit;
}

void Permits::end_call(Handle permit, Health health) {
  permit->entry.health = health;
  if (--permit->calls == 0 && permit->spent) release(permit);
}

Permits::Handle Permits::find_unspent(const protocol::PermitRequest& request) {
  return std::ranges::find_if(
      permits_, [&](const Permit& permit) { return !permit.spent && permit.entry.request == request; });
}

Permits::Handle Permits::release(Handle permit) {
  admission_.release(permit->entry);
  return permits_.erase(permit);
}

}  // namespace order_proxy
