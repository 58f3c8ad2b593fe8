#pragma once

#include "core/protocol/reference.hpp"
#include "util/document/shape.hpp"

namespace order_proxy {

/// What the proxy needs to know of an order's body.
struct Payload {
  Reference reference;
  std::string canonical;  ///< Equal for two bodies just when they are the same order.
};

/// Reads the body of one order, or says why it is not one. XML and forms heed the `charset` of
/// `content_type`.
std::variant<Payload, BadPayload> read_payload(std::string_view body, const OrderShape& shape,
                                               std::string_view content_type = "");

}  // namespace order_proxy
