#include "commands/serve/wiring.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "db/drivers/postgresql.hpp"

namespace order_proxy {
namespace {

/// Consumers may not take the descriptors that the ledger and the calls to the legacy need.
std::size_t affordable_connections(const Settings& settings) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  getrlimit(RLIMIT_NOFILE, &limit);

  const rlim_t for_calls = 2 * static_cast<rlim_t>(settings.max_in_flight + settings.max_deletes);
  const rlim_t reserved = std::min(for_calls + 128, limit.rlim_cur * 3 / 4);
  return std::min<rlim_t>(settings.max_connections, limit.rlim_cur - reserved);
}

}  // namespace

Coordinator::Settings coordinator_settings(const Settings& settings) {
  Policy policy = settings.policy;
  policy.replicated = sql::is_postgresql_url(settings.ledger);
  const Breaker::Settings breaker{.failures = settings.breaker_failures,
                                  .cooldown = std::min<Duration>(policy.deadline, std::chrono::seconds{5}),
                                  .deadline = policy.deadline};
  return {policy, {settings.max_in_flight, settings.max_deletes, breaker, settings.max_rate}};
}

HttpServer::Settings server_settings(const Settings& settings) {
  return {.max_connections = affordable_connections(settings),
          .max_body = settings.max_body,
          .max_buffered = settings.max_buffered,
          .read_timeout = settings.policy.deadline,
          .idle_timeout = settings.idle_timeout,
          .tls = settings.tls};
}

Webhooks::Settings webhook_settings(const Settings& settings) {
  return {.endpoints = settings.webhooks,
          .timeout = settings.webhook_timeout,
          .retries = settings.webhook_retries,
          .retention = settings.retention,
          .connection = {.connect_timeout = settings.webhook_timeout,
                         .max_answer = settings.max_answer,
                         .ca = settings.webhook_ca,
                         .proxy = settings.webhook_proxy}};
}

std::unique_ptr<TokenVerifier> token_verifier(EventLoop& loop, const Settings& settings) {
  if (settings.jwt_keys.empty()) return nullptr;
  const auto unless_none = [](const std::string& text) {
    return text == "none" ? std::nullopt : std::optional(text);
  };
  return std::make_unique<TokenVerifier>(
      loop, TokenVerifier::Settings{
                .keys = settings.jwt_keys,
                .issuer = unless_none(settings.jwt_issuer),
                .audience = unless_none(settings.jwt_audience),
                .claim = settings.consumer_claim,
                .connection = {.max_answer = 1U << 20U, .ca = settings.jwt_ca, .proxy = settings.jwt_proxy}});
}

Recognition recognition(const Settings& settings, const db::Keys& keys,
                        std::map<ConsumerId, ConsumerId> names) {
  return {.client_key_headers = settings.client_key_headers,
          .consumer_header = settings.consumer_header,
          .names = std::move(names),
          .refuses_rotating_tokens = settings.refuses_rotating_tokens(),
          .reference = *JsonPointer::parse(settings.reference),
          .reference_length = settings.reference_length,
          .secret_digest = [keys](std::string_view bytes) { return keys.digest(bytes); }};
}

}  // namespace order_proxy
