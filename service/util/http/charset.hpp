#pragma once

#include <memory>

#include "order_proxy/message.hpp"

namespace order_proxy {

/// The response with its body converted from the `charset` of its `Content-Type` to UTF-8. It is the same
/// response if the body needs no conversion, or is not text of that charset. The result is for reading: its
/// headers still describe the original.
std::shared_ptr<const Response> in_utf8(std::shared_ptr<const Response> response);

}  // namespace order_proxy
