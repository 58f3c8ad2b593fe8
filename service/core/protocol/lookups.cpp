#include <algorithm>
#include <utility>

#include "core/protocol/reference.hpp"
#include "core/protocol/rules.hpp"

namespace order_proxy::protocol {
namespace {

constexpr Duration kFirstLookAgain{100};
/// A lookup counts as lost, and frees its slot, once it has been overdue this many times over.
constexpr int kPatienceToHearOut = 4;

/// A failure that nobody waited for is no reason to refuse the next request.
bool is_of_use(const Lookup& lookup) {
  return !lookup.result || !is_inconclusive(lookup.result->meaning);
}

}  // namespace

const CallResult* result_of(const StepBuilder& step, std::optional<Lookup>& lookup) {
  // A result that has waited out a pause, or an outage of the ledger, says little about now.
  if (lookup && lookup->result && step.now - lookup->result->ended > step.policy.deadline) lookup.reset();
  return lookup && lookup->result ? &*lookup->result : nullptr;
}

bool needs_call(StepBuilder& step, const std::optional<Lookup>& lookup, const PermitRequest& permit) {
  if (lookup) step.hold(permit);
  return !lookup || step.reached(lookup->overdue_at);
}

void send_lookup(StepBuilder& step, std::optional<Lookup>& lookup, Call call, const PermitRequest& permit) {
  if (!lookup) lookup.emplace();
  const Duration patience = std::max(step.policy.deadline, 2 * step.usual_latency) *
                            (1L << std::min(std::ssize(lookup->serials), 10L));
  // Nobody waits for a queued order, so its lookup gets longer before another joins it, and is never given
  // up.
  const bool is_queued = permit.lane == Lane::queue;
  lookup->overdue_at = step.now + (is_queued ? kPatienceToHearOut * patience : patience);
  lookup->serials.push_back(++step.memory.lookups);
  call.verb = Verb::lookup;
  call.timeout = is_queued ? step.policy.settle : std::min(kPatienceToHearOut * patience, step.policy.settle);
  step.send({{.serial = step.memory.lookups}, std::move(call), permit});
  step.pass_again();
}

void note_result(Lookup& lookup, const CallEnded& ended) {
  if (!lookup.result && std::ranges::count(lookup.serials, ended.id.serial) > 0) lookup.result = ended.result;
}

void take_over_lookup(StepBuilder& step, Waiter& waiter) {
  const Request& request = *waiter.request;
  auto& abandoned = step.memory.abandoned;
  const auto found = std::ranges::find_if(abandoned, [&](const AbandonedLookup& one) {
    return one.consumer == request.consumer && one.reference == request.reference &&
           one.client_keys == request.envelope->client_keys && is_of_use(one.lookup);
  });
  if (waiter.lookup || found == abandoned.end()) return;
  waiter.lookup = std::move(found->lookup);
  abandoned.erase(found);
}

void forget_abandoned_lookups(StepBuilder& step) {
  std::erase_if(step.memory.abandoned, [&](const AbandonedLookup& one) {
    const auto& result = one.lookup.result;
    return !is_of_use(one.lookup) || (result && step.reached(result->ended + step.policy.deadline));
  });
}

std::optional<CallResult> look_for(StepBuilder& step, Order& order, bool at_delete_url) {
  Watch& watch = step.watch(order);
  if (result_of(step, watch.lookup) != nullptr) {
    std::optional<CallResult> result = std::exchange(watch.lookup, std::nullopt)->result;
    if (order.state == State::compensating || !look_again_with_newest(step, order, *result)) return result;
  }

  const PermitRequest permit{order.consumer, Lane::compensation};
  if (step.draining || (watch.look_at && !step.reached(*watch.look_at))) return std::nullopt;
  if (!needs_call(step, watch.lookup, permit) || step.slot(permit) == nullptr) return std::nullopt;
  send_lookup(step, watch.lookup,
              {.reference = order.reference,
               .legacy_id = order.legacy_id,
               .envelope = envelope_for(step, order, Verb::lookup),
               .at_delete_url = at_delete_url,
               .is_search = order.progress.attempt.by_search && !step.policy.looks_up_by_path,
               .as_service = order.progress.removal.credential == Removal::Credential::service,
               .send_by = step.now + step.policy.deadline},
              permit);
  return std::nullopt;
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
  std::erase_if(step.memory.abandoned, [&](const AbandonedLookup& one) {
    return share_a_fence({one.consumer, step.policy.scope}, party);
  });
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

// Rule 7.
bool is_inherited(const StepBuilder& step, const Order& order) {
  return order.progress.epoch != step.memory.epoch;
}

}  // namespace order_proxy::protocol
