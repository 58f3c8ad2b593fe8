#include "core/simulation/legacy_model.hpp"

#include "core/simulation/judge.hpp"

namespace order_proxy::simulation {
namespace {

using Fate = CallResult::Fate;

CallResult answered(Response response) {
  return {.fate = Fate::answered, .response = std::make_shared<const Response>(std::move(response))};
}

Response page(int status) {
  return {status, {{"Content-Type", "text/html"}}, "<html>Back soon</html>"};
}

Dialect dialect_of(const Plan& plan) {
  Dialect dialect;
  dialect.lookup_is_search = plan.lookup_is_a_search;
  if (plan.lookup_is_a_search) dialect.lookup_items = JsonPointer::parse("/data");
  return dialect;
}

}  // namespace

LegacyLink::LegacyLink(History& history, OrderBook& book, Host& host, const Policy& policy)
    : history_(history),
      world_(history.world),
      book_(book),
      host_(host),
      settle_(policy.settle),
      legacy_(history.plan.quirk == Plan::Quirk::is_replaced && !policy.route.empty() ? 1 : 0),
      classifier_(dialect_of(history.plan)) {}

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
  judge::credential(history_, call, owner_of(call));
  if (call.verb != Verb::lookup) flight->sent = &record(*flight);

  // The assumption: whatever is answered, the call takes effect within the window of its intent, or never.
  const auto window_left = std::chrono::floor<Duration>(flight->intent.written + settle_ - world_.now());
  const Duration latest = std::max(0ms, window_left - 1ms);
  if (const auto decoy = draw_decoy(*flight)) {
    flight->is_decoy = true;
    report(flight, delay_up_to(2 * settle_), *decoy);
    if (world_.dice.chance(0.3)) {
      if (call.verb == Verb::remove)
        history_.dossier(call.reference).stalled_deletes.insert(owner_of(call).consumer);
      return;
    }
    return world_.after(world_.dice.one_of({0ms, latest, world_.dice.between(0ms, latest)}),
                        [this, flight, is_accepted = decoy->status() == 202] {
                          arrive(*flight);
                          if (is_accepted && flight->call.verb == Verb::post)
                            flight->sent->open_until = world_.now();
                        });
  }
  world_.after(std::min(delay_up_to(settle_), latest),
               [this, flight] { report(flight, delay_up_to(settle_ / 2), answered(arrive(*flight))); });
}

Transmission& LegacyLink::record(const Flight& flight) {
  const Call& call = flight.call;
  const Transmission sent{
      .verb = call.verb,
      .owner = owner_of(call),
      .intent = flight.intent,
      .open_until = flight.intent.written + settle_,
      .ask = call.verb == Verb::post ? &history_.asks.at(std::stoul(*call.body)) : nullptr,
      .attempt_key = call.attempt_key};
  judge::transmission(history_, sent);
  return history_.dossier(call.reference).transmissions.emplace_back(sent);
}

// A result that comes whatever the legacy makes of the call, and perhaps before it does.
std::optional<CallResult> LegacyLink::draw_decoy(const Flight& flight) {
  const Plan& plan = history_.plan;
  const Verb verb = flight.call.verb;
  if (world_.strikes(plan.legacy.lost))
    return CallResult{.fate = Fate::unanswered, .cause = "the connection was lost"};
  if (world_.strikes(plan.legacy.gateway))
    return answered({world_.dice.one_of({408, 502, 503, 504, verb == Verb::remove ? 202 : 501})});
  if (verb != Verb::remove && world_.strikes(plan.lies.page)) return answered(page(200));
  if (verb == Verb::post && plan.settings.policy.has_lookup && world_.strikes(plan.lies.accepted))
    return answered({202, {}, R"({"id":"job"})"});
  return std::nullopt;
}

Response LegacyLink::arrive(const Flight& flight) {
  if (auto response = misbehave(flight)) return std::move(*response);
  if (auto response = lie(flight)) return std::move(*response);

  Response response = book_.execute(flight.call, flight.sent, legacy_);
  if (response.status == 201 && world_.strikes(history_.plan.legacy.nameless)) response.body = "{}";
  if (response.status == 201 && world_.strikes(history_.plan.lies.accepted)) {
    response.status = 202;
    flight.sent->open_until = world_.now();
    history_.dossier(flight.call.reference).causes.insert(StuckReason::no_id);
  }
  return response;
}

