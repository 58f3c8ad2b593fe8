#pragma once

// Classes of HTTP statuses. 0 stands for no answer. What the legacy's answers mean is in meaning.hpp.

namespace order_proxy {

constexpr bool is_success(int status) {
  return status / 100 == 2;
}
constexpr bool is_client_error(int status) {
  return status / 100 == 4;
}

/// A 500 is the legacy's last word. Any other 5xx may be a gateway's, while the legacy works on.
constexpr bool may_be_a_gateways(int status) {
  return status > 500;
}

/// Promise 4: the consumer sends the same request again.
constexpr bool calls_for_a_repeat(int status) {
  return status == 0 || status == 408 || status == 425 || status == 429 || status >= 500;
}

}  // namespace order_proxy
