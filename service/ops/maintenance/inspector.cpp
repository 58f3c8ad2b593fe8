#include "ops/maintenance/inspector.hpp"

#include "core/protocol/reference.hpp"

namespace order_proxy::maintenance {

Inspector::Inspector(const Config& config, Headers headers, Duration timeout)
    : policy_(config.only_resource().policy),
      given_(std::make_shared<const Envelope>(Envelope{.headers = std::move(headers)})),
      needs_credential_(!config.client_key_headers.empty()),
      timeout_(timeout),
      legacy_(config) {}

CallResult Inspector::look_for(const Order& order, const std::vector<Order>& latest_confirmed) {
  const auto envelope = given_->headers.empty() && order.envelope ? order.envelope : given_;
  const Call call{.verb = Verb::lookup,
                  .reference = order.reference,
                  .legacy_id = order.legacy_id,
                  .envelope = envelope,
                  .is_search = order.progress.attempt.by_search && !policy_.looks_up_by_path,
                  .as_service = needs_credential_ && envelope->client_keys.empty() && given_->headers.empty(),
                  .timeout = timeout_};
  if (call.as_service && !policy_.has_service_credential)
    return {
        .cause = "the lookup has no credential: give one with --header, or set --compensation-headers-file",
        .meaning = Meaning::other};

  CallResult result = ask(call);
  if (result.meaning != Meaning::absent && result.meaning != Meaning::found) return result;
  if (protocol::Control{order.reference, order.legacy_id}.is_shown_by(result)) return result;
  if (const auto doubt = doubt_about(order, call, latest_confirmed, result.meaning)) {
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
                                                  Meaning meaning) {
  if (!order.progress.route.empty() && order.progress.route != policy_.route)
    return "it was sent under other URLs";
  if (!protocol::lookup_addresses(order, policy_))
    return "the lookup may not reach this order, because of its reference or its query";
  if (meaning == Meaning::found) return std::nullopt;

  const auto controls = protocol::pick_controls(latest_confirmed, order, policy_);
  for (const protocol::Control& control : controls) {
    call.reference = control.reference;
    call.legacy_id = control.legacy_id;
    if (control.is_shown_by(ask(call))) return std::nullopt;
  }
  if (!controls.empty()) return "the same lookup does not show the consumer's confirmed orders either";
  if (call.as_service) return "the service's credential may not see it";
  return std::nullopt;
}

}  // namespace order_proxy::maintenance
