#pragma once

#include <map>
#include <string>
#include <vector>

#include "order_proxy/message.hpp"

namespace order_proxy::admin {

/// Whoever has sent a request.
struct Caller {
  std::string name = "local";  ///< That of the token, if the port has tokens.
  bool is_read_only = false;
};

/// Who may use the admin port. With a token, whoever shows it, under any host name. Without one, the
/// programs on this machine, but no web page from elsewhere that a browser here has open.
class Access {
 public:
  /// Takes the tokens from ORDER_PROXY_ADMIN_TOKEN or its `_FILE`. Throws if `host`, on which the port is to
  /// listen, is off loopback and there is no token.
  explicit Access(const std::string& host);

  enum class Content { console, metrics, orders };
  /// Throws a `Rejection` unless a request with these headers may have that content.
  [[nodiscard]] Caller check(const Headers& headers, Content content) const;

 private:
  void add_token(const std::vector<std::string_view>& words, bool is_alone, const std::string& source);

  std::map<Digest, Caller> tokens_;
};

}  // namespace order_proxy::admin
