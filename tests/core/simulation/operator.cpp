#include "core/simulation/operator.hpp"

#include "core/protocol/reference.hpp"

namespace order_proxy::simulation {

using Verdict = protocol::Resolve::Verdict;

Operator::Operator(History& history, Records& records, OrderBook& book)
    : history_(history), world_(history.world), records_(records), book_(book), ids_(world_.dice.bits()) {
  const Plan& plan = history_.plan;
  for (int number = 0; number < plan.references; ++number) {
    if (!world_.dice.chance(plan.habits.preexisting)) continue;
    const Reference reference = reference_of(number, world_.dice.below(2));
    // A lookup that goes astray cannot show that the reference is in use, and no import has.
    if (is_dotted(reference) && plan.settings.policy.looks_up_by_path) continue;
    const Row& row = book_.insert(reference, world_.dice.below(plan.clients), nullptr);
    history_.dossier(reference).causes.insert(StuckReason::straggler);
    // `--no-lookup` vouches that the ledger knows them all.
    if (!plan.settings.policy.has_lookup)
      amend(protocol::fence_of(reference), protocol::Import{reference, row.id});
  }
  make_rounds();
}

void Operator::make_rounds() {
  const Duration retention = history_.plan.retention;
  for (const auto& [name, fence] : std::map(records_.fences())) {
    const auto stuck = std::ranges::find(fence->orders, State::stuck, &Order::state);
    // Once the faults have stopped, an order that awaits a credential has to do without an operator.
    const bool needs_one = stuck != fence->orders.end() && !(world_.calm && stuck->awaits_credential());
    if (needs_one && world_.dice.chance(0.6)) resolve(*fence, *stuck);
    if (retention != kForever) amend(name, protocol::Expire{true_wall(world_.now()) - retention});
  }
  world_.after(world_.dice.between(100ms, 3s), [this] { make_rounds(); });
}

void Operator::resolve(const Fence& fence, const Order& order) {
  protocol::Resolve resolve{.order = order.id, .reason = "looked at the legacy"};
  Row* row = history_.dossier(order.reference).existing_row({order.consumer, order.reference});
  const bool is_held =
      row != nullptr && row->confirmed &&
      (history_.has_rolled_back || !row->echoed_to.empty() || order.stuck_reason == StuckReason::missing ||
       order.stuck_reason == StuckReason::doubled);
  history_.dossier(order.reference).twin.reset();
  // What looks like a straggler may have been made through v1. After a rollback, a consumer may hold any
  // order.
  // To retry after a change of the URLs is to vouch that they lead to the same legacy.
  if (order.stuck_reason != StuckReason::straggler && !history_.has_rolled_back && !is_held &&
      history_.plan.quirk != Plan::Quirk::is_replaced && world_.dice.chance(0.3)) {
    resolve.verdict = Verdict::retry;
  } else if (row != nullptr && (is_held || world_.dice.chance(0.5))) {
    resolve.verdict = Verdict::exists;
    resolve.legacy_id = row->id;
    row->kept_by_operator = true;
  } else {
    resolve.verdict = Verdict::gone;
    if (row != nullptr) book_.remove(*row);
    // An operator looks where consumers' lookups do, and waits until that shows the order gone.
    Dossier& dossier = history_.dossier(order.reference);
    for (Row& any : dossier.rows) any.shown_until = {};
    dossier.was_said_deleted = true;
  }
  world_.note("operator  resolves '{}': {}", order.reference.text, name_of(resolve.verdict));
  if (!amend(fence.name, resolve) && row != nullptr) row->kept_by_operator = false;
}

bool Operator::amend(const FenceName& name, const protocol::Amendment& amendment) {
  const Loaded loaded = records_.load({.fence = name});
  const auto before = std::make_shared<const Fence>(loaded.fence);
  const WallTime wall = true_wall(world_.now());
  auto result = protocol::amend(loaded, amendment, wall, ids_.orders(wall, 1));
  auto* step = std::get_if<protocol::Step>(&result);
  if (step == nullptr || !step->changes_fence()) return false;

  step->fence.version = ids_.version();
  const Commit commit{before, std::make_shared<const Fence>(std::move(step->fence)), std::move(step->writes),
                      loaded.epoch};
  return records_.commit(nullptr, commit) == Outcome::ok;
}

}  // namespace order_proxy::simulation
