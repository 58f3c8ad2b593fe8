#include "core/simulation/legacy_model.hpp"

#include "core/simulation/judge.hpp"

namespace order_proxy::simulation {
namespace {

using Fate = CallResult::Fate;

Token token_of(const Call& call) {
  const Headers& keys = call.envelope->client_keys;
  return {std::stoi(keys.at(0).value), std::stoi(keys.at(1).value)};
}

Owner owner_of(const Call& call) {
  return {{call.envelope->headers.at(0).value}, call.reference};
}

CallResult answered(int status, const std::string& id = "") {
  return {.fate = Fate::answered,
          .response = std::make_shared<const Response>(Response{status, {{"Set-Cookie", "a=b"}}, id}),
          .legacy_id = id};
}

}  // namespace

std::shared_ptr<const Envelope> envelope_of(Token token, const ConsumerId& consumer) {
  return std::make_shared<const Envelope>(Envelope{
      .client_keys = {{"Client", std::to_string(token.client)}, {"Token", std::to_string(token.generation)}},
      .headers = {{"For", consumer.text}}});
}

// The service is a client of its own, so a legacy that keeps clients apart shows it nothing.
Row* OrderBook::find(const Call& call) {
  const Plan& plan = history_.plan;
  const bool by_id = call.verb == Verb::purge && plan.settings.policy.deletes_by_id;
  for (Row& row : history_.dossier(call.reference).rows) {
    const bool is_visible =
        !plan.legacy_keeps_clients_apart || (!call.as_service && row.client == token_of(call).client);
    const bool matches =
        by_id ? row.id == call.legacy_id : plan.legacy_folds_case || row.reference == call.reference;
    if (row.exists && is_visible && matches) return &row;
  }
  return nullptr;
}

std::pair<int, Row*> OrderBook::execute(const Call& call, const Transmission* sent) {
  const Token token = token_of(call);
  Dossier& dossier = history_.dossier(call.reference);
  Row* row = find(call);
  if (!call.as_service && token.generation < oldest_tokens_.at(token.client)) {
    dossier.causes.insert(StuckReason::unauthorized);
    if (row != nullptr) row->purge_refused = true;
    return {401, nullptr};
  }
  if (call.as_service) dossier.causes.insert(StuckReason::hidden_from_service);
  if (call.verb == Verb::post) {
    return row != nullptr ? std::pair<int, Row*>{409, nullptr}
                          : std::pair{201, &insert(call.reference, token.client, sent)};
  }
  if (row == nullptr) return {404, nullptr};
  if (call.verb == Verb::purge) remove(*row);
  return {200, row};
}

Row& OrderBook::insert(const Reference& reference, int client, const Transmission* post) {
  history_.world.note("  legacy   saves '{}' as L{}", reference.text, last_id_ + 1);
  return history_.dossier(reference).rows.emplace_back(
      Row{fmt::format("L{}", ++last_id_), reference, client, post});
}

void OrderBook::remove(Row& row) {
  history_.world.note("  legacy   purges '{}', {}", row.reference.text, row.id);
  judge::purge(history_, row);
  row.exists = false;
}

void LegacyLink::call(Call call, std::function<void(CallResult)> done) {
  const Intent intent = call.verb == Verb::lookup ? Intent{world_.now()}
                                                  : judge::call(history_, host_, call.verb, owner_of(call));
  const auto flight = std::make_shared<Flight>(Flight{std::move(call), std::move(done), intent});
  ++under_way_;
  host_.deliver(world_.dice.between(0ms, 2ms), [this, flight] { transmit(flight); });
}

void LegacyLink::transmit(const FlightPtr& flight) {
  const Call& call = flight->call;
  const auto& rates = history_.plan.legacy;
  flight->started = host_.now();
  if (host_.now() > call.send_by || world_.strikes(rates.unreachable)) {
    return report(flight, 0ms, {.fate = Fate::unsent, .cause = "no connection"});
  }
  world_.note("proxy {}   sends {} '{}' for {}", host_.number(), name_of(call.verb), call.reference.text,
              owner_of(call).consumer.text);
  if (call.verb != Verb::lookup) flight->sent = &record(*flight);

  // The assumption: whatever is answered, the call takes effect within the window of its intent, or never.
  const auto window_left = std::chrono::floor<Duration>(flight->intent.written + settle_ - world_.now());
  const Duration latest = std::max(0ms, window_left - 1ms);
  std::optional<CallResult> decoy;
  if (world_.strikes(rates.lost)) {
    decoy = {.fate = Fate::unanswered, .cause = "the connection was lost"};
  } else if (world_.strikes(rates.gateway)) {
    decoy = answered(world_.dice.one_of({502, 503, 504, call.verb == Verb::purge ? 202 : 501}));
  }
  if (decoy) {
    report(flight, delay_up_to(2 * settle_), *decoy);
    if (world_.dice.chance(0.3)) return;
    return world_.after(world_.dice.one_of({0ms, latest, world_.dice.between(0ms, latest)}),
                        [this, flight] { arrive(*flight); });
  }
  world_.after(std::min(delay_up_to(settle_), latest),
               [this, flight] { report(flight, delay_up_to(settle_ / 2), arrive(*flight)); });
}

Transmission& LegacyLink::record(const Flight& flight) {
  const Call& call = flight.call;
  const Transmission sent{
      .verb = call.verb,
      .owner = owner_of(call),
      .intent = flight.intent,
      .open_until = flight.intent.written + settle_,
      .ask = call.verb == Verb::post ? &history_.asks.at(std::stoul(*call.body)) : nullptr};
  judge::transmission(history_, sent);
  return history_.dossier(call.reference).transmissions.emplace_back(sent);
}

CallResult LegacyLink::arrive(const Flight& flight) {
  if (const auto status = misbehave(flight)) return answered(*status);

  const auto [status, row] = book_.execute(flight.call, flight.sent);
  CallResult result = answered(status, row != nullptr ? row->id : "");
  if (world_.strikes(history_.plan.legacy.nameless)) {
    history_.dossier(flight.call.reference).causes.insert(StuckReason::no_id);
    result.legacy_id.clear();
  }
  return result;
}

std::optional<int> LegacyLink::misbehave(const Flight& flight) {
  const Call& call = flight.call;
  const auto& rates = history_.plan.legacy;
  std::set<StuckReason>& causes = history_.dossier(call.reference).causes;
  if (world_.strikes(rates.error)) {
    if (world_.dice.chance(0.5)) book_.execute(call, flight.sent);
    return call.verb == Verb::post ? world_.dice.one_of({500, 303}) : 500;
  }
  if (world_.strikes(rates.refusal)) {
    causes.insert({StuckReason::refused, StuckReason::unauthorized});
    if (Row* row = book_.find(call)) row->purge_refused = true;
    return world_.dice.one_of({400, 403, 408, 429, call.verb == Verb::post ? 422 : 302});
  }
  if (call.verb == Verb::purge && world_.strikes(rates.false_404)) {
    causes.insert({StuckReason::not_found, StuckReason::hidden_from_service});
    return 404;
  }
  return std::nullopt;
}

void LegacyLink::report(const FlightPtr& flight, Duration delay, CallResult result) {
  const auto time_left = std::chrono::floor<Duration>(flight->started + flight->call.timeout - host_.now());
  if (delay > time_left && result.fate != Fate::unsent) {
    delay = time_left;
    result = {.fate = Fate::unanswered, .cause = "no answer in time"};
  }
  host_.deliver(delay, [this, flight, result = std::move(result)]() mutable {
    world_.note("proxy {}   hears of {} '{}': {} {}", host_.number(), name_of(flight->call.verb),
                flight->call.reference.text, result.status(), result.cause);
    const bool is_final = result.response && result.status() <= 500 && result.status() != 202;
    if (is_final && flight->sent != nullptr) flight->sent->open_until = world_.now();
    result.started = flight->started;
    result.ended = host_.now();
    --under_way_;
    flight->done(std::move(result));
  });
}

// Slow calls crowd around the deadline, where the races are.
Duration LegacyLink::delay_up_to(Duration most) {
  Dice& dice = world_.dice;
  if (!world_.strikes(history_.plan.legacy.slow)) return dice.between(1ms, 30ms);
  const Duration deadline = history_.plan.settings.policy.deadline;
  return dice.chance(0.3) ? dice.between(deadline - 40ms, deadline + 10ms) : dice.between(0ms, most);
}

}  // namespace order_proxy::simulation
