#pragma once

#include <stdexcept>
#include <string>

#include "order_proxy/message.hpp"

namespace order_proxy::admin {

/// Thrown wherever a request turns out to have no better answer than an error.
class Rejection : public std::runtime_error {
 public:
  enum class Code {
    invalid_request,
    no_token,
    no_token_in_header,
    foreign_origin,
    read_only,
    not_found,
    method_not_allowed,
    refused,
    too_large,
    unavailable,
  };

  Rejection(Code code, const std::string& detail, Headers headers = {})
      : std::runtime_error(detail), code_(code), headers_(std::move(headers)) {}

  /// RFC 9457, in the shape that the order port uses.
  [[nodiscard]] Response response() const;

 private:
  Code code_;
  Headers headers_;
};

}  // namespace order_proxy::admin
