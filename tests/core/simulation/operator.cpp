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
    if (stuck != fence->orders.end() && world_.dice.chance(0.6)) resolve(*fence, *stuck);
    if (retention != kForever) amend(name, protocol::Expire{true_wall(world_.now()) - retention});
  }
  world_.after(world_.dice.between(100ms, 3s), [this] { make_rounds(); });
}

void Operator::resolve(const Fence& fence, const Order& order) {
  protocol::Resolve resolve{.order = order.id, .reason = "looked at the legacy"};
  Row* row = history_.dossier(order.reference).existing_row({order.consumer, order.reference});
  // No POST outlives its window here, so what looks like a straggler was made through v1, and must stay.
  if (order.stuck_reason != StuckReason::straggler && world_.dice.chance(0.3)) {
    resolve.verdict = Verdict::retry;
  } else if (row != nullptr && world_.dice.chance(0.5)) {
    resolve.verdict = Verdict::exists;
    resolve.legacy_id = row->id;
    row->kept_by_operator = true;
  } else {
    resolve.verdict = Verdict::gone;
    if (row != nullptr) book_.remove(*row);
  }
  world_.note("operator  resolves '{}': {}", order.reference.text, name_of(resolve.verdict));
  if (!amend(fence.name, resolve) && row != nullptr) row->kept_by_operator = false;
}

bool Operator::amend(const FenceName& name, const protocol::Amendment& amendment) {
  const auto before = std::make_shared<const Fence>(records_.load({.fence = name}).fence);
  const WallTime wall = true_wall(world_.now());
  auto result = protocol::amend({*before}, amendment, wall, ids_.orders(wall, 1));
  auto* step = std::get_if<protocol::Step>(&result);
  if (step == nullptr || !step->changes_fence()) return false;

  step->fence.version = ids_.version();
  const Commit commit{before, std::make_shared<const Fence>(std::move(step->fence)), std::move(step->writes)};
  return records_.commit(nullptr, commit) == Outcome::ok;
}

}  // namespace order_proxy::simulation
