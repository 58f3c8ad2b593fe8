#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "order_proxy/message.hpp"

namespace order_proxy {

/// Converts text of one encoding to UTF-8. Copies share one converter, so they stay on one thread.
class Charset {
 public:
  /// Nothing if the system does not know the encoding.
  static std::optional<Charset> named(std::string_view name);

  /// Nothing if the bytes are not text of this encoding.
  [[nodiscard]] std::optional<std::string> to_utf8(std::string_view bytes) const;

 private:
  std::shared_ptr<void> converter_;
};

/// Whether the `Content-Type` is `text/xml`, `application/xml`, or a type that ends in `+xml`.
bool is_xml(const Headers& headers);

/// The encoding of an XML body, as RFC 7303 finds it: by its first bytes, else by the `charset` of its
/// `Content-Type`, else by its declaration. Empty if none of them says.
std::string_view charset_of_xml(std::string_view body, std::string_view charset);

/// The response with its body converted to UTF-8, from the `charset` of its `Content-Type` or the encoding
/// that XML declares. It is the same response if the body needs no conversion, or is not text of that
/// encoding. The result is for reading: its headers still describe the original.
std::shared_ptr<const Response> in_utf8(std::shared_ptr<const Response> response);

}  // namespace order_proxy
