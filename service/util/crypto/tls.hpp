#pragma once

#include <memory>
#include <string>

#include "order_proxy/values.hpp"

struct ssl_ctx_st;

namespace order_proxy {

/// A server's context, for TLS 1.2 and later. Throws unless both are PEM and belong together.
std::shared_ptr<ssl_ctx_st> make_tls_context(const std::string& certificate_chain, const Secret& private_key);

/// Throws unless the text holds at least one certificate.
void check_authorities(const std::string& pem);

}  // namespace order_proxy
