#include "config/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "config/declarations.hpp"
#include "config/sources.hpp"
#include "util/crypto/consumer_id.hpp"
#include "util/crypto/digest.hpp"
#include "util/crypto/secret.hpp"
#include "util/crypto/tls.hpp"
#include "util/http/headers.hpp"
#include "util/http/template.hpp"
#include "util/http/url.hpp"
#include "util/text/units.hpp"

namespace order_proxy {
namespace {

void require(bool holds, const std::string& message) {
  if (!holds) throw std::runtime_error(message);
}

/// Runs `action`, and puts the setting's name before whatever it throws.
void naming(std::string_view name, const std::function<void()>& action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("--{}: {}", name, error.what()));
  }
}

void store(const Declaration& declaration, Settings& settings) {
  const auto given = settings.written.find(declaration.name);
  if (given != settings.written.end()) {
    require(!given->second.empty() && std::ranges::none_of(given->second, &std::string::empty), "is empty");
    for (const std::string& text : given->second) declaration.value.store(settings, text);
  } else if (!declaration.fallback.empty()) {
    declaration.value.store(settings, std::string(declaration.fallback));
  }
}

/// The legacy's URL with `/{reference}` added to its path. It is not parsed and written anew, since
/// `Policy::route` depends on its spelling.
std::string default_delete_url(std::string_view legacy_url) {
  const std::size_t query = std::min(legacy_url.find('?'), legacy_url.size());
  const std::string_view path = legacy_url.substr(0, query);
  return fmt::format("{}/{{reference}}{}", path.substr(0, path.find_last_not_of('/') + 1),
                     legacy_url.substr(query));
}

/// A digest, since a URL's query may hold a credential. It is short, since every unsettled order carries it.
std::string route_of(const Settings& s) {
  std::string text = s.legacy_url + " " + s.delete_url;
  if (s.dialect.delete_method != "DELETE" || !s.dialect.delete_body.empty())
    text += fmt::format(" {} {}", s.dialect.delete_method, s.dialect.delete_body);
  return to_hex(bytes_of(plain_digest(text)).substr(0, 6));
}

void complete_lookup(Settings& s) {
  using enum Template::Placeholder;
  if (!s.written.contains("lookup-id")) s.dialect.lookup_id = s.dialect.id;
  if (!s.written.contains("lookup-reference")) s.dialect.lookup_reference = *JsonPointer::parse(s.reference);
  s.policy.has_lookup = !s.lookup_url.empty();
  if (!s.policy.has_lookup) return;
  const Template url = Template::of_url(s.lookup_url);
  require(!url.holds(id), "--lookup-url: can hold no placeholder but {reference}");
  require(url.holds(reference), "--lookup-url: must hold {reference}");
  s.policy.looks_up_by_path = url.holds(reference, Template::Part::path);
}

void complete_delete(Settings& s) {
  using enum Template::Placeholder;
  Template url;
  naming("delete-url", [&] { url = Template::of_url(s.delete_url); });
  const Template body = Template::of_body(s.dialect.delete_body);
  s.policy.deletes_by_id = url.holds(id) || body.holds(id);
  s.policy.deletes_by_path = url.holds(reference, Template::Part::path);
  s.policy.deletes_by_query = url.holds(reference, Template::Part::query);
  s.policy.id_is_in_path = url.holds(id, Template::Part::path);
  if (s.delete_url == s.lookup_url) {
    s.policy.delete_url = Policy::DeleteUrl::is_lookup;
  } else if (s.dialect.delete_method != "DELETE") {
    s.policy.delete_url = Policy::DeleteUrl::is_action;
  }
  require(s.policy.deletes_by_id || url.holds(reference) || body.holds(reference),
          "--delete-url: must hold {reference} or {id}, unless the body in [delete] does");
  require(!s.policy.deletes_by_id || s.dialect.id || (s.policy.has_lookup && s.dialect.lookup_id),
          "the DELETE holds {id}, but --legacy-id is none: delete by {reference}, or give --lookup-id");
}

