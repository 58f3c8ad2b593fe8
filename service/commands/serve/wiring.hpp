#pragma once

#include "api/consumer/reading.hpp"
#include "api/tokens/verifier.hpp"
#include "config/settings.hpp"
#include "core/coordinator/coordinator.hpp"
#include "db/ledger/sealing.hpp"
#include "net/server/http_server.hpp"
#include "outbound/legacy/http_legacy.hpp"
#include "outbound/webhooks/webhooks.hpp"

// Each part's share of the settings. The parts know nothing of flags, or of one another's settings.

namespace order_proxy {

Coordinator::Settings coordinator_settings(const Settings& settings);
HttpServer::Settings server_settings(const Settings& settings);
Webhooks::Settings webhook_settings(const Settings& settings);
/// Null without `--jwt-keys`.
std::unique_ptr<TokenVerifier> token_verifier(EventLoop& loop, const Settings& settings);
Recognition recognition(const Settings& settings, const db::Keys& keys,
                        std::map<ConsumerId, ConsumerId> names);

}  // namespace order_proxy
