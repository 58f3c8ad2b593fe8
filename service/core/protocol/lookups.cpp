#include "core/protocol/lookups.hpp"

#include <algorithm>

#include "core/protocol/credentials.hpp"
#include "core/protocol/evidence.hpp"

namespace order_proxy::protocol {
namespace {

constexpr Duration kFirstLookAgain{100};
/// A lookup's call counts as lost, and frees its slot, after this many times the wait that makes it overdue.
constexpr int kPatienceToHearOut = 4;

/// A failure that nobody waited for is no reason to refuse the next request.
bool is_of_use(const Lookup& lookup) {
  return !lookup.heard() || !is_inconclusive(lookup.heard()->meaning);
}

}  // namespace

const CallResult* Lookup::result(const StepBuilder& step) {
  // A result that has waited out a pause, or an outage of the ledger, says little about now.
  if (result_ && step.now - result_->ended > step.policy.deadline) *this = {};
  return result_ ? &*result_ : nullptr;
}

bool Lookup::needs_call(StepBuilder& step, const PermitRequest& permit) const {
  if (has_begun()) step.hold(permit);
  return !has_begun() || step.reached(overdue_at_);
}

void Lookup::send(StepBuilder& step, Call call, const PermitRequest& permit) {
  const Duration patience =
      std::max(step.policy.deadline, 2 * step.usual_latency) * (1L << std::min(std::ssize(serials_), 10L));
  // Nobody waits for a queued order. So its call gets longer before another joins it, and is never given up.
  const bool is_queued = permit.lane == Lane::queue;
  overdue_at_ = step.now + (is_queued ? kPatienceToHearOut * patience : patience);
  serials_.push_back(++step.memory.lookups);
  call.verb = Verb::lookup;
  call.timeout = is_queued ? step.policy.settle : std::min(kPatienceToHearOut * patience, step.policy.settle);
  step.send({{.serial = step.memory.lookups}, std::move(call), permit});
  step.pass_again();
}

void Lookup::hear(int serial, const CallResult& result) {
  if (!result_ && std::ranges::count(serials_, serial) > 0) result_ = result;
}

std::optional<Look> OrderLookup::look(StepBuilder& step, const Order& order, Way way) {
  if (lookup_.result(step) != nullptr) {
    auto look = weigh(step, order, lookup_.take(), way);
    if (look && (order.state == State::compensating || !look_again_with_newest(step, order, *look)))
      return look;
  }
  const PermitRequest permit{order.consumer, Lane::removal};
  if (step.draining || (next_look_at_ && !step.reached(*next_look_at_))) return std::nullopt;
  if (!lookup_.needs_call(step, permit) || step.slot(permit) == nullptr) return std::nullopt;
  if (!miss_ && !lookup_.has_begun()) headers_ = envelope_for(step, order, Verb::lookup);
  lookup_.send(step,
               {.reference = miss_ ? miss_->control().reference : order.reference,
                .legacy_id = miss_ ? miss_->control().legacy_id : order.legacy_id,
                .record = record_,
                .envelope = headers_,
                .at_delete_url = way == Way::at_delete_url,
                .is_search = order.progress.attempt.by_search && !step.policy.looks_up_by_path,
                .as_service = order.progress.removal.credential == Removal::Credential::service,
                .send_by = step.now + step.policy.deadline},
               permit);
  return std::nullopt;
}

// Rule 5. The controls are asked after the miss, so they also cover a lookup that has only just gone blind.
std::optional<Look> OrderLookup::weigh(const StepBuilder& step, const Order& order, CallResult result,
                                       Way way) {
  last_result_at_ = result.ended;
  if (miss_) {
    auto look = miss_->weigh(result);
    if (look) miss_.reset();
    return look;
  }
  record_ = result.records.size() == 1 ? result.records.front().values : RecordValues{};
  if (way != Way::with_controls || result.meaning != Meaning::absent) return Look{result};
  auto controls = controls_for(step, order);
  if (controls.empty()) return Look{result};
  miss_.emplace(std::move(result), std::move(controls));
  return std::nullopt;
}

std::optional<Look> Miss::weigh(const CallResult& result) {
  const Control control = controls_.front();
  controls_.erase(controls_.begin());
  const bool has_failed = is_inconclusive(result.meaning) || is_refusal_of_credential(result.meaning);
  const bool is_shown = control.is_shown_by(result);
  if (!has_failed && !is_shown && !controls_.empty()) return std::nullopt;

  Look look{absent_};
  if (has_failed) {
    look = {result};
    look.cause = "looking up the earlier confirmed order " + control.reference.text +
                 (result.cause.empty() ? "" : ": " + result.cause);
  } else if (is_shown) {
    look.cause = "the same lookup finds the confirmed order " + control.reference.text;
  } else {
    look.misses_controls = true;
    look.cause = "the same lookup also misses confirmed orders, such as " + control.reference.text;
  }
  return look;
}

void OrderLookup::back_off(StepBuilder& step, Duration at_least, Duration at_most) {
  const Duration backoff = step.backoff(kFirstLookAgain, ++fruitless_looks_, at_most);
  next_look_at_ = step.now + std::max(backoff, std::min(at_least, step.policy.settle));
  step.pass_again();
}

void hear_lookup(Memory& memory, const CallEnded& ended) {
  for (Waiter& waiter : memory.waiters) waiter.lookup.hear(ended.id.serial, ended.result);
  for (auto& [order, watch] : memory.watches) watch.lookup.current().hear(ended.id.serial, ended.result);
  for (AbandonedLookup& abandoned : memory.abandoned) abandoned.lookup.hear(ended.id.serial, ended.result);
}

void take_over_lookup(StepBuilder& step, Waiter& waiter) {
  const Request& request = *waiter.request;
  auto& abandoned = step.memory.abandoned;
  const auto found = std::ranges::find_if(abandoned, [&](const AbandonedLookup& one) {
    return one.consumer == request.consumer && one.reference == request.reference &&
           one.client_keys == request.envelope->client_keys && is_of_use(one.lookup);
  });
  if (waiter.lookup.has_begun() || found == abandoned.end()) return;
  waiter.lookup = std::move(found->lookup);
  abandoned.erase(found);
}

void forget_abandoned_lookups(StepBuilder& step) {
  std::erase_if(step.memory.abandoned, [&](const AbandonedLookup& one) {
    const auto& result = one.lookup.heard();
    return !is_of_use(one.lookup) || (result && step.reached(result->ended + step.policy.deadline));
  });
}

void void_lookups(StepBuilder& step, Party party) {
  for (Waiter& waiter : step.memory.waiters) {
    if (share_a_fence({waiter.request->consumer, step.policy.scope}, party)) waiter.lookup = {};
  }
  std::erase_if(step.memory.abandoned, [&](const AbandonedLookup& one) {
    return share_a_fence({one.consumer, step.policy.scope}, party);
  });
  for (auto& [id, watch] : step.memory.watches) {
    const Order* order = step.fence.find(id);
    if (order != nullptr && share_a_fence(party_of(*order), party)) watch.lookup.forget();
  }
}

}  // namespace order_proxy::protocol