void check_vouchers(const Policy& policy) {
  require(!policy.atomic_create || policy.has_lookup,
          "--atomic-create needs --lookup-url: a lost answer is recovered by looking the order up");
  require(
      !policy.atomic_create || !policy.hold_blind_deletes,
      "--atomic-create and --hold-blind-deletes contradict each other: one takes an order that the lookup "
      "shows for ours, and the other does not");
  require(!policy.no_delete || policy.atomic_create,
          "--no-delete needs --atomic-create: without a DELETE, only the lookup can settle a lost answer");
}

void complete_legacy(Settings& s) {
  require(!s.legacy_url.empty(), "--legacy-url is required: where orders are POSTed");
  require(!s.reference.empty(),
          "--reference is required: a JSON Pointer to the unique field, such as /orderRef");
  require(s.lookup_url.empty() || !s.no_lookup, "--lookup-url and --no-lookup contradict each other");
  require(
      !s.lookup_url.empty() || s.no_lookup,
      "--lookup-url or --no-lookup is required. Without a lookup, a DELETE could hit an order that was made "
      "before the proxy was there: --no-lookup vouches that the ledger knows every such reference");
  if (s.delete_url.empty()) s.delete_url = default_delete_url(s.legacy_url);
  for (const auto& [name, url] :
       {std::pair{"legacy-url", s.legacy_url}, {"lookup-url", s.lookup_url}, {"delete-url", s.delete_url}}) {
    require(url.empty() || !Url::parse(url).has_user,
            fmt::format("--{} cannot hold a user: the legacy gets each consumer's own credential", name));
  }
  if (!s.compensation_headers_file.empty()) {
    naming("compensation-headers-file", [&] { read_service_headers(s.compensation_headers_file); });
  }
  s.policy.has_service_credential = !s.compensation_headers_file.empty();
  s.policy.route = route_of(s);
  complete_lookup(s);
  complete_delete(s);
  check_vouchers(s.policy);
}

void complete_tokens(Settings& s) {
  if (s.jwt_keys.empty()) {
    for (const auto* name : {"jwt-issuer", "jwt-audience", "consumer-claim", "jwt-ca", "jwt-proxy"})
      require(!s.written.contains(name), fmt::format("--{} needs --jwt-keys", name));
    return;
  }
  require(s.consumer_header.empty(),
          "--jwt-keys and --consumer-header contradict each other: only one of them can name the consumer");
  require(!s.jwt_issuer.empty() && !s.jwt_audience.empty(),
          "--jwt-keys needs --jwt-issuer and --jwt-audience, since the same keys may sign tokens for other "
          "services. Say 'none' for a claim that your tokens lack");
  if (!s.jwt_ca.empty()) naming("jwt-ca", [&] { check_authorities(s.jwt_ca); });
  const auto is_authorization = [](const auto& name) { return same_but_for_case(name, "Authorization"); };
  if (std::ranges::none_of(s.client_key_headers, is_authorization))
    s.client_key_headers.emplace_back("Authorization");
}

void complete_consumers(Settings& s) {
  auto& names = s.client_key_headers;
  require(!names.empty(), "--client-key-header names no header; for an open legacy say 'none'");
  if (std::erase(names, "none") > 0) require(names.empty(), "--client-key-header: 'none' must stand alone");
  complete_tokens(s);
  s.policy.names_consumers = !s.consumer_header.empty() || !s.jwt_keys.empty();
  const auto names_consumer = [&](const auto& name) { return same_but_for_case(name, s.consumer_header); };
  require(std::ranges::none_of(names, names_consumer),
          "--consumer-header cannot be a --client-key-header: a consumer's name is logged and stored in the "
          "clear");
  const auto is_key_header = [&](const auto& name) { return same_but_for_case(name, s.dialect.key_header); };
  require(std::ranges::none_of(names, is_key_header),
          "key-header in [create] cannot be a --client-key-header: the proxy would replace the credential");
  require(
      s.policy.scope == Scope::global || s.policy.names_consumers || s.written.contains("client-key-header"),
      "--reference-scope consumer needs an identity that does not rotate: give --jwt-keys or "
      "--consumer-header, or name a "
      "stable key with --client-key-header");
}

