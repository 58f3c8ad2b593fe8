#include "ops/maintenance/inspector.hpp"

#include "core/protocol/memory.hpp"

namespace order_proxy::maintenance {
namespace {

/// The operator's headers replace the order's client keys. Its other headers stay, since they may select a
/// tenant.
std::shared_ptr<const Envelope> headers_for(const Order& order, const Headers& given) {
  Envelope envelope = order.envelope ? *order.envelope : Envelope{};
  if (!given.empty()) envelope.client_keys.clear();
  std::erase_if(envelope.headers, [&](const Header& own) { return find_header(given, own.name) != nullptr; });
  envelope.headers.insert(envelope.headers.end(), given.begin(), given.end());
  return std::make_shared<const Envelope>(std::move(envelope));
}

}  // namespace

Inspector::Inspector(const Config& config, Headers headers, Duration timeout)
    : policy_(config.only_resource().policy),
      given_(std::move(headers)),
      needs_credential_(!config.client_key_headers.empty() && !policy_.has_own_credential),
      timeout_(timeout),
      legacy_(config) {}

CallResult Inspector::look_for(const Order& order, const std::vector<Order>& latest_confirmed) {
  const auto envelope = headers_for(order, given_);
  const Call call{.verb = Verb::lookup,
                  .reference = order.reference,
                  .legacy_id = order.legacy_id,
                  .envelope = envelope,
                  .is_search = order.progress.attempt.by_search && !policy_.looks_up_by_path,
                  .as_service = needs_credential_ && envelope->client_keys.empty() && given_.empty(),
                  .timeout = timeout_};
  if (call.as_service && !policy_.has_service_credential)
    return {
        .cause = "the lookup has no credential: give one with --header, or set --compensation-headers-file",
        .meaning = Meaning::other};

  CallResult result = ask(call);
  if (result.meaning != Meaning::absent && result.meaning != Meaning::found) return result;
  if (protocol::Control{order.reference, order.legacy_id}.is_shown_by(result)) return result;
  if (const auto doubt = doubt_about(order, call, latest_confirmed, result)) {
    result.meaning = Meaning::other;
    result.cause = *doubt;
  }
  return result;
}

CallResult Inspector::ask(Call call) {
  call.send_by = std::chrono::steady_clock::now() + timeout_;
  return legacy_.begin(call).get();
}

std::optional<std::string> Inspector::doubt_about(const Order& order, Call call,
                                                  const std::vector<Order>& latest_confirmed,
                                                  const CallResult& result) {
  if (!order.progress.route.empty() && order.progress.route != policy_.route)
    return "it does not show this order, which was sent under other URLs";
  if (!protocol::lookup_addresses(order, policy_))
    return "the lookup may not reach this order, because of its reference or its query";
  if (result.meaning == Meaning::found) return std::nullopt;

  const auto controls = protocol::pick_controls(latest_confirmed, order, policy_);
  if (controls.empty())
    return call.as_service ? std::optional("the proxy's own credential may not see it") : std::nullopt;
  protocol::Miss miss(result, controls);
  std::optional<protocol::Look> look;
  while (!look) {
    call.reference = miss.control().reference;
    call.legacy_id = miss.control().legacy_id;
    look = miss.weigh(ask(call));
  }
  return look->meaning == Meaning::absent && !look->misses_controls ? std::nullopt
                                                                    : std::optional(look->cause);
}

}  // namespace order_proxy::maintenance
