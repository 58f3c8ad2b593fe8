#pragma once

#include "core/protocol/reference.hpp"
#include "util/json/reader.hpp"

namespace order_proxy {

/// What the proxy needs to know of an order's body.
struct Payload {
  Reference reference;
  std::string canonical;  ///< Equal for two bodies just when they are the same JSON value.
};

/// Reads the body of one order, whose reference is at `reference`, or says why it is not one.
std::variant<Payload, BadPayload> read_payload(std::string_view body, const JsonPointer& reference,
                                               std::size_t most_characters = protocol::kMaxReferenceBytes);

}  // namespace order_proxy
