#include "commands/init/caller.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

#include "commands/init/places.hpp"

namespace order_proxy::probing {
namespace {

constexpr Duration kPause{500};

std::atomic<bool> is_interrupted = false;

void heed_interruption() {
  if (is_interrupted.exchange(false)) throw std::runtime_error("Interrupted.");
}

CallResult result_of(std::future<CallResult> call) {
  while (call.wait_for(kPause) != std::future_status::ready) heed_interruption();
  return call.get();
}

}  // namespace

void watch_for_interruptions() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { is_interrupted = true; });
}

Instant in(Duration time) {
  return std::chrono::steady_clock::now() + time;
}

bool pause_before(Instant give_up_at) {
  heed_interruption();
  if (in({}) >= give_up_at) return false;
  std::this_thread::sleep_for(kPause);
  return true;
}

bool mentions(const CallResult& result, const Canary& canary) {
  const auto is_ours = [&](const Place& place) { return canary.has_mark(place.value); };
  return is_success(result.status()) && std::ranges::any_of(places_in(result), is_ours);
}

CallResult reread(const Config& config, Verb verb, const Canary& canary, const CallResult& result) {
  return Classifier(config.only_resource().dialect)
      .classify({.verb = verb, .reference = canary.reference}, {.fate = result.fate,
                                                                .response = result.response,
                                                                .started = result.started,
                                                                .ended = result.ended});
}

void Caller::use(Config config) {
  resource_ = config.only_resource();
  // Probes find out which characters a URL can take, so none is held back.
  config.resources.front().policy.reference_characters.reset();
  legacy_ = std::make_unique<WaitingLegacy>(config);
}

Call Caller::call_of(Verb verb, const Canary& canary, const Target& target) {
  ++attempt_key_.second;
  return {.verb = verb,
          .reference = canary.reference,
          .legacy_id = target.id,
          .record = target.record,
          .envelope = canary.envelope,
          .body = verb == Verb::post ? canary.body : nullptr,
          .attempt_key = attempt_key_,
          .send_by = in(policy().deadline),
          .timeout = verb == Verb::lookup ? policy().deadline : policy().settle};
}

// The probes come in quick succession, so a legacy with a rate limit may ask for patience.
CallResult Caller::send(Call call) {
  const Instant give_up_at = in(policy().settle);
  for (int tries = 1;; ++tries) {
    if (call.verb == Verb::lookup) heed_interruption();
    CallResult result = result_of(legacy_->begin(call));
    const Instant next_try = in(std::max(result.retry_after, tries * kPause));
    if (result.meaning != Meaning::later || tries == 5 || next_try > give_up_at) return result;
    while (pause_before(next_try)) continue;
    call.send_by = in(policy().deadline);
  }
}

std::vector<CallResult> Caller::post(const Canary& canary, int copies) {
  if (copies == 1) return {send(call_of(Verb::post, canary))};
  std::vector<std::future<CallResult>> calls(copies);
  for (auto& call : calls) call = legacy_->begin(call_of(Verb::post, canary));
  std::vector<CallResult> results;
  results.reserve(calls.size());
  for (auto& call : calls) results.push_back(result_of(std::move(call)));
  return results;
}

CallResult Caller::send_delete(const Canary& canary, const Target& target) {
  return send(call_of(Verb::remove, canary, target));
}

CallResult Caller::look_up(const Canary& canary) {
  if (!policy().has_lookup) return {.cause = "there is no lookup"};
  return send(call_of(Verb::lookup, canary));
}

CallResult Caller::look_at_delete_url(const Canary& canary, const Target& target) {
  // A URL that cancels by another method might take a GET for the same command.
  if (resource_.dialect.removal.method != "DELETE") return {.cause = "its URL was not tried with a GET"};
  Call call = call_of(Verb::lookup, canary, target);
  call.at_delete_url = true;
  return send(std::move(call));
}

CallResult Caller::look_by_path(const Canary& canary) {
  return policy().looks_up_by_path ? look_up(canary) : look_at_delete_url(canary, {canary.mark});
}

bool Caller::shows_only(const CallResult& result, const Canary& canary) const {
  const auto is_ours = [&](const Place& place) { return canary.has_mark(place.value); };
  // A short reference, such as 42, may well be another order's id or quantity.
  const auto is_reference = [&](const Place& place) {
    const auto names_it = [&](const JsonPointer& pointer) { return pointer.steps.back() == place.name; };
    return canary.is_unguessable || std::ranges::any_of(resource_.shape.reference, names_it) ||
           std::ranges::any_of(resource_.dialect.lookup_reference, names_it);
  };
  const Places places = places_in(result);
  const auto ours =
      std::ranges::find_if(places, [&](const Place& place) { return is_ours(place) && is_reference(place); });
  return is_success(result.status()) && ours != places.end() &&
         std::ranges::none_of(
             places, [&](const Place& place) { return place.column == ours->column && !is_ours(place); });
}

}  // namespace order_proxy::probing
