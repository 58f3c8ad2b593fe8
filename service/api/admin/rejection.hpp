#pragma once

#include <stdexcept>
#include <string>

#include "order_proxy/message.hpp"

namespace order_proxy::admin {

/// The status and the code of a problem, as openapi/admin.yaml lists them.
struct Fault {
  int status = 0;
  std::string_view code;
};
inline constexpr Fault kInvalidRequest{400, "invalid-request"};
inline constexpr Fault kNoToken{401, "no-token"};
inline constexpr Fault kNoTokenInHeader{403, "no-token"};
inline constexpr Fault kForeignOrigin{403, "foreign-origin"};
inline constexpr Fault kReadOnly{403, "read-only"};
inline constexpr Fault kNotFound{404, "not-found"};
inline constexpr Fault kMethodNotAllowed{405, "method-not-allowed"};
inline constexpr Fault kRefused{409, "refused"};
inline constexpr Fault kTooLarge{413, "too-large"};
inline constexpr Fault kUnavailable{503, "unavailable"};

/// Thrown wherever a request turns out to have no better answer than an error. The router also answers
/// `std::invalid_argument` as `kInvalidRequest`, and any other exception as `kUnavailable`.
struct Rejection : std::runtime_error {
  Rejection(Fault what_fault, const std::string& detail, Headers more_headers = {})
      : std::runtime_error(detail), fault(what_fault), headers(std::move(more_headers)) {}

  Fault fault;
  Headers headers;
};

}  // namespace order_proxy::admin
