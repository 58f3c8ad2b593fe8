#pragma once

#include "core/protocol/payload.hpp"

namespace order_proxy::test {

inline OrderShape shape_of(BodyFormat format, const std::vector<std::string>& reference,
                           const std::vector<std::string>& ignore = {}) {
  OrderShape shape{.format = format};
  for (const std::string& text : reference) shape.reference.push_back(JsonPointer::parse(text).value());
  for (const std::string& text : ignore) shape.ignore.push_back(JsonPointer::parse(text).value());
  return shape;
}

/// Throws with the reason if the body is refused.
inline Payload payload_in(const std::string& body, const OrderShape& shape, std::string_view type = "") {
  auto read = read_payload(body, shape, type);
  if (const auto* bad = std::get_if<BadPayload>(&read)) throw std::runtime_error(bad->reason + ": " + body);
  return std::get<Payload>(read);
}

}  // namespace order_proxy::test
