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

  for (const Transmission& other : history.dossier(reference).transmissions) {
    if (!history.is_open(other) || !history.share_a_fence(other.owner.consumer, call.owner.consumer))
      continue;
    require(other.verb != Verb::post, reference, "rule 3: a call left while a POST was open");
    require(call.verb != Verb::post, reference, "rule 3: a POST left while a DELETE was open");
  }
  if (call.verb == Verb::post) post(history, call);
}

void purge(History& history, const Row& row) {
  require(row.post != nullptr, row.reference, "rule 4: an order that was made through v1 is deleted");
  require(!row.confirmed || history.dossier(row.reference).cancel_was_asked(row), row.reference,
          "promise 1: a confirmed order is lost");
}

}  // namespace order_proxy::simulation::judge
