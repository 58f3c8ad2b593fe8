#include "core/simulation/consumers.hpp"

namespace order_proxy::simulation {
namespace {

using Kind = Request::Kind;

Digest digest_of(int first, int second, int third) {
  return {static_cast<unsigned char>(first), static_cast<unsigned char>(second),
          static_cast<unsigned char>(third), 1};
}

/// Promise 4.
std::optional<Duration> retry_after(const std::optional<Reply>& reply) {
  if (!reply) return 1s;
  if (const auto* answer = std::get_if<Forwarded>(&*reply)) {
    const int status = answer->response->status;
    return status == 425 || status == 429 || status >= 500 ? std::optional(1s) : std::nullopt;
  }
  const auto* problem = std::get_if<Problem>(&*reply);
  const bool is_final = problem == nullptr || problem->code == Code::key_reused ||
                        problem->code == Code::reference_in_use || problem->code == Code::not_found ||
                        problem->code == Code::method_not_allowed;
  return is_final ? std::nullopt : std::optional(problem->retry_after);
}

Request about(const Request& order, Kind kind) {
  return {.kind = kind, .reference = order.reference};
}

}  // namespace

Consumers::Consumers(History& history, Cluster& cluster, OrderBook& book)
    : world_(history.world), plan_(history.plan), cluster_(cluster), book_(book) {
  Dice& dice = world_.dice;
  for (int client = 0; client < plan_.clients; ++client) tokens_.push_back({client});
  const auto soon = [&] {
    return dice.between(0ms, dice.one_of<Duration>({20ms, plan_.settings.policy.settle}));
  };

  for (int client = 0; client < plan_.clients && plan_.names_consumers; ++client) come_back(client);
  for (int n = 0; n < plan_.orders; ++n) {
    const Errand order = draw_order();
    const Duration start = dice.between(0ms, plan_.rush * 3 / 4);
    begin(start, order);
    if (dice.chance(plan_.habits.duplicate)) begin(start + soon(), order);
    if (dice.chance(plan_.habits.cancel))
      begin(start + soon(), {order.client, about(order.request, Kind::cancel)});
  }
}

Consumers::Errand Consumers::draw_order() {
  Dice& dice = world_.dice;
  const int number = dice.below(plan_.references);
  const int spelling = dice.chance(plan_.habits.look_alike) ? 1 + dice.below(3) : 0;
  Request request{.reference = reference_of(number, spelling),
                  .payload = digest_of(dice.chance(plan_.habits.correct) ? 1 : 0, number, spelling),
                  .async = dice.chance(plan_.habits.async)};
  if (dice.chance(plan_.habits.keyed)) request.key = draw_key();
  if (request.async && dice.chance(0.3)) request.wait = dice.between(0s, 3s);
  return {dice.below(plan_.clients), request};
}

Digest Consumers::draw_key() {
  if (!world_.dice.chance(0.05)) ++keys_;
  return digest_of(keys_, keys_ / 256, 0);
}

void Consumers::begin(Duration delay, const Errand& errand) {
  ++errands_;
  world_.after(delay, [this, errand] { send(errand); });
}

void Consumers::send(Errand errand) {
  Token& token = tokens_.at(errand.client);
  if (world_.strikes(plan_.habits.rotate)) {
    ++token.generation;
    if (world_.dice.chance(0.5)) book_.expire_tokens_before(token);
  }
  Request& request = errand.request;
  request.consumer = {plan_.names_consumers ? fmt::format("c{}", token.client)
                                            : fmt::format("c{}.{}", token.client, token.generation)};
  request.envelope = envelope_of(token, request.consumer);
  cluster_.send(errand.client, request,
                [this, errand](const std::optional<Reply>& reply) { on_reply(errand, reply); });
}

// A named consumer's token expires by itself, even once the faults have stopped. Its next request, which need
// not be about the orders that wait, brings a new one.
void Consumers::come_back(int client) {
  world_.after(world_.calm ? 20s : world_.dice.between(0ms, plan_.rush), [this, client] {
    Token& token = tokens_.at(client);
    ++token.generation;
    if (plan_.habits.rotate > 0) book_.expire_tokens_before(token);
    Request request{
        .kind = Kind::status, .consumer = {fmt::format("c{}", client)}, .reference = reference_of(0, 0)};
    request.envelope = envelope_of(token, request.consumer);
    world_.after(world_.dice.between(0ms, 2s), [this, client, request] {
      cluster_.send(client, request, [](const std::optional<Reply>& /*reply*/) {});
      come_back(client);
    });
  });
}

void Consumers::on_reply(Errand errand, const std::optional<Reply>& reply) {
  --errands_;
  const std::optional<Duration> wait = retry_after(reply);
  if (!wait) return follow_up(std::move(errand), *reply);
  if (world_.strikes(plan_.habits.give_up)) return;

  Request& request = errand.request;
  // An operator may decide against a cancellation, however often it is repeated.
  if (request.kind == Kind::cancel && *wait >= 1min && world_.dice.chance(0.3)) return;
  if (request.kind == Kind::place && world_.strikes(plan_.habits.correct)) {
    ++request.payload[0];
    if (request.key && world_.dice.chance(0.7)) request.key = draw_key();
  }
  if (request.kind == Kind::place && world_.strikes(plan_.habits.async / 4)) request.async = !request.async;
  // An operator is quicker here than the minute that a stuck order's Retry-After allows for.
  const Duration polite = std::min<Duration>(*wait, 2 * plan_.settings.policy.settle);
  begin(world_.strikes(0.3) ? world_.dice.between(0ms, polite) : polite, errand);
}

void Consumers::follow_up(Errand errand, const Reply& reply) {
  Dice& dice = world_.dice;
  const auto* standing = std::get_if<Standing>(&reply);
  if (standing != nullptr && !is_settled(standing->state)) {
    if (world_.strikes(plan_.habits.give_up)) return;
    if (dice.chance(0.7)) errand.request = about(errand.request, Kind::status);
    errand.request.wait = dice.one_of<Duration>({0s, 300ms, 10s});
    begin(dice.between(200ms, 3s), errand);
  } else if (errand.request.kind == Kind::place && world_.strikes(0.3)) {
    begin(dice.between(0ms, plan_.settings.policy.settle), errand);
  }
}

}  // namespace order_proxy::simulation
