#include "config/config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "config/calls.hpp"
#include "config/declarations.hpp"
#include "config/require.hpp"
#include "util/crypto/consumer_id.hpp"
#include "util/crypto/tls.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy {
namespace {

/// Parses those of the target's written settings that are of its level.
template <class Target>
void store_settings(Target& target) {
  for (const Declaration& declaration : declarations()) {
    const auto* store = std::get_if<Declaration::Store<Target>>(&declaration.value.store);
    const auto given = target.written.find(declaration.name);
    if (store == nullptr || given == target.written.end()) continue;
    naming(fmt::format("--{}:", declaration.name), [&] {
      // An empty list takes back what a resource would inherit.
      const bool may_be_empty = declaration.name == "ignore" || declaration.name == "only";
      require((may_be_empty || !given->second.empty()) &&
                  std::ranges::none_of(given->second, &std::string::empty),
              "is empty");
      (*store)(target, given->second);
    });
  }
}

void check_vouchers(const Policy& policy) {
  require(!policy.atomic_create || policy.has_lookup,
          "--atomic-create needs --lookup-url: a lost answer is recovered by looking the order up");
  require(
      !policy.atomic_create || !policy.hold_blind_deletes,
      "--atomic-create and --hold-blind-deletes contradict each other: one takes an order that the lookup "
      "shows for ours, and the other does not");
  require(!policy.no_delete || policy.atomic_create,
          "--no-delete needs --atomic-create and --lookup-url: without a DELETE, only the lookup can settle "
          "a lost answer");
}

/// A pointer that no body of the format can match is a mistake, which would show only once orders fail.
void check_pointer(std::string_view setting, const JsonPointer& pointer, BodyFormat format) {
  require(format != BodyFormat::form || pointer.steps.size() == 1,
          fmt::format("--{} {}: a form is flat, so a pointer is the name of one field, such as /order[ref]",
                      setting, pointer.text));
  require(
      format != BodyFormat::xml ||
          (!pointer.steps.empty() && pointer.text.find_first_of(":[") == std::string::npos),
      fmt::format("--{} {}: a pointer into XML has plain names without prefixes, from the root on, such as "
                  "/Envelope/Body/order/ref",
                  setting, pointer.text));
}

void complete_shape(OrderShape& shape) {
  require(!shape.reference.empty(),
          "--reference is required: a JSON Pointer to the unique field, such as /orderRef");
  for (const PointedValue& wanted : shape.only) check_pointer("only", wanted.pointer, shape.format);
  for (const JsonPointer& ignored : shape.ignore) check_pointer("ignore", ignored, shape.format);
  for (const JsonPointer& part : shape.reference) {
    check_pointer("reference", part, shape.format);
    require(std::ranges::count(shape.reference, part) == 1,
            fmt::format("--reference has {} twice", part.text));
    for (const JsonPointer& ignored : shape.ignore) {
      require(!(part.text + '/').starts_with(ignored.text + '/'),
              fmt::format("--ignore {} would leave out the reference, {}", ignored.text, part.text));
    }
  }
  // Orders remember the list, in which the sequence means nothing.
  std::ranges::sort(shape.ignore, {}, &JsonPointer::text);
}

void complete_credential(Resource& r) {
  r.policy.has_service_credential = !r.compensation_headers_file.empty();
  r.policy.has_own_credential = !r.dialect.credential.command.empty();
  r.policy.own_credential_cancels = r.dialect.credential.cancels;
  if (!r.policy.has_own_credential) return;
  require(r.policy.scope == Scope::global,
          "[credential] and --reference-scope consumer contradict each other: one account cannot tell apart "
          "two consumers' orders with one reference");
  require(!r.policy.has_service_credential,
          "[credential] takes the place of --compensation-headers-file: give only one of them");
}

void complete_times(Resource& r) {
  if (!r.written.contains("claim-window")) r.policy.claim_window = r.policy.deadline;
  // The time includes looking up the host's name, for which a resolver asks its second server after 5 s.
  if (!r.written.contains("connect-timeout"))
    r.connect_timeout =
        std::clamp<Duration>(r.policy.deadline / 2, std::chrono::seconds{1}, std::chrono::seconds{10});
  require(r.policy.settle >= r.policy.deadline,
          fmt::format("--settle ({}) must be at least --deadline ({})", format_duration(r.policy.settle),
                      format_duration(r.policy.deadline)));
}

/// Null if neither `--NAME-cert` nor `--NAME-key` is given.
std::shared_ptr<ssl_ctx_st> tls_context(std::string_view name, const std::string& cert, const Secret& key) {
  require(cert.empty() == key.reveal().empty(), fmt::format("--{0}-cert and --{0}-key go together", name));
  std::shared_ptr<ssl_ctx_st> context;
  if (!cert.empty())
    naming(fmt::format("--{0}-cert, --{0}-key:", name), [&] { context = make_tls_context(cert, key); });
  return context;
}

Resource parse_resource(const Sources& sources, const Config& config) {
  Resource r{.name = sources.name, .written = sources.written, .dialect = sources.dialect};
  store_settings(r);
  require(r.written.contains("legacy-url"), "--legacy-url is required: where orders are POSTed");
  complete_shape(r.shape);
  complete_calls(r);
  complete_times(r);
  check_vouchers(r.policy);
  complete_credential(r);
  tls_context("legacy", r.legacy_cert, r.legacy_key);
  r.policy.names_consumers = config.names_consumers();
  require(!config.is_client_key(r.dialect.key_header),
          "key-header in [create] cannot be a --client-key-header: the proxy would replace the credential");
  require(r.policy.scope == Scope::global || !config.refuses_rotating_tokens(),
          "--reference-scope consumer needs an identity that does not rotate: give --jwt-keys or "
          "--consumer-header, or name a stable key with --client-key-header");
  return r;
}

void complete_tokens(Config& c) {
  if (c.jwt_keys.empty()) {
    for (const auto* name : {"jwt-issuer", "jwt-audience", "consumer-claim", "jwt-ca", "jwt-proxy"})
      require(!c.written.contains(name), fmt::format("--{} needs --jwt-keys", name));
    return;
  }
  require(c.consumer_header.empty(),
          "--jwt-keys and --consumer-header contradict each other: only one of them can name the consumer");
  require(c.written.contains("jwt-issuer") && c.written.contains("jwt-audience"),
          "--jwt-keys needs --jwt-issuer and --jwt-audience, since the same keys may sign tokens for other "
          "services. Say 'none' for a claim that your tokens lack");
  if (!c.is_client_key("Authorization")) c.client_key_headers.emplace_back("Authorization");
}

void complete_consumers(Config& c) {
  auto& names = c.client_key_headers;
  require(!names.empty(), "--client-key-header names no header; for an open legacy say 'none'");
  if (std::erase(names, "none") > 0) require(names.empty(), "--client-key-header: 'none' must stand alone");
  complete_tokens(c);
  require(!c.is_client_key(c.consumer_header),
          "--consumer-header cannot be a --client-key-header: a consumer's name is logged and stored in the "
          "clear");
}

void check_webhooks(const Config& c) {
  for (const auto& [consumer, endpoint] : c.webhooks) {
    const auto renamed = c.consumer_names.find(consumer);
    require(renamed == c.consumer_names.end() || renamed->second == consumer,
            fmt::format("[webhooks.{}] must use the name that --consumer-name gives that consumer",
                        consumer.text));
    if (std::ranges::count(c.consumer_names | std::views::values, consumer) > 0) continue;
    require(
        c.names_consumers() || is_consumer_digest(consumer),
        fmt::format("[webhooks.{}] names no consumer: without --jwt-keys or --consumer-header, a "
                    "consumer is known by the 20 hex digits that the log and `order-proxy ledger list` show",
                    consumer.text));
  }
}

/// Two kinds of order have ids and references of their own, so one DELETE cannot be right for both.
void check_deletes_differ(const Resource& one, const Resource& other) {
  const bool is_one_kind = one.written.at("legacy-url") == other.written.at("legacy-url") &&
                           one.shape.only == other.shape.only && one.lookup_url == other.lookup_url &&
                           one.dialect.lookup == other.dialect.lookup;
  const bool is_one_delete =
      one.delete_url == other.delete_url && one.dialect.removal == other.dialect.removal;
  require(
      is_one_kind || !is_one_delete || one.policy.no_delete || other.policy.no_delete,
      fmt::format("[resource.{}] and [resource.{}] would send the very same DELETE, so either could remove "
                  "the other's orders. Give each a delete-url or a [delete] of its own",
                  one.name.text, other.name.text));
}

std::vector<ResourceName> names_of(const auto& resources) {
  std::vector<ResourceName> names;
  names.reserve(resources.size());
  for (const auto& resource : resources) names.push_back(resource.name);
  return names;
}

/// Throws if one of the target's own settings has changed, and may not without a restart.
template <class Target>
void check_settings_reloadable(const Target& running, const Target& fresh, std::string_view place) {
  for (const Declaration& declaration : declarations()) {
    if (!std::holds_alternative<Declaration::Store<Target>>(declaration.value.store)) continue;
    const auto value_in = [&](const Target& target) {
      const auto given = target.written.find(declaration.name);
      return given != target.written.end() ? given->second : std::vector{declaration.value.fallback};
    };
    require(declaration.change == Declaration::Change::on_reload || value_in(running) == value_in(fresh),
            fmt::format("{}--{} changes only with a restart", place, declaration.name));
  }
}

}  // namespace

