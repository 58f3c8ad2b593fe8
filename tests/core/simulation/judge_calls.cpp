#include "core/simulation/judge.hpp"

namespace order_proxy::simulation::judge {
namespace {

void post(History& history, const Transmission& call) {
  const Reference& reference = call.owner.reference;
  Ask& ask = *call.ask;
  ask.was_sent = true;
  require(ask.owner == call.owner, reference, "rule 1: a POST carries the bytes of another order");
  require(!ask.cancelled_by || call.intent.event < *ask.cancelled_by, reference,
          "cancellation: an order was sent again after it was cancelled");

  if (!ask.request->key || history.plan.retention != kForever) return;
  const auto bound =
      history.payload_by_key.try_emplace({ask.owner.consumer, *ask.request->key}, ask.request->payload);
  require(bound.first->second == ask.request->payload, reference,
          "key: two payloads were sent under one key");
}

}  // namespace

Intent call(History& history, const Host& host, Verb verb, const Owner& owner) {
  const auto intent = history.dossier(owner.reference).unused_intents.extract({host.number(), verb, owner});
  require(!intent.empty(), owner.reference, "rule 1: a call has no durable intent of its own");
  return intent.mapped();
}

void transmission(History& history, const Transmission& call) {
  const Reference& reference = call.owner.reference;
  require(history.world.now() <= call.intent.written + history.plan.settings.policy.deadline, reference,
          "rule 1: an intent was sent that had waited longer than the deadline");

  require(call.verb == Verb::post || !history.plan.settings.policy.no_delete, reference,
          "a DELETE left under --no-delete");
  if (history.has_rolled_back) return;
  Dossier& dossier = history.dossier(reference);
  for (Row& row : dossier.rows) row.may_be_overlooked |= call.verb == Verb::post;
  int open_posts = 1;
  for (const Transmission& other : dossier.transmissions) {
    const bool is_same_attempt =
        other.verb == Verb::post && call.verb == Verb::post && other.attempt_key == call.attempt_key;
    require(!is_same_attempt || history.plan.settings.policy.atomic_create, reference,
            "rule 1: an attempt sent its POST twice");
    if (!history.is_open(other) || !history.share_a_fence(other.owner.consumer, call.owner.consumer))
      continue;
    if (is_same_attempt) {
      require(++open_posts <= 5, reference, "recovery: more than five POSTs are open");
      continue;
    }
    // The open POST of a confirmed order can only be refused as a duplicate.
    const Row* row = dossier.existing_row(other.owner);
    const bool is_harmless =
        call.verb == Verb::post && other.owner != call.owner && row != nullptr && row->confirmed;
    require(other.verb != Verb::post || is_harmless, reference, "rule 3: a call left while a POST was open");
    require(other.verb != Verb::remove || call.verb != Verb::post, reference,
            "rule 3: a POST left while a DELETE was open");
  }
  if (call.verb == Verb::post) post(history, call);
}

void credential(History& history, const Call& call, const Owner& owner) {
  const auto has_sent_it = [&](const Ask& ask) {
    return ask.owner.consumer == owner.consumer &&
           ask.request->envelope->client_keys == call.envelope->client_keys;
  };
  Dossier& dossier = history.dossier(owner.reference);
  const auto has_lent_it = [&](const Ask* ask) {
    return ask->owner == owner && ask->request->kind != Request::Kind::status && has_sent_it(*ask);
  };
  if (std::ranges::any_of(dossier.asks, has_lent_it)) return;

  require(history.plan.names_consumers && std::ranges::any_of(history.asks, has_sent_it), owner.reference,
          "rule 8: a call carries a credential that is not its consumer's");
  const Row* row = dossier.existing_row(owner);
  require(call.verb != Verb::remove || row == nullptr || !row->confirmed, owner.reference,
          "rule 8: a confirmed order is cancelled with the credential of another request");
  history.seen.insert("newest credential");
}

void purge(History& history, const Row& row) {
  require(row.post != nullptr, row.reference, "rule 4: an order that was made through v1 is deleted");
  require(!row.confirmed || history.dossier(row.reference).cancel_was_asked(row), row.reference,
          "promise 1: a confirmed order is lost");
}

}  // namespace order_proxy::simulation::judge
