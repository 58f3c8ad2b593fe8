#include "core/simulation/cluster.hpp"

#include "core/simulation/judge.hpp"

namespace order_proxy::simulation {
namespace {

std::string describe(const Request& request) {
  constexpr std::array kKinds{"place", "status", "cancel"};
  return fmt::format("{} '{}' of {}, payload {}{}{}", kKinds.at(static_cast<std::size_t>(request.kind)),
                     request.reference.text, request.consumer.text, request.payload[0],
                     request.key ? ", keyed" : "", request.async ? ", async" : "");
}

std::string describe(const Reply& reply) {
  return std::visit(
      Match{[](const Problem& told) { return fmt::format("{}: {}", name_of(told.code), told.detail); },
            [](const Forwarded& told) {
              return fmt::format("{} {}{}", told.response->status, told.response->body,
                                 told.replayed ? ", replayed" : "");
            },
            [](const Standing& told) {
              return fmt::format("{} {}", told.accepted ? 202 : 200, name_of(told.state));
            },
            [](const Gone& /*told*/) { return std::string("204"); }},
      reply);
}

}  // namespace

Cluster::Process::Process(Cluster& cluster, int number, const Coordinator::Settings& settings)
    : host(cluster.world_, number),
      ledger(cluster.history_, cluster.records_, host),
      legacy(cluster.history_, cluster.book_, host, settings.policy),
      memory(host, 256U << 20U),
      coordinator(std::in_place, settings, host, memory, ledger, legacy, observer,
                  cluster.world_.dice.bits()) {}

Cluster::Cluster(History& history, Records& records, OrderBook& book)
    : history_(history), world_(history.world), records_(records), book_(book) {
  for (int n = 0; n < history_.plan.replicas; ++n) start();
}

void Cluster::black_out(Duration length) {
  dark_until_ = world_.now() + length;
  while (!living_.empty()) end(*living_.front(), "loses its power");
}

void Cluster::start() {
  if (world_.now() < dark_until_) return world_.after(100ms, [this] { start(); });
  Coordinator::Settings settings = history_.plan.settings;
  Policy& policy = settings.policy;
  // A ledger that has forgotten a call has forgotten the window of that call too.
  if (world_.dice.chance(0.4) && !history_.plan.waits_after_rollback())
    policy.settle = world_.dice.between(policy.deadline, policy.settle);
  if (world_.dice.chance(0.2)) policy.scope = Scope::global;
  if (world_.dice.chance(0.2) && !policy.no_delete) policy.atomic_create = false;
  if (world_.dice.chance(0.2) && policy.claim_window != kForever) policy.claim_window = policy.deadline / 2;
  if (history_.plan.changes_route() && world_.now() > Instant{} + history_.plan.rush / 3)
    policy.route = "new";
  const int number = static_cast<int>(processes_.size());
  world_.note("proxy {}   starts with --settle {}ms", number, policy.settle.count());
  living_.push_back(&processes_.emplace_back(*this, number, settings));
}

void Cluster::send(int client, Request request, Hear hear) {
  Process* process = living_.empty() ? nullptr : living_.at(world_.dice.below(std::ssize(living_)));
  if (process == nullptr || process->host.paused_until() > world_.now()) {
    return world_.after(100ms, [hear = std::move(hear)] { hear(std::nullopt); });
  }
  submit(*process, client, std::move(request), std::move(hear));
}

void Cluster::submit(Process& process, int client, Request request, Hear hear) {
  const Duration deadline = history_.plan.settings.policy.deadline;
  const int number = static_cast<int>(history_.asks.size());
  request.id = std::to_string(number);
  request.body = std::make_shared<const std::string>(request.id);
  request.deadline = process.host.now() + deadline;
  if (world_.is_narrated())
    world_.note("proxy {}   gets #{}: {}", process.host.number(), number, describe(request));

  const Owner owner{request.consumer, request.reference};
  Ask& ask = history_.asks.emplace_back(Ask{number, client, owner,
                                            std::make_shared<const Request>(std::move(request)),
                                            &process.host, world_.now()});
  history_.dossier(owner.reference).asks.push_back(&ask);
  process.unanswered.emplace(number, std::move(hear));
  process.coordinator->submit(ask.request, [this, &process, &ask](const Reply& reply) {
    if (world_.is_narrated()) {
      world_.note("proxy {}   answers #{} '{}': {}", process.host.number(), ask.number,
                  ask.owner.reference.text, describe(reply));
    }
    judge::answer(history_, ask, reply);
    tell(process, ask.number, reply);
  });

  if (!world_.strikes(history_.plan.habits.hang_up)) return;
  process.host.deliver(world_.dice.between(0ms, deadline), [this, &process, &ask] {
    if (!process.unanswered.contains(ask.number)) return;
    world_.note("consumer  hangs up on #{} '{}'", ask.number, ask.owner.reference.text);
    ask.hung_up = world_.now();
    process.coordinator->hang_up(ask.request);
    tell(process, ask.number, std::nullopt);
  });
}

void Cluster::tell(Process& process, int ask, const std::optional<Reply>& reply) {
  auto entry = process.unanswered.extract(ask);
  if (entry) world_.after(1ms, [hear = std::move(entry.mapped()), reply] { hear(reply); });
}

void Cluster::tempt_fate(const Host& host) {
  Process& process = processes_.at(host.number());
  const auto& rates = history_.plan.process;
  const Duration settle = history_.plan.settings.policy.settle;
  if (world_.strikes(rates.crash)) {
    end(process, "crashes");
    if (history_.plan.gaps_are_unknown && world_.dice.chance(0.3)) records_.note_gap();
  } else if (world_.strikes(rates.pause)) {
    const Duration length = world_.dice.between(1ms, 2 * settle);
    world_.note("proxy {}   is paused for {}ms", host.number(), length.count());
    process.host.pause(length);
  } else if (world_.strikes(rates.drain)) {
    drain(process);
  } else if (world_.strikes(rates.wall_step)) {
    const Duration by = world_.dice.between(-20s, 20s);
    world_.note("proxy {}   has its wall clock stepped by {}ms", host.number(), by.count());
    process.host.step_wall_clock(by);
  } else if (world_.strikes(rates.outage)) {
    world_.note("proxy {}   loses its ledger for a while", host.number());
    process.ledger.fail_for(world_.dice.between(0ms, 2 * settle));
  }
}

// No time limit: a drain that never ends shows as a run that never settles.
void Cluster::drain(Process& process) {
  if (std::exchange(process.draining, true)) return;
  world_.note("proxy {}   drains", process.host.number());
  process.coordinator->drain([this, &process] {
    if (!process.unanswered.empty() || process.legacy.calls_under_way() > 0) {
      throw Violation("drain: it ended with a request or a call under way");
    }
    world_.after(0ms, [this, &process] { end(process, "exits"); });
  });
}

void Cluster::end(Process& process, std::string_view how) {
  if (!process.host.is_alive()) return;
  world_.note("proxy {}   {}", process.host.number(), how);
  process.coordinator.reset();
  process.host.die();
  std::erase(living_, &process);
  for (Ask& ask : history_.asks) {
    if (ask.host != &process.host || ask.ended != Instant::max()) continue;
    ask.ended = world_.now();
    ask.may_keep_order = true;
    tell(process, ask.number, std::nullopt);
  }
  world_.after(world_.dice.one_of<Duration>({1ms, 100ms, 2s}), [this] { start(); });
}

bool Cluster::is_idle() const {
  return std::ssize(living_) == history_.plan.replicas &&
         std::ranges::all_of(living_, [](const Process* process) {
           const Coordinator::Vitals vitals = process->coordinator->vitals();
           return !process->draining && vitals.fences == 0 && vitals.posts_in_flight == 0 &&
                  vitals.deletes_in_flight == 0;
         });
}

}  // namespace order_proxy::simulation
