#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "api/tokens/verifier.hpp"
#include "config/config.hpp"
#include "order_proxy/request.hpp"
#include "util/crypto/consumer_id.hpp"

// From the parts of an HTTP request to the parts of a `Request`. Each function fills in its share, or says
// what is wrong without quoting the body or a credential.

namespace order_proxy {

/// How to tell who is asking, and for what.
struct Recognition {
  SharedConfig config;
  std::map<ConsumerId, ConsumerId> names;  ///< That an operator has given, by the digest of the client keys.
  Digester secret_digest;
  /// Asks the ledger whether it has any order of a consumer. The answer has no value if the ledger fails.
  std::function<void(const ConsumerId&, std::function<void(std::optional<bool>)>)> has_orders;
};

/// Reads `Prefer` (RFC 7240) into `async` and `wait`. Returns the preferences that go on to the legacy: all
/// others but `return=minimal`, under which the answer would name no id.
std::string read_preferences(std::string_view value, Request& request);

/// Fills in what a verified token says. The `headers` are those that go on to the legacy.
void read_bearer(const Bearer& bearer, Headers headers, const Recognition& recognition, Request& request);
/// Leaves `consumer` as it is, if a verified token has named it.
std::optional<Problem> read_headers(Headers headers, std::string query, const Recognition& recognition,
                                    Request& request);
/// After `read_headers`. It takes as long as the body is large, and may run on any thread.
std::optional<Problem> read_body(const Recognition& recognition, Request& request);
std::optional<Problem> read_path(std::string_view encoded_reference, const Recognition& recognition,
                                 Request& request);

}  // namespace order_proxy
