#include "core/simulation/order_book.hpp"

#include <span>

#include "core/simulation/judge.hpp"

namespace order_proxy::simulation {
namespace {

Token token_of(const Call& call) {
  const Headers& keys = call.envelope->client_keys;
  return {std::stoi(keys.at(0).value), std::stoi(keys.at(1).value)};
}

}  // namespace

std::shared_ptr<const Envelope> envelope_of(Token token, const ConsumerId& consumer) {
  return std::make_shared<const Envelope>(Envelope{
      .client_keys = {{"Client", std::to_string(token.client)}, {"Token", std::to_string(token.generation)}},
      .headers = {{"For", consumer.text}}});
}

Owner owner_of(const Call& call) {
  return {{call.envelope->headers.at(0).value}, call.reference};
}

std::string id_in(const Response& response) {
  const std::size_t start = response.body.find("\"L");
  return start == std::string::npos
             ? ""
             : response.body.substr(start + 1, response.body.find('"', start + 1) - start - 1);
}

Response record_response(int status, const std::string& id, const Reference& reference) {
  return {
      status, {{"Set-Cookie", "a=b"}}, fmt::format(R"({{"id":"{}","orderRef":"{}"}})", id, reference.text)};
}

OrderBook::OrderBook(History& history)
    : history_(history), oldest_tokens_(static_cast<std::size_t>(history.plan.clients)) {
  history.on_gone = [this](const Owner& owner) {
    World& world = history_.world;
    if (!history_.plan.has_stragglers) return;
    if (!world.strikes(0.5)) return note_unchecked(owner);
    world.after(world.dice.between(1ms, 300ms), [this, owner] { land_straggler(owner); });
  };
  history.on_confirmed = [this](Row& row) {
    imperil(row);
    land_twin(row);
  };
}

void OrderBook::note_unchecked(const Owner& owner) {
  Dossier& dossier = history_.dossier(owner.reference);
  if (dossier.rows.empty() && !dossier.was_said_deleted && !dossier.was_stuck) dossier.unchecked = owner;
}

void OrderBook::land_twin(const Row& row) {
  Dossier& dossier = history_.dossier(row.reference);
  const Plan& plan = history_.plan;
  if (!plan.settings.policy.accepts_duplicates || !plan.lookup_is_a_search ||
      dossier.unchecked != row.post->owner || dossier.cancel_was_asked(row))
    return;
  dossier.twin = Row{fmt::format("L{}", ++last_ids_.at(legacy_)), row.reference, row.client};
  history_.world.note("  legacy   saves '{}' again, as {}", row.reference.text, dossier.twin->id);
  dossier.causes.insert({StuckReason::doubled, StuckReason::not_identified, StuckReason::straggler});
}

// Only while nobody has asked to cancel, since nothing can be promised between a sighting and its DELETE.
void OrderBook::imperil(Row& row) {
  World& world = history_.world;
  const Plan& plan = history_.plan;
  Dossier& dossier = history_.dossier(row.reference);
  const auto vanish = [this, &row, &dossier](bool by_late_delete) {
    const auto is_open = [&](const Transmission& call) { return history_.is_open(call); };
    if (!row.exists || dossier.cancel_was_asked(row) || std::ranges::any_of(dossier.transmissions, is_open))
      return;
    history_.world.note("  legacy   loses '{}', {}", row.reference.text, row.id);
    row.exists = false;
    row.has_vanished = true;
    row.must_be_missed = by_late_delete;
    if (!by_late_delete) free_ids_.push_back(row.id);
    dossier.causes.insert({StuckReason::missing, StuckReason::not_found, StuckReason::not_identified,
                           StuckReason::other_order});
  };
  if (plan.quirk == Plan::Quirk::reuses_ids && world.strikes(0.4))
    world.after(world.dice.between(0ms, 500ms), [vanish] { vanish(false); });
  if (plan.quirk == Plan::Quirk::late_deletes && is_plain(row.reference) &&
      dossier.stalled_deletes.erase(row.post->owner.consumer) > 0)
    world.after(0ms, [vanish] { vanish(true); });
}

void OrderBook::save_despite_refusal(const Transmission& post, int status) {
  Dossier& dossier = history_.dossier(post.owner.reference);
  const auto is_in_the_way = [](const Row& row) { return row.exists || row.confirmed; };
  if (std::ranges::any_of(dossier.rows, is_in_the_way) || dossier.was_said_deleted) return;
  Row& row = insert(post.owner.reference, post.ask->client, &post);
  row.is_straggler = true;
  row.may_be_overlooked = status != 422;  // Only a next attempt looks for these.
  dossier.causes.insert(StuckReason::straggler);
}

// Only where all is quiet, since nothing can be promised of a straggler that meets another attempt.
void OrderBook::land_straggler(const Owner& owner) {
  Dossier& dossier = history_.dossier(owner.reference);
  const auto is_post = [](const Transmission& call) { return call.verb == Verb::post; };
  const auto last =
      std::ranges::find_if(dossier.transmissions.rbegin(), dossier.transmissions.rend(), is_post);
  if (last == dossier.transmissions.rend()) return;
  const Transmission& post = *last;
  const auto is_in_the_way = [&](const Row& row) {
    return row.exists || (row.post != nullptr && row.post->attempt_key == post.attempt_key);
  };
  const auto is_recent = [&](const Ask* ask) { return ask->ended > history_.world.now() - 1s; };
  if (post.owner != owner || std::ranges::any_of(dossier.rows, is_in_the_way) || dossier.was_said_deleted ||
      std::ranges::any_of(dossier.asks, is_recent) || !dossier.to_place.empty() ||
      !dossier.unused_intents.empty())
    return;
  insert(owner.reference, post.ask->client, &post).is_straggler = true;
  dossier.causes.insert(StuckReason::straggler);
}

std::optional<Reference> OrderBook::reference_as_routed(const Call& call) const {
  const Plan& plan = history_.plan;
  const Policy& policy = plan.settings.policy;
  const bool is_in_path = call.verb == Verb::remove || call.at_delete_url
                              ? policy.deletes_by_path
                              : call.verb == Verb::lookup && policy.looks_up_by_path;
  if (!is_in_path || !is_dotted(call.reference) || plan.router == Plan::Router::follows ||
      history_.world.calm)
    return call.reference;
  if (plan.router == Plan::Router::refuses) return std::nullopt;
  return Reference{call.reference.text.substr(0, call.reference.text.find('.'))};
}

// The service is a client of its own, so a legacy that keeps clients apart shows it nothing.
Row* OrderBook::find(const Call& call) {
  const Plan& plan = history_.plan;
  const std::optional<Reference> reference = reference_as_routed(call);
  if (!reference) return nullptr;
  const bool by_id = call.verb == Verb::remove && plan.settings.policy.deletes_by_id;
  const int client = token_of(call).client;
  const auto is_hit = [&](const Row& row) {
    const bool is_there = row.exists || (call.verb == Verb::lookup && history_.world.now() < row.shown_until);
    const bool is_visible = !plan.legacy_keeps_clients_apart || (!call.as_service && row.client == client);
    const bool is_hidden =
        call.verb == Verb::lookup && (row.is_draft || (plan.quirk == Plan::Quirk::blind_key && client == 0));
    const bool matches =
        by_id ? row.id == call.legacy_id : plan.legacy_folds_case || row.reference == *reference;
    return is_there && is_visible && !is_hidden && matches && row.legacy == legacy_;
  };
  for (Dossier& dossier :
       by_id ? std::span(history_.dossiers) : std::span(&history_.dossier(*reference), 1)) {
    if (const auto row = std::ranges::find_if(dossier.rows, is_hit); row != dossier.rows.end()) return &*row;
  }
  return nullptr;
}

void OrderBook::note_refusal(const Call& call) {
  Dossier& dossier = history_.dossier(call.reference);
  dossier.causes.insert({StuckReason::refused, StuckReason::unauthorized});
  for (Row& row : dossier.rows) row.purge_refused = row.may_be_overlooked = true;
  if (dossier.twin) dossier.twin->may_be_overlooked = true;
  dossier.unchecked.reset();
}

Response OrderBook::execute(const Call& call, const Transmission* sent, int legacy) {
  legacy_ = legacy;
  const Token token = token_of(call);
  Dossier& dossier = history_.dossier(call.reference);
  if (!call.as_service && token.generation < oldest_tokens_.at(token.client)) {
    note_refusal(call);
    return {401};
  }
  if (call.as_service) dossier.causes.insert(StuckReason::hidden_from_service);
  if (call.verb == Verb::post) return create(call, *sent);
  if (call.verb == Verb::lookup) return look_up(call);

  Row* row = find(call);
  if (row == nullptr) return {404};
  require(row->belongs_to(sent->owner) || row->post == nullptr || !row->confirmed, call.reference,
          "rule 4: another consumer's order is deleted");
  remove(*row);
  if (history_.world.strikes(history_.plan.lies.lag) && !is_dotted(call.reference)) {
    row->shown_until =
        history_.world.now() + history_.world.dice.between(0ms, 2 * history_.plan.settings.policy.settle);
    dossier.causes.insert({StuckReason::not_deleted, StuckReason::not_found});
  }
  return {204};
}

Response OrderBook::create(const Call& call, const Transmission& sent) {
  Row* row = find(call);
  if (row == nullptr)
    return record_response(201, insert(call.reference, token_of(call).client, &sent).id, call.reference);

  require(!history_.plan.settings.policy.accepts_duplicates, call.reference,
          "promise 1: the legacy has taken a second order under one reference");

  // Some legacies answer a duplicate of the very same order with that order. Only the ids can expose that.
  const bool is_same = row->id_is_known && !row->is_straggler &&
                       row->post->ask->request->payload == sent.ask->request->payload;
  if (!is_same || !history_.world.strikes(history_.plan.lies.echo)) return {409};
  row->echoed_to.insert(sent.owner);
  history_.dossier(call.reference).causes.insert(StuckReason::replayed);
  return record_response(200, row->id, row->reference);
}

Response OrderBook::look_up(const Call& call) {
  Row* row = find(call);
  if (row != nullptr && row->has_vanished) row->may_be_overlooked = true;  // The lookup still lags.
  Response response = row != nullptr ? record_response(200, row->id, row->reference) : Response{404};
  if (!history_.plan.lookup_is_a_search || call.at_delete_url) return response;
  if (const auto& twin = history_.dossier(call.reference).twin; twin && row != nullptr)
    response.body += "," + record_response(200, twin->id, twin->reference).body;
  return {200, {}, R"({"data":[)" + response.body + "]}"};
}

Row& OrderBook::insert(const Reference& reference, int client, const Transmission* post) {
  std::string id = free_ids_.empty() ? fmt::format("L{}", ++last_ids_.at(legacy_)) : free_ids_.back();
  if (!free_ids_.empty()) free_ids_.pop_back();
  history_.world.note("  legacy   saves '{}' as {}", reference.text, id);
  Row& row = history_.dossier(reference).rows.emplace_back(Row{std::move(id), reference, client, post});
  row.legacy = legacy_;
  row.is_draft = history_.plan.quirk == Plan::Quirk::hides_drafts && history_.world.strikes(0.3);
  return row;
}

void OrderBook::remove(Row& row) {
  history_.world.note("  legacy   purges '{}', {}", row.reference.text, row.id);
  judge::purge(history_, row);
  row.exists = false;
}

}  // namespace order_proxy::simulation
