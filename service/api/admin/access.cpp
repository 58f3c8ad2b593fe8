#include "api/admin/access.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <sodium.h>

#include "api/admin/rejection.hpp"
#include "util/crypto/secret.hpp"

namespace order_proxy::admin {
namespace {

constexpr const char* kVariable = "ORDER_PROXY_ADMIN_TOKEN";

std::string_view value_of(const Headers& headers, std::string_view name) {
  const std::string* value = find_header(headers, name);
  return value != nullptr ? *value : std::string_view();
}

// No name is resolved: what a stranger's name resolves to is the stranger's choice.
bool is_loopback(const std::string& host) {
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24U == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return same_but_for_case(host, "localhost");
}

/// Any port will do, since a tunnel may have changed it.
std::string host_of(std::string_view authority) {
  if (authority.starts_with('[')) return std::string(authority.substr(1, authority.find(']') - 1));
  return std::string(authority.substr(0, authority.find(':')));
}

// A page from elsewhere gives itself away by its Origin. If it has pointed its own name at this machine,
// and so counts as the same origin, it does by its Host. An image or a link has no Origin, but says whose
// it is: that may open the console, and not set off a query.
void check_origin(const Headers& headers, Access::Content content) {
  const std::string_view host = value_of(headers, "Host");
  if (!is_loopback(host_of(host))) {
    throw Rejection(Rejection::Code::foreign_origin,
                    fmt::format("Host must be localhost or a loopback address, unless {} is set", kVariable));
  }
  const std::string* origin = find_header(headers, "Origin");
  const std::string_view site = value_of(headers, "Sec-Fetch-Site");
  if ((origin != nullptr && !same_but_for_case(*origin, fmt::format("http://{}", host))) ||
      (content == Access::Content::orders && (site == "cross-site" || site == "same-site"))) {
    throw Rejection(Rejection::Code::foreign_origin, "a page from another origin may not use the admin port");
  }
}

std::string_view bearer_token(const Headers& headers) {
  constexpr std::string_view kScheme = "Bearer ";
  const std::string_view value = value_of(headers, "Authorization");
  return same_but_for_case(value.substr(0, kScheme.size()), kScheme) ? trimmed(value.substr(kScheme.size()))
                                                                     : "";
}

}  // namespace

Access::Access(const std::string& host) {
  if (const auto given = secret_from_environment(kVariable)) {
    const std::string& token = given->text.reveal();
    if (token.empty() || !std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; })) {
      throw std::runtime_error(fmt::format(
          "{} must hold a token of printable ASCII without spaces; `openssl rand -hex 32` makes one",
          given->source));
    }
    if (sodium_init() < 0) throw std::runtime_error("libsodium cannot start");
    token_ = fingerprint(token);
  } else if (!is_loopback(host)) {
    throw std::runtime_error(fmt::format(
        "--admin-listen: {0} is not a loopback address, so the admin port needs a token: set {1} or {1}_FILE",
        host, kVariable));
  }
}

void Access::check(const Headers& headers, Content content) const {
  if (!token_) return check_origin(headers, content);
  if (content == Content::no_orders) return;

  const std::string_view shown = bearer_token(headers);
  if (sodium_memcmp(fingerprint(shown).data(), token_->data(), token_->size()) == 0) return;
  throw Rejection(
      Rejection::Code::no_token,
      shown.empty() ? "send the admin token as `Authorization: Bearer TOKEN`" : "the token is wrong",
      {{"WWW-Authenticate", "Bearer"}});
}

// Fingerprints are of one length, so comparing them does not give away the token's.
Access::Fingerprint Access::fingerprint(std::string_view token) {
  Fingerprint hash{};
  crypto_generichash(hash.data(), hash.size(), reinterpret_cast<const unsigned char*>(token.data()),
                     token.size(), nullptr, 0);
  return hash;
}

}  // namespace order_proxy::admin
