#include "ops/maintenance/inspector.hpp"

#include "core/protocol/reference.hpp"

namespace order_proxy::maintenance {

Inspector::Inspector(const Config& config, Headers headers, Duration timeout)
    : policy_(config.only_resource().policy),
      given_(std::make_shared<const Envelope>(Envelope{.headers = std::move(headers)})),
      needs_credential_(!config.client_key_headers.empty()),
      timeout_(timeout),
      legacy_(config) {}

std::optional<CallResult> Inspector::look_for(const Order& order) {
  if (!order.progress.route.empty() && order.progress.route != policy_.route) return std::nullopt;
  const auto envelope = given_->headers.empty() && order.envelope ? order.envelope : given_;
  const bool as_service = needs_credential_ && envelope->client_keys.empty() && given_->headers.empty();
  if (as_service && !policy_.has_service_credential) return std::nullopt;

  CallResult result = legacy_
                          .begin({.verb = Verb::lookup,
                                  .reference = order.reference,
                                  .legacy_id = order.legacy_id,
                                  .envelope = envelope,
                                  .as_service = as_service,
                                  .send_by = std::chrono::steady_clock::now() + timeout_,
                                  .timeout = timeout_})
                          .get();
  const bool may_go_astray = !protocol::lookup_addresses(order, policy_);
  if (result.meaning == Meaning::absent && (as_service || may_go_astray)) {
    result.meaning = Meaning::other;
    result.cause =
        as_service ? "the service's credential may not see it" : "a URL's path may not carry this reference";
  }
  return result;
}

}  // namespace order_proxy::maintenance
