#include "commands/serve/wiring.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "db/ledger/location.hpp"

namespace order_proxy {
namespace {

/// Consumers may not take the descriptors that the ledger and the calls to the legacy need.
std::size_t affordable_connections(const Config& config) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  getrlimit(RLIMIT_NOFILE, &limit);

  rlim_t for_calls = 0;
  for (const Resource& resource : config.resources)
    for_calls += 2 * static_cast<rlim_t>(resource.max_in_flight + resource.max_deletes);
  const rlim_t reserved = std::min(for_calls + 128, limit.rlim_cur * 3 / 4);
  return std::min<rlim_t>(config.max_connections, limit.rlim_cur - reserved);
}

}  // namespace

Coordinator::Settings coordinator_settings(const Config& config, const Resource& resource,
                                           Instant no_posts_before) {
  Policy policy = resource.policy;
  policy.replicated = !db::Location{config.ledger}.is_file();
  policy.no_posts_before = no_posts_before;
  const Breaker::Settings breaker{.failures = resource.breaker_failures,
                                  .cooldown = std::min<Duration>(policy.deadline, std::chrono::seconds{5}),
                                  .deadline = policy.deadline,
                                  .resource = resource.name};
  return {policy,
          {resource.max_in_flight, resource.max_deletes, breaker, resource.max_rate},
          config.resources.size()};
}

HttpServer::Settings server_settings(const Config& config) {
  Duration longest_deadline{};
  for (const Resource& resource : config.resources)
    longest_deadline = std::max(longest_deadline, resource.policy.deadline);
  return {.max_connections = affordable_connections(config),
          .max_body = config.max_body,
          .read_timeout = longest_deadline,
          .idle_timeout = config.idle_timeout,
          .tls = config.tls};
}

}  // namespace order_proxy
