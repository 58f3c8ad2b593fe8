#include "config/declarations.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "util/crypto/consumer_id.hpp"
#include "util/http/headers.hpp"
#include "util/http/template.hpp"
#include "util/http/url.hpp"
#include "util/json/reader.hpp"
#include "util/text/file.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy {
namespace {

using Value = Declaration::Value;
using Text = const std::string&;

template <class T>
T expect(std::optional<T> value, std::string_view what, Text text) {
  if (!value) throw std::runtime_error(fmt::format("expected {}, not '{}'", what, text));
  return std::move(*value);
}

void reject_if(const std::optional<std::string>& flaw) {
  if (flaw) throw std::runtime_error(*flaw);
}

template <class T>
T& field(Settings& settings, T Settings::* member) {
  return settings.*member;
}
template <class T>
T& field(Settings& settings, T Policy::* member) {
  return settings.policy.*member;
}
template <class T>
T& field(Settings& settings, T Dialect::* member) {
  return settings.dialect.*member;
}

/// Stores what `parse` makes of the text in a member of the settings, their policy or their dialect.
Value into(auto member, std::string_view shape, auto parse) {
  return {shape, [=](Settings& settings, Text text) {
            auto& target = field(settings, member);
            target = static_cast<std::remove_reference_t<decltype(target)>>(parse(text));
          }};
}

Duration any_duration(Text text) {
  return expect(parse_duration(text), "a duration such as 400ms, 25s, 2m or 30d", text);
}
Value duration(auto member) {
  return into(member, "DURATION", [](Text text) {
    const Duration value = any_duration(text);
    if (value == Duration::zero()) throw std::runtime_error("must be longer than 0s");
    return value;
  });
}

Value count(auto member, std::int64_t least = 1, std::int64_t most = 100'000'000) {
  return into(member, "N", [least, most](Text text) {
    const std::int64_t value = parse_count(text).value_or(-1);
    return expect(value >= least && value <= most ? std::optional(value) : std::nullopt,
                  fmt::format("a whole number from {} to {}", least, most), text);
  });
}

Value size(auto member, std::int64_t most) {
  return into(member, "SIZE", [most](Text text) {
    const std::int64_t value = expect(parse_size(text), "a size such as 512KiB or 10MiB", text);
    if (value < 1 || value > most)
      throw std::runtime_error(fmt::format("must be from 1 byte to {}MiB", most >> 20));
    return value;
  });
}

Value toggle(auto member) {
  return into(member, "", [](Text text) {
    const bool is_on = text == "true" || text == "1";
    return expect(is_on || text == "false" || text == "0" ? std::optional(is_on) : std::nullopt,
                  "true or false", text);
  });
}

Value checked(auto member, std::string_view shape, auto flaw_of) {
  return into(member, shape, [flaw_of](Text text) {
    reject_if(flaw_of(text));
    return text;
  });
}

Value url_template(auto member) {
  return into(member, "URL", [](Text text) {
    Template::of_url(text);
    return text;
  });
}

JsonPointer any_pointer(Text text) {
  return expect(JsonPointer::parse(text), "a JSON Pointer such as /orderRef or /order/ref", text);
}
std::optional<JsonPointer> pointer_or_none(Text text) {
  return text == "none" ? std::nullopt : std::optional(any_pointer(text));
}

std::optional<std::string> reference_characters(Text text) {
  if (text == "any") return std::nullopt;
  if (!is_utf8(text)) throw std::runtime_error("is not UTF-8");
  return text;
}

Value verbatim(auto member, std::string_view shape) {
  return into(member, shape, [](Text text) { return text; });
}

Value file_contents(auto member) {
  return into(member, "FILE", [](Text path) {
    std::string contents = read_text_file(path);
    if (contents.empty()) throw std::runtime_error(path + " is empty");
    return contents;
  });
}

std::string header_name(Text text) {
  return expect(is_header_name(text) ? std::optional(text) : std::nullopt, "the name of a header", text);
}

std::optional<std::string> flaw_of_file_or_url(Text text) {
  return text.find("://") == std::string::npos ? std::nullopt : flaw_of_url(text);
}

std::string claim_name(Text text) {
  return text.starts_with('/') ? any_pointer(text).text : text;
}

Value client_key_headers() {
  const auto add = [](Settings& settings, Text list) {
    for (const auto name : split(list, ','))
      settings.client_key_headers.push_back(header_name(std::string(name)));
  };
  return {"NAME", add, true};
}

// What follows the name may be a client key by mistake, so no message quotes it.
Value consumer_names() {
  const auto add = [](Settings& settings, Text text) {
    const std::size_t equals = std::min(text.rfind('='), text.size());
    const ConsumerId name{std::string(trimmed(text.substr(0, equals)))};
    const ConsumerId id{std::string(trimmed(text.substr(equals), "= \t"))};
    if (!is_consumer_name(name.text) || !is_consumer_name(id.text) || is_consumer_digest(name))
      throw std::runtime_error("expected NAME=ID, such as acme=3f9a1c0b7d2e4a6c8b10");
    if (settings.consumer_names.try_emplace(id, name).first->second != name)
      throw std::runtime_error(fmt::format("'{}' has the id of another name", name.text));
  };
  return {"NAME=ID", add, true};
}

Value webhook_retries() {
  const auto add = [](Settings& settings, Text list) {
    for (const auto wait : split(list, ','))
      settings.webhook_retries.push_back(any_duration(std::string(wait)));
  };
  return {"DURATIONS", add, true};
}

Value harmless_query() {
  return {"NAME", [](Settings& settings, Text name) { settings.policy.harmless_query.push_back(name); }, true};
}

Address address(Text text) {
  const std::size_t colon = text.rfind(':');
  const std::int64_t port =
      colon == std::string::npos ? -1 : parse_count(text.substr(colon + 1)).value_or(-1);
  const std::string host(trimmed(text.substr(0, colon), "[]"));
  const bool is_valid = port >= 0 && port <= 65'535 && !host.empty();
  return expect(is_valid ? std::optional(Address{host, static_cast<int>(port)}) : std::nullopt,
                "HOST:PORT, such as 127.0.0.1:8080 or 0.0.0.0:8080", text);
}

Scope scope(Text text) {
  return expect(named<Scope>(text), "global or consumer", text);
}

/// In calls a second.
double rate(Text text) {
  return expect(parse_rate(text), "a rate such as 20/s, 600/m or 5000/h", text);
}

Duration claim_window(Text text) {
  return text == "forever" ? kForever : any_duration(text);
}

std::vector<Declaration> declare() {
  using S = Settings;
  using P = Policy;
  using D = Dialect;
  constexpr auto restart = Declaration::Change::on_restart;
  constexpr auto reload = Declaration::Change::on_reload;
  constexpr std::int64_t kMiB = 1 << 20;
  // clang-format off
  return {
    {"The legacy", "legacy-url", "", restart, checked(&S::legacy_url, "URL", flaw_of_url),
     "Where orders are POSTed. Required"},
    {"The legacy", "reference", "", restart, into(&S::reference, "POINTER", [](Text text) { return any_pointer(text).text; }),
     "JSON Pointer to the order's unique field, such as /orderRef. Required"},
    {"The legacy", "lookup-url", "", restart, url_template(&S::lookup_url),
     "GET template with {reference}, which finds an order. This or --no-lookup is required"},
    {"The legacy", "lookup-items", "", restart, into(&D::lookup_items, "POINTER", any_pointer),
     "JSON Pointer to the list of records, if the lookup is a search; / if the answer is the list"},
    {"The legacy", "lookup-id", "", restart, into(&D::lookup_id, "POINTER", pointer_or_none),
     "JSON Pointer to the id in such a record. Default: as --legacy-id"},
    {"The legacy", "lookup-reference", "", restart, into(&D::lookup_reference, "POINTER", any_pointer),
     "JSON Pointer to the reference in such a record. Default: as --reference"},
    {"The legacy", "no-lookup", "", restart, toggle(&S::no_lookup),
     "Vouch that the ledger knows every existing reference that v2 will see"},
    {"The legacy", "delete-url", "", restart, url_template(&S::delete_url),
     "DELETE template with {reference} or {id}. Default: the legacy URL + /{reference}"},
    {"The legacy", "legacy-id", "/id", restart, into(&D::id, "POINTER", pointer_or_none),
     "JSON Pointer to the id in the legacy's answer; 'none' if it has no ids"},
    {"The legacy", "reference-characters", "-_", reload, into(&P::reference_characters, "TEXT", reference_characters),
     "What a URL's path can address beside ASCII letters and digits; or 'any'"},
    {"The legacy", "reference-length", "255", reload, count(&S::reference_length, 1, 255),
     "The most characters of a reference that the legacy stores"},
    {"The legacy", "harmless-query", "", reload, harmless_query(),
     "A query parameter of consumers that selects no tenant, so lookups and DELETEs may lack it. Repeatable"},
    {"The legacy", "atomic-create", "", restart, toggle(&P::atomic_create),
     "Vouch that an order is saved whole or not at all, never twice, and that the lookup is never stale"},
    {"The legacy", "no-delete", "", restart, toggle(&P::no_delete),
     "The legacy cannot delete, so whatever it creates is confirmed. Needs --atomic-create"},
    {"The legacy", "hold-blind-deletes", "", reload, toggle(&P::hold_blind_deletes),
     "Make an order stuck, for approval, rather than delete what no 2xx has shown to be ours"},
    {"The legacy", "compensation-headers-file", "", reload, verbatim(&S::compensation_headers_file, "FILE"),
     "'Name: value' lines to send with a DELETE once the consumer's own credential is refused"},

    {"Consumers", "client-key-header", "X-Api-Key,Authorization", restart, client_key_headers(),
     "A header that identifies the client at the legacy. Repeatable; 'none' for an open legacy"},
    {"Consumers", "consumer-header", "", restart, into(&S::consumer_header, "NAME", header_name),
     "A header in which a trusted gateway puts a stable name of the consumer"},
    {"Consumers", "consumer-name", "", restart, consumer_names(),
     "Gives a name to the consumer with this id, and to all its orders. Repeatable"},
    {"Consumers", "jwt-keys", "", restart, checked(&S::jwt_keys, "FILE|URL", flaw_of_file_or_url),
     "A JWKS. Each request then needs a bearer token that one of its keys has signed"},
    {"Consumers", "jwt-issuer", "", restart, verbatim(&S::jwt_issuer, "TEXT"),
     "The iss that a token must have, or 'none' for any. Required with --jwt-keys"},
    {"Consumers", "jwt-audience", "", restart, verbatim(&S::jwt_audience, "TEXT"),
     "The aud that a token must have, or 'none' for any. Required with --jwt-keys"},
    {"Consumers", "consumer-claim", "sub", restart, into(&S::consumer_claim, "NAME", claim_name),
     "The claim of a token that names its consumer; a JSON Pointer if it is nested"},
    {"Consumers", "reference-scope", "global", restart, into(&P::scope, "SCOPE", scope),
     "'consumer' if the legacy keeps references apart by client"},

    {"Times", "deadline", "25s", reload, duration(&P::deadline),
     "Every request is answered within this time"},
    {"Times", "claim-window", "", reload, into(&P::claim_window, "DURATION", claim_window),
     "How long a late order waits for a repeat before it is purged; or 'forever'. Default: the deadline"},
    {"Times", "settle", "5m", reload, duration(&P::settle),
     "The longest that a call can take to have its effect at the legacy"},
    {"Times", "connect-timeout", "", reload, duration(&S::connect_timeout),
     "For a connection to the legacy, DNS and TLS included. Default: half the deadline, from 1s to 10s"},
    {"Times", "idle-timeout", "2m", reload, duration(&S::idle_timeout),
     "For a consumer's idle connection. Keep it above the load balancer's"},
    {"Times", "drain", "55s", reload, into(&S::drain, "DURATION", any_duration),
     "How long open calls are heard out after SIGTERM"},
    {"Times", "longest-outage", "5m", restart, duration(&S::longest_outage),
     "A ledger that nobody has tended for longer may have gone back to a snapshot"},
    {"Times", "retention", "30d", reload, duration(&S::retention),
     "How long a settled order is kept, and its answer replayed"},

    {"Limits", "max-in-flight", "256", reload, count(&S::max_in_flight),
     "The most orders with a call under way. Below it, the proxy finds what the legacy can take"},
    {"Limits", "max-deletes", "32", reload, count(&S::max_deletes),
     "DELETEs and their lookups with a live connection to the legacy"},
    {"Limits", "max-rate", "", reload, into(&S::max_rate, "RATE", rate),
     "Calls to the legacy from this process, such as 20/s or 600/m, evenly spaced. Default: no limit"},
    {"Limits", "breaker-failures", "20", reload, count(&S::breaker_failures, 0, 500),
     "Failed POSTs in a row that open the breaker; 0 for no breaker"},
    {"Limits", "max-connections", "16384", reload, count(&S::max_connections),
     "Consumers' connections"},
    {"Limits", "max-body", "10MiB", reload, size(&S::max_body, 256 * kMiB),
     "An order's body"},
    {"Limits", "max-answer", "10MiB", reload, size(&S::max_answer, 256 * kMiB),
     "The body of the legacy's answer"},
    {"Limits", "max-buffered", "256MiB", reload, size(&S::max_buffered, 1'048'576 * kMiB),
     "The headers and bodies of all requests and large answers together"},

    {"The queue", "max-attempts", "10", reload, count(&P::max_attempts),
     "POSTs for an order that was accepted with 202"},
    {"The queue", "give-up-after", "24h", reload, duration(&P::give_up_after),
     "How long such an order is tried"},
    {"The queue", "max-queued", "1000000", reload, count(&P::max_queued),
     "Such orders per consumer"},
    {"The queue", "max-stranger-bytes", "256MiB", reload, size(&P::max_stranger_bytes, 1'048'576 * kMiB),
     "Such orders of all consumers together for which the legacy has never created one"},

    {"Webhooks", "webhook-timeout", "15s", reload, duration(&S::webhook_timeout),
     "For a receiver's answer. The receivers are [webhooks.CONSUMER] tables in the --config file"},
    {"Webhooks", "webhook-retries", "5s,1m,5m,30m,2h,5h,10h,14h,20h,24h", reload, webhook_retries(),
     "The waits between the tries of a webhook"},
    {"Webhooks", "webhook-ca", "", reload, file_contents(&S::webhook_ca),
     "The authorities to trust for receivers, PEM, in place of the system's"},
    {"Webhooks", "webhook-proxy", "", reload, checked(&S::webhook_proxy, "URL", flaw_of_url),
     "An HTTP proxy for all webhooks"},

    {"The service", "ledger", "orders.db", restart, verbatim(&S::ledger, "WHERE"),
     "A SQLite file, or a postgresql:// URL"},
    {"The service", "listen", "127.0.0.1:8080", restart, into(&S::listen, "HOST:PORT", address),
     "For consumers, /healthz and /readyz"},
    {"The service", "admin-listen", "127.0.0.1:9090", restart, into(&S::admin_listen, "HOST:PORT", address),
     "For metrics, ledger queries and the console"},

    {"TLS", "tls-cert", "", reload, file_contents(&S::tls_cert),
     "The order port's certificate chain, PEM. With it the port speaks only TLS"},
    {"TLS", "tls-key", "", reload, file_contents(&S::tls_key),
     "Its private key"},
    {"TLS", "legacy-ca", "", reload, file_contents(&S::legacy_ca),
     "The authorities to trust for the legacy, PEM, in place of the system's"},
    {"TLS", "legacy-cert", "", reload, file_contents(&S::legacy_cert),
     "A client certificate to show to the legacy, PEM"},
    {"TLS", "legacy-key", "", reload, file_contents(&S::legacy_key),
     "Its private key"},
    {"TLS", "jwt-ca", "", restart, file_contents(&S::jwt_ca),
     "The authorities to trust for the URL in --jwt-keys, PEM, in place of the system's"},
    {"TLS", "jwt-proxy", "", restart, checked(&S::jwt_proxy, "URL", flaw_of_url),
     "An HTTP proxy for that URL"},
    {"TLS", "forward-proxy", "", reload, checked(&S::forward_proxy, "URL", flaw_of_url),
     "An HTTP proxy for all calls to the legacy"},
  };
  // clang-format on
}

}  // namespace

std::span<const Declaration> declarations() {
  static const std::vector<Declaration> all = declare();
  return all;
}

}  // namespace order_proxy
