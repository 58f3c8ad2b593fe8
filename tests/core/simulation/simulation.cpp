#include "core/simulation/simulation.hpp"

#include "core/simulation/consumers.hpp"
#include "core/simulation/judge.hpp"
#include "core/simulation/operator.hpp"

namespace order_proxy::simulation {
namespace {

/// Longer than the longest backoff of a queued order, and the steps of the wall clocks on top.
constexpr Duration kTimeToSettle = 30min;
/// Far more than a run takes. It stops a loop in which no time passes.
constexpr int kMostSteps = 3'000'000;

bool is_all_settled(const Records& records) {
  return std::ranges::all_of(records.fences(), [](const auto& entry) {
    return std::ranges::all_of(entry.second->orders, [](const Order& order) {
      return is_settled(order.state) && !order.is_active();
    });
  });
}

/// The outage outlasts every open call, as --longest-outage is meant to.
void plan_rollback(History& history, Records& records, Cluster& cluster) {
  World& world = history.world;
  const Duration snapshot_at = world.dice.between(0ms, history.plan.rush / 2);
  world.after(snapshot_at, [&] { records.take_snapshot(); });
  world.after(snapshot_at + world.dice.between(0ms, history.plan.rush / 4), [&] {
    world.note("the ledger goes back to its snapshot");
    cluster.black_out(history.plan.settings.policy.settle);
    records.roll_back();
    history.has_rolled_back = true;
  });
}

void play(History& history) {
  World& world = history.world;
  Records records(history);
  OrderBook book(history);
  Operator on_call(history, records, book);
  Cluster cluster(history, records, book);
  Consumers consumers(history, cluster, book);
  if (history.plan.rolls_back) plan_rollback(history, records, cluster);
  if (history.plan.changes_route()) world.after(history.plan.rush / 2, [&] { cluster.black_out(1ms); });

  bool is_over = false;
  const std::function<void()> check_for_the_end = [&] {
    is_over =
        consumers.are_done() && cluster.is_idle() && is_all_settled(records) && !records.holds_credentials();
    world.after(1s, check_for_the_end);
  };
  world.after(history.plan.rush, [&] {
    world.note("the faults stop");
    world.calm = true;
    // By then, every call and commit that a fault has delayed has landed.
    world.after(2 * history.plan.settings.policy.settle + 2s, check_for_the_end);
    world.after(kTimeToSettle,
                [] { throw Violation("promise 2: not everything settled once the faults stopped"); });
  });
  for (int steps = 0; !is_over; ++steps) {
    if (steps == kMostSteps) throw Violation("the run spins without coming to an end");
    if (const Host* host = world.step()) cluster.tempt_fate(*host);
  }
  judge::ending(history);
}

}  // namespace

Report run(std::uint64_t seed, std::string* timeline) {
  World world(seed, timeline);
  const Plan plan = draw_plan(world.dice);
  world.note("seed {}: {}", seed, describe(plan));
  History history(world, plan);
  std::string violation;
  try {
    play(history);
  } catch (const Violation& broken) {
    violation = broken.what();
    world.note("BROKEN    {}", violation);
  }
  return {violation, plan.orders, std::ssize(history.asks), static_cast<std::int64_t>(history.commits),
          history.seen};
}

}  // namespace order_proxy::simulation