std::optional<Response> LegacyLink::misbehave(const Flight& flight) {
  const Call& call = flight.call;
  const auto& rates = history_.plan.legacy;
  if (world_.strikes(rates.error)) {
    if (world_.dice.chance(0.5)) book_.execute(call, flight.sent, legacy_);
    return Response{call.verb == Verb::post ? world_.dice.one_of({500, 303}) : 500};
  }
  if (call.verb == Verb::post && history_.plan.quirk == Plan::Quirk::refusals_save && world_.strikes(0.2)) {
    const int status = world_.dice.one_of({422, 422, 429});
    book_.save_despite_refusal(*flight.sent, status);
    return Response{status};
  }
  if (!world_.strikes(rates.refusal)) return std::nullopt;
  book_.note_refusal(call);
  return Response{world_.dice.one_of({400, 403, 407, 429, call.verb == Verb::post ? 422 : 302})};
}

// The call does nothing, and its answer does not say so.
std::optional<Response> LegacyLink::lie(const Flight& flight) {
  const Call& call = flight.call;
  const Plan& plan = history_.plan;
  Dossier& dossier = history_.dossier(call.reference);
  if (world_.strikes(plan.lies.route_away)) {
    dossier.causes.insert({StuckReason::not_found, StuckReason::hidden_from_service});
    return page(404);
  }
  if (const auto purged = dossier.purged_ids.find(owner_of(call));
      call.verb == Verb::post && purged != dossier.purged_ids.end() && world_.strikes(plan.lies.replay)) {
    dossier.causes.insert({StuckReason::replayed, StuckReason::not_found});
    return record_response(201, purged->second, call.reference);
  }
  if (call.verb == Verb::lookup && plan.lookup_is_a_search && world_.strikes(plan.lies.page / 4)) {
    book_.note_refusal(call);
    dossier.causes.insert(StuckReason::not_identified);
    return Response{200, {}, R"({"data":[{"id":"0","orderRef":"the search has ignored its filter"}]})"};
  }
  if (call.verb != Verb::remove) return std::nullopt;
  if (world_.strikes(plan.lies.page)) return page(200);
  // The lookup is what exposes these, and a lookup that goes astray as well cannot.
  if (is_dotted(call.reference) && plan.settings.policy.looks_up_by_path) return std::nullopt;
  if (world_.strikes(plan.legacy.false_404)) {
    dossier.causes.insert({StuckReason::not_found, StuckReason::hidden_from_service});
    return Response{404};
  }
  if (call.as_service || !world_.strikes(plan.lies.false_deleted)) return std::nullopt;
  dossier.causes.insert({StuckReason::not_deleted, StuckReason::not_found});
  dossier.was_said_deleted = true;
  return Response{204};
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
    const bool is_final = result.response && !flight->is_decoy && result.response->body != "{}";
    if (is_final && flight->sent != nullptr) flight->sent->open_until = world_.now();
    result.started = flight->started;
    result.ended = host_.now();
    --under_way_;
    result = classifier_.classify(flight->call, std::move(result));
    if (result.response) note_causes(flight->call, *result.response);
    flight->done(std::move(result));
  });
}

void LegacyLink::note_causes(const Call& call, const Response& response) {
  Dossier& dossier = history_.dossier(call.reference);
  const std::string id = id_in(response);
  if (call.verb == Verb::post && is_success(response.status) && id.empty())
    dossier.causes.insert(StuckReason::not_understood);
  const auto is_missed = [&](const Row& row) {
    return row.confirmed && (row.id != id || !row.exists) &&
           (row.belongs_to(owner_of(call)) || row.echoed_to.contains(owner_of(call)));
  };
  if (call.verb == Verb::lookup && std::ranges::any_of(dossier.rows, is_missed))
    dossier.confirmed_was_missed = true;
}

// Slow calls crowd around the deadline, where the races are.
Duration LegacyLink::delay_up_to(Duration most) {
  Dice& dice = world_.dice;
  if (!world_.strikes(history_.plan.legacy.slow)) return dice.between(1ms, 30ms);
  const Duration deadline = history_.plan.settings.policy.deadline;
  return dice.chance(0.3) ? dice.between(deadline - 40ms, deadline + 10ms) : dice.between(0ms, most);
}

}  // namespace order_proxy::simulation
