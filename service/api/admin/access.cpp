#include "api/admin/access.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <sodium.h>

#include "api/admin/rejection.hpp"
#include "util/crypto/digest.hpp"
#include "util/crypto/secret.hpp"
#include "util/http/headers.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::admin {
namespace {

constexpr const char* kVariable = "ORDER_PROXY_ADMIN_TOKEN";

std::string_view value_of(const Headers& headers, std::string_view name) {
  const std::string* value = find_header(headers, name);
  return value != nullptr ? *value : std::string_view();
}

// No name is resolved, since the owner of a name can point it at this machine.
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

// Three headers keep web pages from elsewhere out. Origin names the page that sent the request. Host shows a
// page that has pointed its own name at this machine, and so counts as the same origin. Sec-Fetch-Site covers
// links and images, which send no Origin: they may open the console, but not start a query.
void check_origin(const Headers& headers, Access::Content content) {
  const std::string_view host = value_of(headers, "Host");
  if (!is_loopback(host_of(host))) {
    throw Rejection(kForeignOrigin,
                    fmt::format("Host must be localhost or a loopback address, unless {} is set", kVariable));
  }
  // A browser sends Origin for a script too, and behind a proxy that is not Host. These files hold no secret.
  if (content == Access::Content::console) return;
  const std::string* origin = find_header(headers, "Origin");
  const std::string_view site = value_of(headers, "Sec-Fetch-Site");
  if ((origin != nullptr && !same_but_for_case(*origin, fmt::format("http://{}", host))) ||
      (content == Access::Content::orders && (site == "cross-site" || site == "same-site"))) {
    throw Rejection(
        kForeignOrigin,
        fmt::format("a page from another origin may not use the admin port; behind a proxy, set {}",
                    kVariable));
  }
}

// The console uses X-Admin-Token, since a proxy in front may need Authorization for a login of its own.
std::string_view shown_token(const Headers& headers) {
  if (const std::string* token = find_header(headers, "X-Admin-Token")) return *token;
  constexpr std::string_view kScheme = "Bearer ";
  const std::string_view value = value_of(headers, "Authorization");
  return same_but_for_case(value.substr(0, kScheme.size()), kScheme) ? trimmed(value.substr(kScheme.size()))
                                                                     : "";
}

}  // namespace

Access::Access(const std::string& host) {
  if (const auto given = secret_from_environment(kVariable)) {
    std::string text = given->text.reveal();
    std::ranges::replace(text, '\r', '\n');
    std::ranges::replace(text, '\t', ' ');
    const std::vector<std::string_view> lines = split(text, '\n');
    if (lines.empty()) add_token({}, true, given->source);
    for (const std::string_view line : lines) add_token(split(line, ' '), lines.size() == 1, given->source);
  } else if (!is_loopback(host)) {
    throw std::runtime_error(fmt::format(
        "--admin-listen: {0} is not a loopback address, so the admin port needs a token: set {1} or {1}_FILE",
        host, kVariable));
  }
}

void Access::add_token(const std::vector<std::string_view>& words, bool is_alone, const std::string& source) {
  // The length keeps a passphrase of two words from passing for a name and a weak token.
  constexpr std::size_t kShortestNamedToken = 16;
  const bool is_read_only = words.size() == 3 && words[2] == "read-only";
  const bool is_named = (words.size() == 2 || is_read_only) && words[1].size() >= kShortestNamedToken;
  const std::string_view token = is_named ? words[1] : is_alone && words.size() == 1 ? words[0] : "";
  if (token.empty() || !std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; }) ||
      !is_utf8(words[0])) {
    throw std::runtime_error(fmt::format(
        "{} must hold a token of printable ASCII without spaces, or on each line `NAME TOKEN` or `NAME TOKEN "
        "read-only` with a token of {} characters or more; `openssl rand -hex 32` makes one",
        source, kShortestNamedToken));
  }
  const Caller caller{std::string(is_named ? words[0] : "admin"), is_read_only};
  if (!tokens_.emplace(plain_digest(token), caller).second)
    throw std::runtime_error(source + " has one token twice, so nobody could tell who has used it");
}

Caller Access::check(const Headers& headers, Content content) const {
  if (tokens_.empty()) check_origin(headers, content);
  if (tokens_.empty() || content != Content::orders) return {};

  const std::string_view shown = shown_token(headers);
  // Digests are of one length, so comparing them does not give away the length of a token.
  for (const auto& [token, caller] : tokens_) {
    if (sodium_memcmp(plain_digest(shown).data(), token.data(), token.size()) == 0) return caller;
  }
  // After a 401, a browser would forget the password that it has for a proxy in front.
  if (find_header(headers, "X-Admin-Token") != nullptr)
    throw Rejection(kNoTokenInHeader, "the token is wrong");
  throw Rejection(
      kNoToken,
      shown.empty() ? "send the admin token as `Authorization: Bearer TOKEN`" : "the token is wrong",
      {{"WWW-Authenticate", "Bearer"}});
}

}  // namespace order_proxy::admin