Config parse_config(const Sources& sources) {
  Config c{.written = sources.written, .webhooks = sources.webhooks};
  store_settings(c);
  complete_consumers(c);
  check_webhooks(c);
  require(c.max_buffered >= c.max_body, "--max-buffered must be at least --max-body");
  require(c.listen.port == 0 || c.listen.text() != c.admin_listen.text(),
          "--listen and --admin-listen must differ");
  c.tls = tls_context("tls", c.tls_cert, c.tls_key);
  if (sources.resources.empty()) c.resources.push_back(parse_resource(sources, c));
  for (const Sources& table : sources.resources) {
    naming(fmt::format("[resource.{}]", table.name.text),
           [&] { c.resources.push_back(parse_resource(table, c)); });
    for (const Resource& earlier : std::span(c.resources).first(c.resources.size() - 1))
      check_deletes_differ(earlier, c.resources.back());
  }
  return c;
}

ResourceName choose_resource(const std::vector<ResourceName>& names, const std::optional<std::string>& name) {
  if (!name && names.size() == 1) return names.front();
  if (name && std::ranges::count(names, *name, &ResourceName::text) > 0) return {*name};
  std::string all;
  for (const ResourceName& one : names) all += (all.empty() ? "" : ", ") + one.text;
  throw std::invalid_argument(
      name ? fmt::format("there is no resource '{}', only {}", printable(*name), all)
           : fmt::format("there are several resources, so name one with --resource: {}", all));
}

Sources select_resource(const Sources& sources, const std::optional<std::string>& name) {
  const std::vector<Sources> all = sources.resources.empty() ? std::vector{sources} : sources.resources;
  return *std::ranges::find(all, choose_resource(names_of(all), name), &Sources::name);
}

const Resource& Config::only_resource() const {
  return *find(choose_resource(names_of(resources), std::nullopt));
}

void check_reloadable(const Config& running, const Config& fresh) {
  check_settings_reloadable(running, fresh, "");
  require(names_of(running.resources) == names_of(fresh.resources),
          "a resource is added or removed only with a restart");
  for (const Resource& resource : running.resources) {
    const std::string place =
        running.resources.size() > 1 ? fmt::format("[resource.{}] ", resource.name.text) : "";
    check_settings_reloadable(resource, *fresh.find(resource.name), place);
    require(resource.dialect == fresh.find(resource.name)->dialect,
            place + "[create], [lookup], [delete] and [credential] change only with a restart");
  }
  require(!running.tls == !fresh.tls, "--tls-cert is turned on or off only with a restart");
}

}  // namespace order_proxy
