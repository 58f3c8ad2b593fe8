#include "config/declarations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>
#include <stdexcept>

#include "util/crypto/consumer_id.hpp"
#include "util/crypto/tls.hpp"
#include "util/http/headers.hpp"
#include "util/json/writer.hpp"
#include "util/text/file.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy {
namespace {

using Value = Declaration::Value;
using Text = const std::string&;
using Texts = const std::vector<std::string>&;

template <class T>
T expect(std::optional<T> value, std::string_view what, Text text) {
  if (!value) throw std::runtime_error(fmt::format("expected {}, not '{}'", what, text));
  return std::move(*value);
}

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
/// `parse` makes the member's value of all that was written, and `spell` writes its default.
template <class T, class Owner>
Value held_in(T Owner::* member, std::string_view shape, auto parse, auto spell, bool repeats = false) {
  using Target = std::conditional_t<std::is_same_v<Owner, Config>, Config, Resource>;
  const Declaration::Store<Target> store = [=](Target& target, Texts texts) {
    field(target, member) = static_cast<T>(parse(texts));
  };
  return {shape, store, spell(Owner{}.*member), repeats};
}

Value into(auto member, std::string_view shape, auto parse) {
  return held_in(
      member, shape, [=](Texts texts) { return parse(texts.back()); },
      [](const auto& value) { return spelt(value); });
}

/// A setting that may be repeated, and may hold several values with commas between them.
template <class T, class Owner>
Value list(std::vector<T> Owner::* member, std::string_view shape, auto parse) {
  const auto parse_all = [=](Texts texts) {
    std::vector<T> values;
    for (Text text : texts) {
      for (const auto part : split(text, ',')) values.push_back(parse(std::string(part)));
    }
    return values;
  };
  const auto spell = [](const std::vector<T>& values) {
    return fmt::to_string(fmt::join(values | std::views::transform(spelt<T>), ","));
  };
  return held_in(member, shape, parse_all, spell, true);
}

/// For a default that config.cpp derives from other settings.
Value by_default(std::string words, Value value) {
  value.fallback = std::move(words);
  return value;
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
  const auto parse = [least, most](Texts texts) {
    const std::int64_t value = parse_count(texts.back()).value_or(-1);
    return expect(value >= least && value <= most ? std::optional(value) : std::nullopt,
                  fmt::format("a whole number from {} to {}", least, most), texts.back());
  };
  return held_in(member, "N", parse, [](auto value) { return std::to_string(value); });
}

Value size(auto member, std::int64_t most_mib) {
  const auto parse = [most_mib](Texts texts) {
    const std::int64_t value =
        expect(parse_size(texts.back()), "a size such as 512KiB or 10MiB", texts.back());
    if (value < 1 || value > most_mib << 20)
      throw std::runtime_error(fmt::format("must be from 1 byte to {}MiB", most_mib));
    return value;
  };
  return held_in(member, "SIZE", parse, [](auto value) { return fmt::format("{}MiB", value >> 20); });
}

Value toggle(auto member) {
  return into(member, "", [](Text text) {
    const bool is_on = text == "true" || text == "1";
    return expect(is_on || text == "false" || text == "0" ? std::optional(is_on) : std::nullopt,
                  "true or false", text);
  });
}

std::string verbatim(Text text) {
  return text;
}

std::optional<std::string> unless_none(Text text) {
  return text == "none" ? std::nullopt : std::optional(text);
}

std::string url(Text text) {
  if (const auto flaw = flaw_of_url(text)) throw std::runtime_error(*flaw);
  return text;
}

JsonPointer any_pointer(Text text) {
  return expect(JsonPointer::parse(text), "a JSON Pointer such as /orderRef or /order/ref", text);
}
std::optional<JsonPointer> pointer_or_none(Text text) {
  return text == "none" ? std::nullopt : std::optional(any_pointer(text));
}

/// A setting that may be repeated. A name may hold a comma, so only a comma before a slash starts a pointer.
Value pointers(auto member) {
  const auto parse = [](Texts texts) {
    std::vector<JsonPointer> all;
    for (Text text : texts) {
      for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find(",/", start), text.size());
        all.push_back(any_pointer(text.substr(start, end - start)));
        start = end + 1;
      }
    }
    return all;
  };
  return held_in(member, "POINTER", parse, [](const auto& /*none*/) { return ""; }, true);
}

