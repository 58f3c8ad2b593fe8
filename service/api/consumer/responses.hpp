#pragma once

#include "order_proxy/request.hpp"

namespace order_proxy {

/// Spells a reply in HTTP, as openapi/consumer.yaml describes it. An answer of the legacy comes without its
/// body, which may be large: `forwarded_body` has that.
Response response_to(const Request& request, const Reply& reply);
Body forwarded_body(const Forwarded& forwarded);

/// RFC 9457.
Response problem_response(const Problem& problem, int status);

}  // namespace order_proxy
