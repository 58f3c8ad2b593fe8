#pragma once

#include <optional>
#include <string>

#include "order_proxy/message.hpp"
#include "util/json/reader.hpp"

namespace order_proxy::check {

/// The sample order under a reference of its own, so that a DELETE of it can hit no real order.
struct Canary {
  Reference reference;
  Body body;
  bool is_random = true;  ///< Else the operator chose the reference, and somebody may be using it.
};

/// Changes nothing in the sample but its reference. Throws if it has none, or `chosen` does not fit.
Canary make_canary(const std::string& sample, const JsonPointer& pointer,
                   const std::optional<std::string>& chosen);

}  // namespace order_proxy::check