/// Each is `POINTER=VALUE`. A value that is not JSON is a string.
Value pointed_values(auto member) {
  const auto parse = [](Texts texts) {
    std::vector<PointedValue> all;
    for (Text text : texts) {
      const std::size_t equals = text.find('=');
      if (equals == std::string::npos)
        throw std::runtime_error("expected POINTER=VALUE, such as /method=order.create");
      const std::string value = text.substr(equals + 1);
      all.push_back({any_pointer(text.substr(0, equals)), flaw_of_json(value) ? json_string(value) : value});
    }
    return all;
  };
  return held_in(member, "POINTER=VALUE", parse, [](const auto& /*none*/) { return ""; }, true);
}

BodyFormat body_format(Text text) {
  return expect(named<BodyFormat>(text), "json, xml or form", text);
}

std::optional<std::string> reference_characters(Text text) {
  if (text == "any") return std::nullopt;
  if (!is_utf8(text)) throw std::runtime_error("is not UTF-8");
  return text;
}

std::string pem(Text path) {
  std::string contents = read_text_file(path);
  if (contents.empty()) throw std::runtime_error(path + " is empty");
  return contents;
}

std::string authorities(Text path) {
  std::string contents = pem(path);
  check_authorities(contents);
  return contents;
}

/// The file is read again for each call, so the setting holds only its path.
std::string headers_file(Text path) {
  read_service_headers(path);
  return path;
}

std::string header_name(Text text) {
  return expect(is_header_name(text) ? std::optional(text) : std::nullopt, "the name of a header", text);
}

std::string file_or_url(Text text) {
  return text.find("://") == std::string::npos ? text : url(text);
}

std::string claim_name(Text text) {
  return text.starts_with('/') ? any_pointer(text).text : text;
}

