#pragma once

#include "order_proxy/request.hpp"

namespace order_proxy {

/// Spells a reply in HTTP, as openapi/consumer.yaml describes it.
Response response_to(const Request& request, const Reply& reply);

/// RFC 9457.
Response problem_response(const Problem& problem, int status);

}  // namespace order_proxy
