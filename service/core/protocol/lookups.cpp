#include <algorithm>
#include <utility>

#include "core/protocol/reference.hpp"
#include "core/protocol/rules.hpp"

namespace order_proxy::protocol {
namespace {

constexpr Duration kFirstLookAgain{100};

}  // namespace

std::optional<CallResult> look_up(StepBuilder& step, std::optional<Lookup>& lookup, Call call,
                                  const PermitRequest& permit) {
  if (lookup && !lookup->result) return std::nullopt;

  // A result that has waited out a ledger's outage says little about now.
  if (lookup && step.now - lookup->result->ended <= step.policy.deadline) {
    return std::exchange(lookup, std::nullopt)->result;
  }
  lookup = Lookup{.id = {.serial = ++step.memory.lookups}};
  call.verb = Verb::lookup;
  call.timeout = std::chrono::ceil<Duration>(call.send_by - step.now);
  step.send({lookup->id, std::move(call), permit});
  return std::nullopt;
}

std::optional<CallResult> look_for(StepBuilder& step, Order& order, bool at_delete_url) {
  Watch& watch = step.watch(order);
  const PermitRequest permit{order.consumer, Lane::compensation};
  if (step.draining || (watch.look_at && !step.reached(*watch.look_at)) || step.slot(permit) == nullptr)
    return std::nullopt;
  return look_up(step, watch.lookup,
                 {.reference = order.reference,
                  .legacy_id = order.legacy_id,
                  .envelope = order.envelope,
                  .at_delete_url = at_delete_url,
                  .as_service = order.progress.compensation.credential == Compensation::Credential::service,
                  .send_by = step.now + step.policy.deadline},
                 permit);
}

void look_again_later(StepBuilder& step, const Order& order, Duration at_least, Duration at_most) {
  Watch& watch = step.watch(order);
  const Duration backoff = step.backoff(kFirstLookAgain, ++watch.fruitless_looks, at_most);
  watch.look_at = step.now + std::max(backoff, std::min(at_least, step.policy.settle));
  step.pass_again();
}

void void_lookups(StepBuilder& step, Party party) {
  for (Waiter& waiter : step.memory.waiters) {
    if (share_a_fence({waiter.request->consumer, step.policy.scope}, party)) waiter.lookup.reset();
  }
  for (auto& [id, watch] : step.memory.watches) {
    const Order* order = step.fence.find(id);
    if (order == nullptr || !share_a_fence(party_of(*order), party)) continue;
    watch.lookup.reset();
    watch.sight = Sight::none;
  }
}

// Rule 4: with a lookup, no POST goes out unless the reference is known to be free.
Clearance clearance_of(const Fence& fence, Party party, const CallResult& result) {
  if (result.meaning == Meaning::absent) return Clearance::free;
  if (result.meaning == Meaning::unauthorized) return Clearance::unauthorized;
  if (result.meaning != Meaning::found) return Clearance::unclear;
  return may_be_straggler(fence, party, result) ? Clearance::straggler : Clearance::in_use;
}

// Rule 4.
const Record* sighting(const StepBuilder& step, const Order& order, const CallResult& result) {
  if (result.meaning != Meaning::found || result.records.size() != 1) return nullptr;
  const Record& record = result.records.front();
  const bool is_ours = order.legacy_id.empty() ? record.shows_reference : record.id == order.legacy_id;
  return is_ours && is_none_of_the_others(step.fence, order, record.id) ? &record : nullptr;
}

bool lookup_addresses(const StepBuilder& step, const Order& order) {
  return !step.policy.looks_up_by_path || is_addressable_in_path(order.reference.text, step.policy);
}

// Rule 7.
bool is_inherited(const StepBuilder& step, const Order& order) {
  return order.progress.epoch != step.memory.epoch;
}

}  // namespace order_proxy::protocol
