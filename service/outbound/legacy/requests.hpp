#pragma once

#include "config/config.hpp"
#include "net/client/http_client.hpp"

namespace order_proxy {

/// Spells a call as an HTTP request to the legacy. Nothing if one of the call's values cannot stand where a
/// template puts it. Throws if the call needs the service's credential, and its file cannot be read.
std::optional<HttpClient::Outgoing> write_request(const Resource& resource, const Call& call);

}  // namespace order_proxy