// What follows the name may be a client key by mistake, so no message quotes it.
std::map<ConsumerId, ConsumerId> consumer_names(Texts texts) {
  std::map<ConsumerId, ConsumerId> names;
  for (Text text : texts) {
    const std::size_t equals = std::min(text.rfind('='), text.size());
    const ConsumerId name{std::string(trimmed(text.substr(0, equals)))};
    const ConsumerId id{std::string(trimmed(text.substr(equals), "= \t"))};
    if (!is_consumer_name(name.text) || !is_consumer_name(id.text) || is_consumer_digest(name))
      throw std::runtime_error("expected NAME=ID, such as acme=3f9a1c0b7d2e4a6c8b10");
    if (names.try_emplace(id, name).first->second != name)
      throw std::runtime_error(fmt::format("'{}' has the id of another name", name.text));
  }
  return names;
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
  using C = Config;
  using R = Resource;
  using P = Policy;
  using D = Dialect;
  using S = OrderShape;
  constexpr auto restart = Declaration::Change::on_restart;
  constexpr auto reload = Declaration::Change::on_reload;
  // clang-format off
  return {
    {"Main settings", "legacy-url", restart, into(&R::legacy_url, "URL", [](Text text) { return Url::parse(url(text)); }),
     "Where orders are POSTed. Required"},
    {"Main settings", "reference", restart, pointers(&S::reference),
     "JSON Pointer to the order's unique field, such as /orderRef. Required. Repeat it for a reference of several fields"},
    {"Main settings", "lookup-url", restart, into(&R::lookup_url, "URL", Template::of_url),
     "The URL that finds an order, with {reference} in it. This or --no-lookup is required"},
    {"Main settings", "no-lookup", restart, toggle(&R::no_lookup),
     "The legacy has no lookup. Import the references that exist, with `ledger import`"},
    {"Main settings", "delete-url", restart, by_default("the legacy URL + /{reference}", into(&R::delete_url, "URL", Template::of_url)),
     "The URL that deletes an order, with {reference} or {id} in it"},
    {"Main settings", "legacy-id", restart, into(&D::id, "POINTER", pointer_or_none),
     "JSON Pointer to the id in the legacy's answer; 'none' if it has no ids"},
    {"Main settings", "accepts-duplicates", restart, toggle(&P::accepts_duplicates),
     "The legacy would take a second order with the same reference, so the proxy must prevent that"},
    {"Main settings", "atomic-create", restart, toggle(&P::atomic_create),
     "Recover lost answers. Only if an order is saved whole or not at all, never twice, and the lookup is never stale"},
    {"Main settings", "client-key-header", restart, list(&C::client_key_headers, "NAME", header_name),
     "A header with a consumer's credential. Repeatable; 'none' for an open legacy"},
    {"Main settings", "deadline", reload, duration(&P::deadline),
     "Every request is answered within this time"},
    {"Main settings", "settle", reload, duration(&P::settle),
     "The longest that a call can take to have its effect at the legacy"},
    {"Main settings", "ledger", restart, into(&C::ledger, "WHERE", verbatim),
     "A SQLite file, or a postgresql:// URL"},
    {"Main settings", "listen", restart, into(&C::listen, "HOST:PORT", address),
     "The order port: for consumers, /healthz and /readyz"},

    {"More about the legacy", "format", restart, into(&S::format, "FORMAT", body_format),
     "The format of the orders' bodies: json, xml or form"},
    {"More about the legacy", "only", reload, pointed_values(&S::only),
     "A value that every order must have, such as /method=order.create. Repeatable"},
    {"More about the legacy", "ignore", reload, pointers(&S::ignore),
     "A value that may differ between an order and its repeats, such as a timestamp. Repeatable"},
    {"More about the legacy", "lookup-items", restart, into(&D::lookup_items, "POINTER", any_pointer),
     "JSON Pointer to the list of records, if the lookup is a search; / if the answer is the list"},
    {"More about the legacy", "lookup-id", restart, by_default("as --legacy-id", into(&D::lookup_id, "POINTER", pointer_or_none)),
     "JSON Pointer to the id in such a record"},
    {"More about the legacy", "lookup-reference", restart, by_default("as --reference", pointers(&D::lookup_reference)),
     "JSON Pointer to the reference in such a record; one for each --reference"},
    {"More about the legacy", "reference-characters", reload, into(&P::reference_characters, "TEXT", reference_characters),
     "The characters that are safe in a URL, beside ASCII letters and digits; or 'any'"},
    {"More about the legacy", "reference-length", reload, count(&S::reference_length, 1, 255),
     "The most characters of a reference, or of each of its parts, that the legacy stores"},
    {"More about the legacy", "harmless-query", reload, list(&P::harmless_query, "NAME", verbatim),
     "A query parameter that selects no tenant, so that lookups and DELETEs may lack it. Repeatable"},
    {"More about the legacy", "no-delete", restart, toggle(&P::no_delete),
     "The legacy cannot delete, so whatever it creates is confirmed. Needs --atomic-create"},
    {"More about the legacy", "hold-blind-deletes", reload, toggle(&P::hold_blind_deletes),
     "Make an order stuck, for approval, rather than delete what no 2xx has shown to be ours"},
    {"More about the legacy", "compensation-headers-file", reload, into(&R::compensation_headers_file, "FILE", headers_file),
     "'Name: value' lines to send with a DELETE once the consumer's own credential is refused"},

    {"Consumers", "consumer-header", restart, into(&C::consumer_header, "NAME", header_name),
     "A header in which a trusted gateway puts a stable name of the consumer"},
    {"Consumers", "consumer-name", restart, held_in(&C::consumer_names, "NAME=ID", consumer_names, [](const auto&) { return ""; }, true),
     "Gives a name to the consumer with this id, and to all its orders. Repeatable"},
    {"Consumers", "jwt-keys", restart, into(&C::jwt_keys, "FILE|URL", file_or_url),
     "A JWKS. Each request then needs a bearer token that one of its keys has signed"},
    {"Consumers", "jwt-issuer", restart, into(&C::jwt_issuer, "TEXT", unless_none),
     "The iss that a token must have, or 'none' for any. Required with --jwt-keys"},
    {"Consumers", "jwt-audience", restart, into(&C::jwt_audience, "TEXT", unless_none),
     "The aud that a token must have, or 'none' for any. Required with --jwt-keys"},
    {"Consumers", "consumer-claim", restart, into(&C::consumer_claim, "NAME", claim_name),
     "The claim of a token that names its consumer; a JSON Pointer if it is nested"},
    {"Consumers", "reference-scope", restart, into(&P::scope, "SCOPE", scope),
     "'consumer' if the legacy keeps references apart by client"},

    {"Times", "claim-window", reload, by_default("the deadline", into(&P::claim_window, "DURATION", claim_window)),
     "How long a late order waits for a repeat before it is removed; or 'forever'"},
    {"Times", "give-up-after", reload, duration(&P::give_up_after),
     "How long a queued order is tried"},
    {"Times", "idle-timeout", reload, duration(&C::idle_timeout),
     "For a consumer's idle connection. Keep it above the load balancer's"},
    {"Times", "drain", reload, into(&C::drain, "DURATION", any_duration),
     "How long to wait for the answers to calls after SIGTERM"},
    {"Times", "longest-outage", restart, duration(&C::longest_outage),
     "A ledger that nobody has served for longer may have gone back to a snapshot"},
    {"Times", "retention", reload, duration(&C::retention),
     "How long a settled order is kept, and its answer replayed"},
    {"Times", "webhook-retries", reload, list(&C::webhook_retries, "DURATIONS", any_duration),
     "The waits between the tries of a webhook. Receivers are [webhooks.CONSUMER] tables in the --config file"},

    {"Limits", "max-in-flight", reload, count(&R::max_in_flight),
     "The most orders with a call under way. Below it, the proxy finds what the legacy can take"},
    {"Limits", "max-rate", reload, by_default("no limit", into(&R::max_rate, "RATE", rate)),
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

    {"The network", "admin-listen", restart, into(&C::admin_listen, "HOST:PORT", address),
     "For metrics, ledger queries and the console"},
    {"The network", "tls-cert", reload, into(&C::tls_cert, "FILE", pem),
     "The order port's certificate chain, PEM. With it the port speaks only TLS"},
    {"The network", "tls-key", reload, into(&C::tls_key, "FILE", pem),
     "The private key of --tls-cert"},
    {"The network", "legacy-ca", reload, into(&R::legacy_ca, "FILE", authorities),
     "The authorities to trust for the legacy, PEM, in place of the system's"},
    {"The network", "legacy-cert", reload, into(&R::legacy_cert, "FILE", pem),
     "A client certificate to show to the legacy, PEM"},
    {"The network", "legacy-key", reload, into(&R::legacy_key, "FILE", pem),
     "The private key of --legacy-cert"},
    {"The network", "forward-proxy", reload, into(&R::forward_proxy, "URL", url),
     "An HTTP proxy for all calls to the legacy"},

    {"Rarely needed", "connect-timeout", reload, by_default("half the deadline, from 1s to 10s", duration(&R::connect_timeout)),
     "For a connection to the legacy, DNS and TLS included"},
    {"Rarely needed", "breaker-failures", reload, count(&R::breaker_failures, 0, 500),
     "Failed calls in a row that open the breaker; 0 for no breaker"},
    {"Rarely needed", "max-deletes", reload, count(&R::max_deletes),
     "How many DELETEs and their lookups may be under way at once"},
    {"Rarely needed", "max-stranger-bytes", reload, size(&P::max_stranger_bytes, 1'048'576),
     "Room in the queue for all new consumers together, until the legacy creates an order for them"},
    {"Rarely needed", "jwt-ca", reload, into(&C::jwt_ca, "FILE", authorities),
     "The authorities to trust for the URL in --jwt-keys, PEM, in place of the system's"},
    {"Rarely needed", "jwt-proxy", reload, into(&C::jwt_proxy, "URL", url),
     "An HTTP proxy for the URL in --jwt-keys"},
    {"Rarely needed", "webhook-timeout", reload, duration(&C::webhook_timeout),
     "For a webhook receiver's answer"},
    {"Rarely needed", "webhook-ca", reload, into(&C::webhook_ca, "FILE", authorities),
     "The authorities to trust for receivers, PEM, in place of the system's"},
    {"Rarely needed", "webhook-proxy", reload, into(&C::webhook_proxy, "URL", url),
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

}  // namespace order_proxy
