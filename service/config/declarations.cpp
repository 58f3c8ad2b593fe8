#include "config/declarations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "config/parsers.hpp"
#include "util/http/headers.hpp"
#include "util/text/units.hpp"

namespace order_proxy {
namespace {

using Value = Declaration::Value;
using parse::Text;
using parse::Texts;

/// A default, as a user would write it. Empty for the types whose settings have none.
template <class T>
std::string spelt(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) return value;
  if constexpr (std::is_same_v<T, Duration>) return format_duration(value);
  if constexpr (std::is_enum_v<T>) return std::string(name_of(value));
  if constexpr (std::is_same_v<T, Address>) return value.text();
  if constexpr (std::is_same_v<T, JsonPointer>) return value.text;
  if constexpr (requires { value.has_value(); }) return value ? spelt(*value) : "";
  return "";
}

template <class T, class Owner>
T& field(std::conditional_t<std::is_same_v<Owner, Config>, Config, Resource>& target, T Owner::* member) {
  if constexpr (std::is_same_v<Owner, Policy>) {
    return target.policy.*member;
  } else if constexpr (std::is_same_v<Owner, Dialect>) {
    return target.dialect.*member;
  } else if constexpr (std::is_same_v<Owner, OrderShape>) {
    return target.shape.*member;
  } else {
    return target.*member;
  }
}

/// A setting that `member` holds: of the process if that is a member of `Config`, and else of a resource.
/// `read` makes the member's value of all that was written, and `spell` writes its default.
template <class T, class Owner>
Value held_in(T Owner::* member, std::string_view shape, auto read, auto spell, bool repeats = false) {
  using Target = std::conditional_t<std::is_same_v<Owner, Config>, Config, Resource>;
  const Declaration::Store<Target> store = [=](Target& target, Texts texts) {
    field(target, member) = static_cast<T>(read(texts));
  };
  return {shape, store, spell(Owner{}.*member), repeats};
}

template <class T, class Owner>
Value into(T Owner::* member, std::string_view shape, auto read) {
  return held_in(member, shape, [=](Texts texts) { return read(texts.back()); }, spelt<T>);
}

/// A setting that may be repeated, and has no default.
template <class T, class Owner>
Value repeated(T Owner::* member, std::string_view shape, auto read) {
  return held_in(member, shape, read, spelt<T>, true);
}

/// A setting that may be repeated, and may hold several values with commas between them.
template <class T, class Owner>
Value list(std::vector<T> Owner::* member, std::string_view shape, auto read) {
  const auto read_all = [=](Texts texts) {
    std::vector<T> values;
    for (Text text : texts) {
      for (const auto part : split(text, ',')) values.push_back(read(std::string(part)));
    }
    return values;
  };
  const auto spell = [](const std::vector<T>& values) {
    return fmt::to_string(fmt::join(values | std::views::transform(spelt<T>), ","));
  };
  return held_in(member, shape, read_all, spell, true);
}

Value toggle(auto member) {
  return into(member, "", parse::truth);
}

Value duration(auto member) {
  return into(member, "DURATION", parse::positive_duration);
}

Value count(auto member, std::int64_t least = 1, std::int64_t most = 100'000'000) {
  const auto read = [=](Texts texts) { return parse::count(texts.back(), least, most); };
  return held_in(member, "N", read, [](auto value) { return std::to_string(value); });
}

Value size(auto member, std::int64_t most_mib) {
  const auto read = [=](Texts texts) { return parse::size(texts.back(), most_mib); };
  return held_in(member, "SIZE", read, [](auto value) { return fmt::format("{}MiB", value >> 20); });
}

/// For a default that config.cpp derives from other settings.
Value by_default(std::string words, Value value) {
  value.fallback = std::move(words);
  return value;
}

std::vector<Declaration> declare() {
  using C = Config;
  using R = Resource;
  using P = Policy;
  using D = Dialect;
  using S = OrderShape;
  constexpr auto restart = Declaration::Change::on_restart;
  constexpr auto reload = Declaration::Change::on_reload;
  // clang-format off
  return {
    {"Main settings", "legacy-url", restart, into(&R::legacy_url, "URL", [](Text text) { return Url::parse(parse::url(text)); }),
     "Where orders are POSTed. Required"},
    {"Main settings", "reference", restart, repeated(&S::reference, "POINTER", parse::pointers),
     "JSON Pointer to the order's unique field, such as /orderRef. Required. Repeat it for a reference of several fields"},
    {"Main settings", "lookup-url", restart, into(&R::lookup_url, "URL", Template::of_url),
     "The URL that finds an order, with {reference} in it. This or --no-lookup is required"},
    {"Main settings", "no-lookup", restart, toggle(&R::no_lookup),
     "The legacy has no lookup. Import the references that exist, with `ledger import`"},
    {"Main settings", "delete-url", restart, by_default("the legacy URL + /{reference}", into(&R::delete_url, "URL", Template::of_url)),
     "The URL that deletes an order, with {reference} or {id} in it"},
    {"Main settings", "legacy-id", restart, into(&D::id, "POINTER", parse::pointer_or_none),
     "JSON Pointer to the id in the legacy's answer; 'none' if it has no ids"},
    {"Main settings", "accepts-duplicates", restart, toggle(&P::accepts_duplicates),
     "The legacy would take a second order with the same reference, so the proxy must prevent that"},
    {"Main settings", "atomic-create", restart, toggle(&P::atomic_create),
     "Recover lost answers. Only if an order is saved whole or not at all, never twice, and the lookup is never stale"},
    {"Main settings", "client-key-header", restart, list(&C::client_key_headers, "NAME", parse::header_name),
     "A header with a consumer's credential. Repeatable; 'none' for an open legacy"},
    {"Main settings", "deadline", reload, duration(&P::deadline),
     "Every request is answered within this time"},
    {"Main settings", "settle", reload, duration(&P::settle),
     "The longest that a call can take to have its effect at the legacy"},
    {"Main settings", "ledger", restart, into(&C::ledger, "WHERE", parse::verbatim),
     "A SQLite file, or a postgresql:// URL"},
    {"Main settings", "listen", restart, into(&C::listen, "HOST:PORT", parse::address),
     "The order port: for consumers, /healthz and /readyz"},

    {"More about the legacy", "format", restart, into(&S::format, "FORMAT", parse::body_format),
     "The format of the orders' bodies: json, xml or form"},
    {"More about the legacy", "only", reload, repeated(&S::only, "POINTER=VALUE", parse::pointed_values),
     "A value that every order must have, such as /method=order.create. Repeatable"},
    {"More about the legacy", "ignore", reload, repeated(&S::ignore, "POINTER", parse::pointers),
     "A value that may differ between an order and its repeats, such as a timestamp. Repeatable"},
    {"More about the legacy", "lookup-items", restart, into(&D::lookup_items, "POINTER", parse::pointer),
     "JSON Pointer to the list of records, if the lookup is a search; / if the answer is the list"},
    {"More about the legacy", "lookup-id", restart, by_default("as --legacy-id", into(&D::lookup_id, "POINTER", parse::pointer_or_none)),
     "JSON Pointer to the id in such a record"},
    {"More about the legacy", "lookup-reference", restart, by_default("as --reference", repeated(&D::lookup_reference, "POINTER", parse::pointers)),
     "JSON Pointer to the reference in such a record; one for each --reference"},
    {"More about the legacy", "reference-characters", reload, into(&P::reference_characters, "TEXT", parse::characters_or_any),
     "The characters that are safe in a URL, beside ASCII letters and digits; or 'any'"},
    {"More about the legacy", "reference-length", reload, count(&S::reference_length, 1, 255),
     "The most characters of a reference, or of each of its parts, that the legacy stores"},
    {"More about the legacy", "harmless-query", reload, list(&P::harmless_query, "NAME", parse::verbatim),
     "A query parameter that selects no tenant, so that lookups and DELETEs may lack it. Repeatable"},
    {"More about the legacy", "no-delete", restart, toggle(&P::no_delete),
     "The legacy cannot delete, so whatever it creates is confirmed. Needs --atomic-create"},
    {"More about the legacy", "hold-blind-deletes", reload, toggle(&P::hold_blind_deletes),
     "Make an order stuck, for approval, rather than delete what no 2xx has shown to be ours"},
    {"More about the legacy", "compensation-headers-file", reload, into(&R::compensation_headers_file, "FILE", parse::headers_file),
     "'Name: value' lines to send with a DELETE once the consumer's own credential is refused"},

    {"Consumers", "consumer-header", restart, into(&C::consumer_header, "NAME", parse::header_name),
     "A header in which a trusted gateway puts a stable name of the consumer"},
    {"Consumers", "consumer-name", restart, repeated(&C::consumer_names, "NAME=ID", parse::consumer_names),
     "Gives a name to the consumer with this id, and to all its orders. Repeatable"},
    {"Consumers", "jwt-keys", restart, into(&C::jwt_keys, "FILE|URL", parse::file_or_url),
     "A JWKS. Each request then needs a bearer token that one of its keys has signed"},
    {"Consumers", "jwt-issuer", restart, into(&C::jwt_issuer, "TEXT", parse::text_or_none),
     "The iss that a token must have, or 'none' for any. Required with --jwt-keys"},
    {"Consumers", "jwt-audience", restart, into(&C::jwt_audience, "TEXT", parse::text_or_none),
     "The aud that a token must have, or 'none' for any. Required with --jwt-keys"},
    {"Consumers", "consumer-claim", restart, into(&C::consumer_claim, "NAME", parse::claim_name),
     "The claim of a token that names its consumer; a JSON Pointer if it is nested"},
    {"Consumers", "reference-scope", restart, into(&P::scope, "SCOPE", parse::scope),
     "'consumer' if the legacy keeps references apart by client"},

    {"Times", "claim-window", reload, by_default("the deadline", into(&P::claim_window, "DURATION", parse::duration_or_forever)),
     "How long a late order waits for a repeat before it is removed; or 'forever'"},
    {"Times", "give-up-after", reload, duration(&P::give_up_after),
     "How long a queued order is tried"},
    {"Times", "idle-timeout", reload, duration(&C::idle_timeout),
     "For a consumer's idle connection. Keep it above the load balancer's"},
    {"Times", "drain", reload, into(&C::drain, "DURATION", parse::any_duration),
     "How long to wait for the answers to calls after SIGTERM"},
    {"Times", "longest-outage", restart, duration(&C::longest_outage),
     "A ledger that nobody has served for longer may have gone back to a snapshot"},
    {"Times", "retention", reload, duration(&C::retention),
     "How long a settled order is kept, and its answer replayed"},
    {"Times", "webhook-retries", reload, list(&C::webhook_retries, "DURATIONS", parse::any_duration),
     "The waits between the tries of a webhook. Receivers are [webhooks.CONSUMER] tables in the --config file"},

    {"Limits", "max-in-flight", reload, count(&R::max_in_flight),
     "The most orders with a call under way. Below it, the proxy finds what the legacy can take"},
    {"Limits", "max-rate", reload, by_default("no limit", into(&R::max_rate, "RATE", parse::calls_per_second)),
     "Calls to the legacy from this process, such as 20/s or 600/m, evenly spaced"},
    {"Limits", "max-connections", reload, count(&C::max_connections),
     "Consumers' connections"},
    {"Limits", "max-body", reload, size(&C::max_body, 256),
     "An order's body"},
    {"Limits", "max-answer", reload, size(&C::max_answer, 256),
     "The body of the legacy's answer"},
    {"Limits", "max-buffered", reload, size(&C::max_buffered, 1'048'576),
     "The memory for all requests, answers and connections together"},
    {"Limits", "max-attempts", reload, count(&P::max_attempts),
     "POSTs for a queued order"},
    {"Limits", "max-queued", reload, count(&P::max_queued),
     "One consumer's queued orders that are not yet settled"},

    {"The network", "admin-listen", restart, into(&C::admin_listen, "HOST:PORT", parse::address),
     "For metrics, ledger queries and the console"},
    {"The network", "tls-cert", reload, into(&C::tls_cert, "FILE", parse::pem),
     "The order port's certificate chain, PEM. With it the port speaks only TLS"},
    {"The network", "tls-key", reload, into(&C::tls_key, "FILE", parse::pem),
     "The private key of --tls-cert"},
    {"The network", "legacy-ca", reload, into(&R::legacy_ca, "FILE", parse::authorities),
     "The authorities to trust for the legacy, PEM, in place of the system's"},
    {"The network", "legacy-cert", reload, into(&R::legacy_cert, "FILE", parse::pem),
     "A client certificate to show to the legacy, PEM"},
    {"The network", "legacy-key", reload, into(&R::legacy_key, "FILE", parse::pem),
     "The private key of --legacy-cert"},
    {"The network", "forward-proxy", reload, into(&R::forward_proxy, "URL", parse::url),
     "An HTTP proxy for all calls to the legacy"},

    {"Rarely needed", "connect-timeout", reload, by_default("half the deadline, from 1s to 10s", duration(&R::connect_timeout)),
     "For a connection to the legacy, DNS and TLS included"},
    {"Rarely needed", "breaker-failures", reload, count(&R::breaker_failures, 0, 500),
     "Failed calls in a row that open the breaker; 0 for no breaker"},
    {"Rarely needed", "max-deletes", reload, count(&R::max_deletes),
     "How many DELETEs and their lookups may be under way at once"},
    {"Rarely needed", "max-stranger-bytes", reload, size(&P::max_stranger_bytes, 1'048'576),
     "Room in the queue for all new consumers together, until the legacy creates an order for them"},
    {"Rarely needed", "jwt-ca", reload, into(&C::jwt_ca, "FILE", parse::authorities),
     "The authorities to trust for the URL in --jwt-keys, PEM, in place of the system's"},
    {"Rarely needed", "jwt-proxy", reload, into(&C::jwt_proxy, "URL", parse::url),
     "An HTTP proxy for the URL in --jwt-keys"},
    {"Rarely needed", "webhook-timeout", reload, duration(&C::webhook_timeout),
     "For a webhook receiver's answer"},
    {"Rarely needed", "webhook-ca", reload, into(&C::webhook_ca, "FILE", parse::authorities),
     "The authorities to trust for receivers, PEM, in place of the system's"},
    {"Rarely needed", "webhook-proxy", reload, into(&C::webhook_proxy, "URL", parse::url),
     "An HTTP proxy for all webhooks"},
    {"Rarely needed", "durable-storage", restart, toggle(&C::durable_storage),
     "The storage below PostgreSQL keeps every commit without fsync, as Neon's does"},
  };
  // clang-format on
}

}  // namespace

std::span<const Declaration> declarations() {
  static const std::vector<Declaration> all = declare();
  return all;
}

const Declaration* find_declaration(std::string_view name) {
  const auto found = std::ranges::find(declarations(), name, &Declaration::name);
  return found != declarations().end() ? &*found : nullptr;
}

}  // namespace order_proxy
