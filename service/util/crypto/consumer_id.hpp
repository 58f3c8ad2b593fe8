#pragma once

#include <functional>

#include "order_proxy/message.hpp"

namespace order_proxy {

/// A digest under the ledger's secret key.
using Digester = std::function<Digest(std::string_view)>;

/// The sequence of the headers and the letter case of their names do not count.
Digest digest_of_keys(Headers client_keys, const Digester& secret_digest);

/// The id of the consumer that sends these client key headers, in any order and any letter case of their
/// names.
ConsumerId consumer_of(Headers client_keys, const Digester& secret_digest);
/// Whether `consumer_of` could have made this id.
bool is_consumer_digest(const ConsumerId& consumer);
/// Whether a gateway, a token or an operator may call a consumer so.
bool is_consumer_name(std::string_view name);

}  // namespace order_proxy