void complete_limits(Settings& s) {
  if (!s.written.contains("claim-window")) s.policy.claim_window = s.policy.deadline;
  if (!s.written.contains("max-buffered")) s.max_buffered = std::max(s.max_buffered, s.max_body);
  // The time includes looking up the host's name, for which a resolver asks its second server after 5 s.
  if (!s.written.contains("connect-timeout"))
    s.connect_timeout =
        std::clamp<Duration>(s.policy.deadline / 2, std::chrono::seconds{1}, std::chrono::seconds{10});
  require(s.policy.settle >= s.policy.deadline,
          fmt::format("--settle ({}) must be at least --deadline ({})", format_duration(s.policy.settle),
                      format_duration(s.policy.deadline)));
  require(s.max_buffered >= s.max_body, "--max-buffered must be at least --max-body");
  require(s.listen.port == 0 || s.listen.text() != s.admin_listen.text(),
          "--listen and --admin-listen must differ");
}

void complete_tls(Settings& s) {
  require(s.tls_cert.empty() == s.tls_key.reveal().empty(), "--tls-cert and --tls-key go together");
  require(s.legacy_cert.empty() == s.legacy_key.reveal().empty(),
          "--legacy-cert and --legacy-key go together");
  if (!s.tls_cert.empty())
    naming("tls-cert, --tls-key", [&] { s.tls = make_tls_context(s.tls_cert, s.tls_key); });
  if (!s.legacy_cert.empty())
    naming("legacy-cert, --legacy-key", [&] { make_tls_context(s.legacy_cert, s.legacy_key); });
  if (!s.legacy_ca.empty()) naming("legacy-ca", [&] { check_authorities(s.legacy_ca); });
}

void complete_webhooks(const Settings& s) {
  for (const auto& [consumer, endpoint] : s.webhooks) {
    const auto renamed = s.consumer_names.find(consumer);
    require(renamed == s.consumer_names.end() || renamed->second == consumer,
            fmt::format("[webhooks.{}] must use the name that --consumer-name gives that consumer",
                        consumer.text));
    if (std::ranges::count(s.consumer_names | std::views::values, consumer) > 0) continue;
    require(s.policy.names_consumers || is_consumer_digest(consumer),
            fmt::format("[webhooks.{}] names no consumer: without --jwt-keys or --consumer-header, a "
                        "consumer is known by the "
                        "20 hex digits that the log and `order-proxy ledger list` show",
                        consumer.text));
  }
  if (!s.webhook_ca.empty()) naming("webhook-ca", [&] { check_authorities(s.webhook_ca); });
}

}  // namespace

Settings load_settings(const Written& flags) {
  return complete_settings(gather_settings(flags));
}

Settings gather_settings(const Written& flags) {
  for (const auto& [name, values] : flags) {
    require(std::ranges::none_of(values, holds_password),
            fmt::format("--{} holds a password, which every user of this machine could read: set {} instead",
                        name, variable_of(name)));
  }
  const auto flag = flags.find("config");
  const std::string path = flag != flags.end() ? flag->second.front() : read_variable(variable_of("config"));
  ConfigFile file = flag == flags.end() && path.empty() ? ConfigFile{} : read_config_file(path);
  Settings settings{
      .dialect = std::move(file.dialect), .webhooks = std::move(file.webhooks), .written = flags};
  settings.written.merge(read_environment());
  settings.written.merge(file.written);
  return settings;
}

Settings complete_settings(Settings settings) {
  for (const Declaration& declaration : declarations())
    naming(declaration.name, [&] { store(declaration, settings); });
  complete_legacy(settings);
  complete_consumers(settings);
  complete_limits(settings);
  complete_tls(settings);
  complete_webhooks(settings);
  return settings;
}

void check_reloadable(const Settings& running, const Settings& fresh) {
  for (const Declaration& declaration : declarations()) {
    const auto value_in = [&](const Settings& settings) {
      const auto given = settings.written.find(declaration.name);
      return given != settings.written.end() ? given->second : std::vector{std::string(declaration.fallback)};
    };
    require(declaration.change == Declaration::Change::on_reload || value_in(running) == value_in(fresh),
            fmt::format("--{} changes only with a restart", declaration.name));
  }
  require(running.dialect == fresh.dialect, "[create], [lookup] and [delete] change only with a restart");
  require(!running.tls == !fresh.tls, "--tls-cert is turned on or off only with a restart");
}

}  // namespace order_proxy
