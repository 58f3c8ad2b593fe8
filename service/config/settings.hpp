#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/dialect.hpp"
#include "order_proxy/message.hpp"
#include "order_proxy/policy.hpp"

struct ssl_ctx_st;

namespace order_proxy {

struct Address {
  std::string host;
  int port = 0;

  [[nodiscard]] std::string text() const {
    return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + std::to_string(port);
  }
};

/// Settings as they were written, by name.
using Written = std::map<std::string, std::vector<std::string>, std::less<>>;

/// Everything that `serve` can be told, checked and with its files read. The names, defaults and meanings
/// are in declarations.cpp.
struct Settings {
  Policy policy;

  std::string legacy_url;
  std::string lookup_url;
  bool no_lookup = false;
  std::string delete_url;
  std::string reference;
  std::size_t reference_length = 0;  ///< In characters.
  Dialect dialect;
  std::vector<std::string> client_key_headers;
  std::string consumer_header;
  std::map<ConsumerId, ConsumerId> consumer_names;  ///< By id.
  std::string jwt_keys;
  std::string jwt_issuer;
  std::string jwt_audience;
  std::string consumer_claim;
  std::string jwt_ca;
  Secret jwt_proxy;
  std::string compensation_headers_file;

  Duration connect_timeout{};
  Duration idle_timeout{};
  Duration drain{};
  Duration retention{};
  Duration longest_outage{};
  int max_in_flight = 0;
  int max_deletes = 0;
  double max_rate = 0;  ///< Calls a second, or 0 for no limit.
  int max_connections = 0;
  int breaker_failures = 0;
  std::size_t max_body = 0;
  std::size_t max_answer = 0;
  std::size_t max_buffered = 0;

  std::string ledger;
  Address listen;
  Address admin_listen;

  std::string tls_cert;
  Secret tls_key;
  std::shared_ptr<ssl_ctx_st> tls;
  std::string legacy_ca;
  std::string legacy_cert;
  Secret legacy_key;
  Secret forward_proxy;

  std::map<ConsumerId, Endpoint> webhooks;
  Duration webhook_timeout{};
  std::vector<Duration> webhook_retries;
  std::string webhook_ca;
  Secret webhook_proxy;

  Written written;

  /// Nobody has said how to know a consumer, so a token that rotates would make a new one each time.
  [[nodiscard]] bool refuses_rotating_tokens() const {
    return !policy.names_consumers && !written.contains("client-key-header");
  }
};

/// Joins the flags with the environment and the file that either names as `config`, in that order of
/// precedence. Throws with a message that names the setting at fault.
Settings load_settings(const Written& flags);
/// The two halves of `load_settings`, for a caller that adds to `written` in between. The first fills in only
/// that and the file's tables.
Settings gather_settings(const Written& flags);
Settings complete_settings(Settings settings);

/// Throws if `fresh` differs from `running` in something that needs a restart.
void check_reloadable(const Settings& running, const Settings& fresh);

}  // namespace order_proxy
