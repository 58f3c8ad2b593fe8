#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/dialect.hpp"
#include "order_proxy/message.hpp"
#include "order_proxy/policy.hpp"
#include "util/document/shape.hpp"
#include "util/http/url.hpp"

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

// A member that is named after a setting holds that setting, and its initial value is the setting's default.
// declarations.cpp says what each setting means.

/// One kind of thing that the proxy places at a legacy, with every setting that could differ for another
/// kind.
struct Resource {
  ResourceName name = kDefaultResource;
  Written written;  ///< With the defaults that flags, variables and the file's top level give it.
  Policy policy;
  Dialect dialect;

  Url legacy_url;
  Template create_url;  ///< `legacy_url` again, if that holds a placeholder.
  Template lookup_url;
  bool no_lookup = false;
  Template delete_url;
  OrderShape shape;
  std::string compensation_headers_file;

  int max_in_flight = 256;
  int max_deletes = 32;
  double max_rate = 0;  ///< Calls a second, or 0 for no limit.
  int breaker_failures = 20;

  Duration connect_timeout{};
  std::string legacy_ca;
  std::string legacy_cert;
  Secret legacy_key;
  Secret forward_proxy;
};

/// Everything that `serve` can be told, parsed, checked and with its files read. The parts of the service
/// share one `Config` that never changes, and a reload hands them another.
struct Config {
  Written written;
  std::vector<Resource> resources;

  std::vector<std::string> client_key_headers{"X-Api-Key", "Authorization"};  ///< Empty for an open legacy.
  std::string consumer_header;
  std::map<ConsumerId, ConsumerId> consumer_names;  ///< By id.
  std::string jwt_keys;
  std::optional<std::string> jwt_issuer;  ///< Without a value, any issuer will do.
  std::optional<std::string> jwt_audience;
  std::string consumer_claim = "sub";
  std::string jwt_ca;
  Secret jwt_proxy;

  Duration idle_timeout = std::chrono::minutes{2};
  Duration drain = std::chrono::seconds{55};
  Duration retention = std::chrono::days{30};
  Duration longest_outage = std::chrono::minutes{5};
  int max_connections = 16'384;
  std::size_t max_body = 10U << 20U;
  std::size_t max_answer = 10U << 20U;
  std::size_t max_buffered = 256U << 20U;

  std::string ledger = "orders.db";
  bool durable_storage = false;
  Address listen{"127.0.0.1", 8080};
  Address admin_listen{"127.0.0.1", 9090};
  std::string tls_cert;
  Secret tls_key;
  std::shared_ptr<ssl_ctx_st> tls;

  std::map<ConsumerId, Endpoint> webhooks;
  Duration webhook_timeout = std::chrono::seconds{15};
  std::vector<Duration> webhook_retries = [] {
    using namespace std::chrono_literals;
    return std::vector<Duration>{5s, 1min, 5min, 30min, 2h, 5h, 10h, 14h, 20h, 24h};
  }();
  std::string webhook_ca;
  Secret webhook_proxy;

  /// Null if there is no resource of this name.
  [[nodiscard]] const Resource* find(const ResourceName& name) const {
    const auto found = std::ranges::find(resources, name, &Resource::name);
    return found != resources.end() ? &*found : nullptr;
  }
  /// For a command that works on one resource. Throws, with their names, if there are several.
  [[nodiscard]] const Resource& only_resource() const;
  [[nodiscard]] bool is_client_key(std::string_view header) const {
    return std::ranges::any_of(client_key_headers,
                               [&](const auto& name) { return same_but_for_case(name, header); });
  }
  /// A token or a gateway names each consumer.
  [[nodiscard]] bool names_consumers() const { return !consumer_header.empty() || !jwt_keys.empty(); }
  /// Nobody has said how to know a consumer, so a token that rotates would make a new one each time.
  [[nodiscard]] bool refuses_rotating_tokens() const {
    return !names_consumers() && !written.contains("client-key-header");
  }
};
using SharedConfig = std::shared_ptr<const Config>;

/// What the operator has said, before the settings are parsed.
struct Sources {
  Written written;
  std::map<ConsumerId, Endpoint> webhooks;  ///< With their secrets read.
  Dialect dialect;                          ///< The tables [create], [lookup] and [delete].
  ResourceName name = kDefaultResource;     ///< Of the resource that these settings describe.
  /// For each table [resource.NAME], its own settings on top of the above. If there is any such table, the
  /// above are only defaults, and describe no resource themselves.
  std::vector<Sources> resources;
};

/// Joins the flags with the environment and the file that either names as `config`, in that order of
/// precedence.
Sources read_sources(const Written& flags);
/// The settings of one resource alone, for a command's `--resource`. Throws as `choose_resource` does.
Sources select_resource(const Sources& sources, const std::optional<std::string>& name);
/// The resource that `name` asks for, or else the only one. Throws `std::invalid_argument`, with their names,
/// if there is no such resource or there are several.
ResourceName choose_resource(const std::vector<ResourceName>& names, const std::optional<std::string>& name);
/// Throws with a message that names the setting at fault.
Config parse_config(const Sources& sources);

/// Throws if `fresh` differs from `running` in something that needs a restart.
void check_reloadable(const Config& running, const Config& fresh);

}  // namespace order_proxy
