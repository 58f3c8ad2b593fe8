#include "core/simulation/judge.hpp"
#include "core/simulation/order_book.hpp"

namespace order_proxy::simulation::judge {
namespace {

using Kind = Request::Kind;

bool is_repeat_of(const Ask& ask, const Row& row) {
  return ask.request->kind == Kind::place && row.belongs_to(ask.owner) &&
         row.post->ask->request->payload == ask.request->payload;
}

/// The consumer hears that its order is placed.
void placed(History& history, const Ask& ask, const Response& answer) {
  const Reference& reference = ask.owner.reference;
  Dossier& dossier = history.dossier(reference);
  const std::string id = id_in(answer);
  // A 202 names no order, so it stands for the consumer's latest that was confirmed. So does an id that the
  // legacy has given to several orders.
  const bool is_ambiguous = id.empty() || std::ranges::count(dossier.rows, id, &Row::id) > 1;
  const auto row = std::ranges::find_if(dossier.rows.rbegin(), dossier.rows.rend(), [&](const Row& any) {
    return (id.empty() || any.id == id) && (!is_ambiguous || (any.confirmed && any.belongs_to(ask.owner)));
  });
  if (id.empty() && row != dossier.rows.rend() && dossier.cancel_was_asked(*row)) return;
  require(row != dossier.rows.rend() && row->confirmed, reference,
          "rule 1: an outcome was told before it was durable");
  require(row->exists || row->has_vanished || dossier.cancel_was_asked(*row), reference,
          "promise 1: a 2xx names an order that is gone");
  require(ask.request->kind != Kind::place || row->post->ask->request->payload == ask.request->payload,
          reference, "promise 1: a 2xx names an order with another payload");

  require(row->belongs_to(ask.owner) || row->echoed_to.contains(ask.owner), reference,
          "consumer: an answer crossed consumers");
  if (row->belongs_to(ask.owner) && !row->told) {
    row->told = history.world.now();
    row->answer = answer.body;
  }
}

/// The consumer hears that what it sent before this request has left no trace.
void absent(History& history, const Ask& ask) {
  Dossier& dossier = history.dossier(ask.owner.reference);
  const auto is_earlier = [&](const Transmission& call) {
    return call.verb == Verb::post && call.owner == ask.owner && call.intent.written < ask.arrived;
  };
  const auto may_land = [&](const Transmission& call) { return is_earlier(call) && history.is_open(call); };
  const Row* row = dossier.existing_row(ask.owner);
  require((row == nullptr || row->is_straggler || !is_earlier(*row->post)) &&
              std::ranges::none_of(dossier.transmissions, may_land),
          ask.owner.reference, "promise 2: a consumer was told that an order is gone, and it may not be");
}

/// A v1 consumer reads a 409 as "it exists", and stops. So it must not rest on an order that may be purged.
void in_use(History& history, const Ask& ask) {
  const auto is_kept = [](const Row& row) {
    return row.post == nullptr || row.confirmed || row.is_straggler;
  };
  require(std::ranges::any_of(history.dossier(ask.owner.reference).rows, is_kept), ask.owner.reference,
          "promise 4: a final 409 rests on no confirmed order");
}

void key_reused(History& history, const Ask& ask) {
  const auto clashes = [&](const Ask& other) {
    return other.owner.consumer == ask.owner.consumer && other.request->key == ask.request->key &&
           other.request->payload != ask.request->payload;
  };
  require(std::ranges::any_of(history.asks, clashes), ask.owner.reference,
          "promise 4: a final 422 has no cause");
}

void problem(History& history, const Ask& ask, const Problem& problem) {
  history.seen.insert(name_of(problem.code));
  require(problem.retry_after >= 0s && problem.retry_after <= 1min, ask.owner.reference,
          "promise 4: Retry-After is out of all proportion");
  if (problem.code == Code::reference_in_use) in_use(history, ask);
  if (problem.code == Code::key_reused) key_reused(history, ask);
}

void forwarded(History& history, Ask& ask, const Forwarded& answer) {
  const Response& response = *answer.response;
  require(!answer.replayed || find_header(response.headers, "Set-Cookie") == nullptr, ask.owner.reference,
          "a replay sets a cookie");
  if (ask.request->kind != Kind::place) return;
  if (response.status / 100 == 2) {
    const bool has_left = ask.hung_up < history.world.now() - 50ms && ask.host->stalled_until() < ask.arrived;
    require(!has_left || answer.replayed, ask.owner.reference,
            "rule 2: a consumer that had hung up was sent its 2xx");
    ask.may_keep_order = true;
    return placed(history, ask, response);
  }
  require(response.status / 100 == 4 || find_header(response.headers, "Legacy-Status") != nullptr,
          ask.owner.reference, "promise 4: a 3xx or 5xx of the legacy was passed on");
  absent(history, ask);
  if (response.status == 409) in_use(history, ask);
}

void standing(History& history, Ask& ask, const Standing& standing) {
  if (ask.request->kind == Kind::place && standing.accepted) {
    ask.may_keep_order = true;
    Dossier& dossier = history.dossier(ask.owner.reference);
    require(dossier.last_accepted.contains(ask.owner), ask.owner.reference,
            "rule 1: a 202 went out before the order was durably accepted");
    // A late 202 may be about a payload that was cancelled since, and says nothing of the one that followed.
    if (dossier.last_accepted.at(ask.owner) == ask.request->payload) dossier.promised.insert(ask.owner);
  }
  if (standing.state == State::confirmed && standing.answer) placed(history, ask, *standing.answer);
  if (is_settled(standing.state) && standing.state != State::confirmed) absent(history, ask);
}

/// Once a consumer has its 2xx, only a ledger in trouble or a misused key stands between it and the same
/// again.
void replay(History& history, const Ask& ask, const Reply& reply, bool has_stalled) {
  const Dossier& dossier = history.dossier(ask.owner.reference);
  for (const Row& row : dossier.rows) {
    if (!row.told || row.told >= ask.arrived || !is_repeat_of(ask, row) || dossier.cancel_was_asked(row) ||
        row.has_vanished ||
        ((history.plan.is_blind() || dossier.causes.contains(StuckReason::doubled)) && dossier.was_stuck))
      continue;
    const auto* answer = std::get_if<Forwarded>(&reply);
    const auto* problem = std::get_if<Problem>(&reply);
    const bool is_excused =
        problem != nullptr &&
        (problem->code == Code::key_reused ||
         ((problem->code == Code::not_sent || problem->code == Code::outcome_unknown) && has_stalled) ||
         (problem->code == Code::reference_in_use && history.plan.retention != kForever));
    require(is_excused || (answer != nullptr && answer->replayed && answer->response->body == row.answer),
            ask.owner.reference, "promise 1: a repeat did not get the same answer");
  }
}

}  // namespace

void answer(History& history, Ask& ask, const Reply& reply) {
  const Instant now = history.world.now();
  require(ask.ended == Instant::max(), ask.owner.reference, "promise 3: a request was answered twice");
  const Instant latest = ask.arrived + history.plan.settings.policy.deadline + 1s;
  require(now <= std::max(latest, ask.host->paused_until()), ask.owner.reference,
          "promise 3: a request was answered late");

  const bool has_stalled = ask.host->stalled_until() >= ask.arrived;
  ask.ended = now;
  ask.may_keep_order = has_stalled;
  if (history.has_rolled_back) {
    const auto* told = std::get_if<Forwarded>(&reply);
    if (told != nullptr && told->response->status / 100 == 2) placed(history, ask, *told->response);
    return;
  }
  replay(history, ask, reply, has_stalled);
  std::visit(Match{[&](const Problem& told) { problem(history, ask, told); },
                   [&](const Forwarded& told) { forwarded(history, ask, told); },
                   [&](const Standing& told) { standing(history, ask, told); },
                   [&](const Gone& /*told*/) { absent(history, ask); }},
             reply);
}

void ending(History& history) {
  for (const Ask& ask : history.asks) {
    require(ask.ended != Instant::max(), ask.owner.reference, "promise 3: a request was never answered");
  }
  for (const Dossier& dossier : history.dossiers) {
    if (const auto& twin = dossier.twin)
      require(twin->may_be_overlooked, twin->reference,
              "rule 6: a second order under one reference went unnoticed");
    for (const Row& row : dossier.rows) {
      require(!row.must_be_missed || row.may_be_overlooked || dossier.cancel_was_asked(row), row.reference,
              "rule 6: an order that a late DELETE removed is still confirmed");
      if (!row.exists || row.post == nullptr || history.has_rolled_back) continue;
      if (row.is_straggler && row.may_be_overlooked) continue;
      require(row.confirmed, row.reference, "promise 2: a ghost order is left at the legacy");

      const auto wants_it = [&](const Ask* ask) {
        return ask->may_keep_order && is_repeat_of(*ask, row) &&
               (ask->request->async || ask->ended >= row.post->intent.written);
      };
      require(row.kept_by_operator || history.plan.settings.policy.no_delete ||
                  history.plan.settings.policy.claim_window == kForever ||
                  std::ranges::any_of(dossier.asks, wants_it),
              row.reference, "promise 2: an order is kept whose consumer was told to retry, and did not");
    }
  }
}

}  // namespace order_proxy::simulation::judge
