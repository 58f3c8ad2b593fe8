#include "core/simulation/plan.hpp"

namespace order_proxy::simulation {
namespace {

void draw_settings(Dice& dice, Plan& plan) {
  Policy& policy = plan.settings.policy;
  policy.deadline = dice.one_of<Duration>({400ms, 1s, 2s});
  policy.settle = policy.deadline * dice.one_of({1, 3, 6});
  policy.claim_window = dice.one_of<Duration>({policy.deadline, policy.deadline, 0s, 5s, kForever});
  policy.has_lookup = dice.chance(0.7);
  policy.looks_up_by_path = policy.has_lookup && dice.chance(0.5);
  plan.lookup_is_a_search = policy.has_lookup && !policy.looks_up_by_path;
  policy.deletes_by_id = dice.chance(0.3);
  policy.deletes_by_path = !policy.deletes_by_id && dice.chance(0.8);
  policy.id_is_in_path = policy.deletes_by_id;
  if (policy.looks_up_by_path && policy.deletes_by_path) policy.delete_url = Policy::DeleteUrl::is_lookup;
  policy.atomic_create = policy.has_lookup && dice.chance(0.5);
  policy.no_delete = policy.atomic_create && dice.chance(0.15);
  policy.has_service_credential = dice.chance(0.3);
  policy.hold_blind_deletes = !policy.atomic_create && dice.chance(0.1);
  policy.names_consumers = plan.names_consumers;
  policy.replicated = plan.replicas > 1;
  if (plan.names_consumers && plan.legacy_keeps_clients_apart && dice.chance(0.6))
    policy.scope = Scope::consumer;
  policy.max_attempts = plan.is_patient ? 1000 : dice.one_of({1, 3});
  policy.give_up_after = plan.is_patient ? 24h : dice.one_of<Duration>({3s, 1h});
  policy.max_queued = dice.one_of({2, 1000, 1000});

  plan.settings.admission = {.max_in_flight = dice.one_of({1, 3, 256, 256}),
                             .max_deletes = dice.one_of({1, 32}),
                             .breaker = {.failures = dice.one_of({0, 3, 20}),
                                         .cooldown = policy.deadline,
                                         .deadline = policy.deadline},
                             .max_rate = dice.one_of({0.0, 0.0, 0.0, 40.0})};
}

/// Takes out what no proxy could withstand. These are the assumptions of docs/promise.md.
void keep_to_the_assumptions(Plan& plan) {
  Policy& policy = plan.settings.policy;
  // Without a lookup, nothing tells a DELETE's false answer from a true one.
  if (!policy.has_lookup) plan.legacy.false_404 = plan.lies.false_deleted = 0;
  // Only a search has another way to say "absent" than the 404 of a route that is away.
  if (!plan.lookup_is_a_search) plan.lies.route_away = 0;
  if (plan.rolls_back && plan.gaps_are_unknown) {
    // What a lookup finds for a lost answer may be a later order that the ledger has forgotten.
    policy.atomic_create = policy.no_delete = false;
    plan.lies.accepted = 0;
  }
  if (policy.atomic_create) plan.lies.lag = plan.lies.echo = 0;
  if (plan.retention != kForever) plan.lies.replay = 0;
  plan.has_stragglers = plan.has_stragglers && policy.has_lookup && !plan.rolls_back;
  if (plan.has_stragglers) {
    plan.process.wall_step = 0;  // A second look is due by the wall clock.
    plan.router = Plan::Router::follows;
  }
  if (plan.rolls_back) {
    // A ledger that has forgotten a cancellation or a purge has to be told by an import, which is not
    // modelled.
    plan.habits.cancel = plan.lies.replay = plan.lies.echo = 0;
    plan.router = Plan::Router::follows;
  }
}

/// A quirk comes with what lets the proxy notice it, and without the lies that would hide it.
void draw_quirk(Dice& dice, Plan& plan) {
  using enum Plan::Quirk;
  Policy& policy = plan.settings.policy;
  if (plan.rolls_back || plan.has_stragglers || dice.chance(0.4)) return;
  plan.quirk = policy.has_lookup ? dice.one_of({blind_key, hides_drafts, reuses_ids, refusals_save,
                                                late_deletes, is_renamed, is_replaced, garbles})
                                 : dice.one_of({garbles, is_renamed, is_replaced});
  plan.retention = kForever;
  plan.router = Plan::Router::follows;
  plan.lies.echo = plan.lies.replay = plan.lies.lag = 0;
  if (plan.quirk == garbles) plan.legacy.nameless = 0.9;
  if (plan.is_blind()) {
    // No lookup could show that a reference is in use, and no import has.
    plan.habits.preexisting = 0;
    policy.atomic_create = policy.no_delete = false;
  }
}

void draw_duplicates(Dice& dice, Plan& plan) {
  // Nothing holds a POST back where nothing shows a rollback, and the import that would free one is not
  // modelled.
  const bool may_forget_orders =
      plan.rolls_back && (plan.gaps_are_unknown || !plan.settings.policy.has_lookup);
  plan.settings.policy.accepts_duplicates = !may_forget_orders && dice.chance(0.25);
  // The wait after a rollback runs on the wall clock.
  if (plan.waits_after_rollback()) plan.process.wall_step = 0;
}

}  // namespace

Plan draw_plan(Dice& dice) {
  Plan plan;
  plan.replicas = dice.one_of({1, 1, 2, 3});
  plan.names_consumers = dice.chance(0.5);
  plan.is_patient = dice.chance(0.6);
  plan.legacy_folds_case = dice.chance(0.7);
  plan.legacy_keeps_clients_apart = dice.chance(0.5);
  if (dice.chance(0.2)) plan.retention = dice.between(0s, 5s);
  draw_settings(dice, plan);

  plan.orders = 50;
  plan.references = dice.one_of({8, 30, 100});
  plan.clients = dice.one_of({1, 2, 3});
  plan.rush = plan.settings.policy.settle * 2 + 3s;

  const auto rate = [&](double most) { return dice.chance(0.45) ? 0 : most * (1 + dice.below(10)) / 10; };
  plan.habits = {rate(0.7), rate(1),   rate(0.4), rate(0.3),  rate(0.6),
                 rate(0.3), rate(0.4), rate(0.5), rate(0.05), rate(0.2)};
  plan.legacy = {rate(0.2), 0.04 + rate(0.5), rate(0.3), rate(0.3),
                 rate(0.2), rate(0.2),        rate(0.2), rate(0.8)};
  plan.ledger = {rate(0.04), rate(0.05), rate(0.1)};
  plan.process = {rate(0.01), rate(0.004), rate(0.002), rate(0.004), rate(0.001)};
  if (dice.chance(0.2)) plan.legacy.false_404 = 1;
  plan.lies = {rate(0.2), rate(0.2), rate(0.3), rate(0.8), rate(0.6), rate(0.8), rate(0.8)};
  plan.router = dice.one_of({Plan::Router::follows, Plan::Router::cuts, Plan::Router::refuses});
  plan.has_stragglers = dice.chance(0.15);
  plan.rolls_back = dice.chance(0.1);
  plan.gaps_are_unknown = dice.chance(plan.rolls_back ? 0.5 : 0.15);
  keep_to_the_assumptions(plan);
  draw_quirk(dice, plan);
  draw_duplicates(dice, plan);
  return plan;
}

std::string describe(const Plan& plan) {
  const Policy& policy = plan.settings.policy;
  const auto show = [](Duration time) {
    return time == kForever ? "forever" : fmt::format("{}ms", time.count());
  };
  std::string text =
      fmt::format("{} replicas, deadline {}, claim window {}, retention {}, scope {}, {} slots",
                  plan.replicas, show(policy.deadline), show(policy.claim_window), show(plan.retention),
                  name_of(policy.scope), plan.settings.admission.max_in_flight);
  const auto mention = [&](bool applies, std::string_view what) {
    if (applies) text.append(", ").append(what);
  };
  mention(policy.looks_up_by_path, "lookup by path");
  mention(plan.lookup_is_a_search, "search");
  mention(policy.deletes_by_path, "deletes by path");
  mention(policy.atomic_create, "atomic create");
  mention(policy.accepts_duplicates, "accepts duplicates");
  mention(policy.no_delete, "no delete");
  mention(plan.router == Plan::Router::cuts, "the router cuts at a dot");
  mention(plan.router == Plan::Router::refuses, "the router refuses a dot");
  mention(policy.deletes_by_id, "deletes by id");
  mention(policy.has_service_credential, "service credential");
  mention(policy.hold_blind_deletes, "holds blind deletes");
  mention(plan.names_consumers, "consumer header");
  mention(plan.legacy_folds_case, "the legacy folds case");
  mention(plan.legacy_keeps_clients_apart, "the legacy keeps clients apart");
  mention(plan.gaps_are_unknown, "gaps are unknown");
  constexpr std::array kQuirks{"",           "a blind key",        "hidden drafts",
                               "reused ids", "refusals that save", "late DELETEs",
                               "new URLs",   "another legacy",     "garbled answers"};
  mention(plan.quirk != Plan::Quirk::none, kQuirks.at(static_cast<std::size_t>(plan.quirk)));
  return text;
}

}  // namespace order_proxy::simulation
