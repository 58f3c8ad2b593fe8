#pragma once

#include "config/config.hpp"
#include "core/coordinator/coordinator.hpp"
#include "net/server/http_server.hpp"

// The share of the settings that goes to the parts which cannot see `Config`: the core and the network.

namespace order_proxy {

Coordinator::Settings coordinator_settings(const Config& config, const Resource& resource,
                                           Instant no_posts_before);
HttpServer::Settings server_settings(const Config& config);

}  // namespace order_proxy
