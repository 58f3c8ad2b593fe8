#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "order_proxy/message.hpp"

// A webhook on the wire, by the Standard Webhooks specification.

namespace order_proxy {

struct Webhook;

std::string webhook_body(const Webhook& webhook);
Headers signed_headers(const std::string& id, WallTime now, std::string_view body,
                       std::span<const Secret> keys);

}  // namespace order_proxy
