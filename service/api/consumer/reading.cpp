#include "api/consumer/reading.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "config/calls.hpp"
#include "core/protocol/payload.hpp"
#include "core/protocol/reference.hpp"
#include "util/crypto/digest.hpp"
#include "util/http/headers.hpp"
#include "util/http/url.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy {
namespace {

constexpr std::size_t kLongestLabel = 255;

Problem invalid(std::string detail) {
  return {Code::invalid_request, std::move(detail)};
}

std::vector<std::string_view> values_of(const Headers& headers, std::string_view name) {
  std::vector<std::string_view> values;
  for (const Header& header : headers) {
    if (header.is(name)) values.emplace_back(header.value);
  }
  return values;
}

/// Fit to be stored in the clear and shown.
bool is_label(std::string_view text) {
  return !text.empty() && text.size() <= kLongestLabel && is_utf8(text);
}

bool is_traceparent(std::string_view text) {
  return text.size() == 55 && text.find_first_not_of("0123456789abcdef-") == std::string_view::npos;
}

std::optional<Problem> identify(const Envelope& envelope, const Recognition& recognition, Request& request) {
  if (!request.consumer.text.empty()) return std::nullopt;
  const Config& config = *recognition.config;
  const auto has_value = [](const Header& header) { return !header.value.empty(); };
  if (!config.client_key_headers.empty() && std::ranges::none_of(envelope.client_keys, has_value)) {
    return Problem{Code::no_client_key,
                   fmt::format("send a client key in {}", fmt::join(config.client_key_headers, " or "))};
  }
  if (config.consumer_header.empty()) {
    request.consumer = consumer_of(envelope.client_keys, recognition.secret_digest);
    const auto named = recognition.names.find(request.consumer);
    if (named != recognition.names.end()) request.consumer = named->second;
    return std::nullopt;
  }
  const auto names = values_of(envelope.headers, config.consumer_header);
  if (names.size() != 1 || !is_consumer_name(names.front())) {
    return Problem{Code::no_client_key, fmt::format("{} must be there once, with 1 to 255 bytes of UTF-8",
                                                    config.consumer_header)};
  }
  request.consumer = {std::string(names.front())};
  return std::nullopt;
}

std::optional<Problem> read_key_and_batch(const Headers& headers, Request& request) {
  if (const std::string* batch = find_header(headers, "Batch-Id"); batch != nullptr && !batch->empty()) {
    if (!is_label(*batch)) return invalid("Batch-Id must be at most 255 bytes of UTF-8");
    request.batch = *batch;
  }
  if (const auto values = values_of(headers, "Idempotency-Key"); !values.empty()) {
    if (values.size() == 1) request.key = read_idempotency_key(values.front());
    if (!request.key)
      return invalid("Idempotency-Key must be there once, quoted or bare, with 1 to 255 characters");
  }
  return std::nullopt;
}

std::optional<Problem> flaw_of_encoding(const Headers& headers) {
  for (const std::string_view list : values_of(headers, "Content-Encoding")) {
    for (const std::string_view coding : split(list, ',')) {
      if (same_but_for_case(coding, "identity")) continue;
      return Problem{Code::unsupported_encoding,
                     fmt::format("the body has Content-Encoding {}; send it uncompressed",
                                 printable(coding.substr(0, 40)))};
    }
  }
  return std::nullopt;
}

std::optional<Problem> read_body_as(const OrderShape& shape, const Recognition& recognition,
                                    Request& request) {
  const std::string* type = find_header(request.envelope->headers, "Content-Type");
  auto read = read_payload(*request.body, shape, type != nullptr ? std::string_view(*type) : "");
  if (auto* bad = std::get_if<BadPayload>(&read)) {
    request.malformed_reference = std::move(bad->reference);
    return invalid(std::move(bad->reason));
  }
  auto& payload = std::get<Payload>(read);
  request.reference = std::move(payload.reference);
  // The list is digested too, so that a digest never matches one that was made under another list.
  std::string start = "payload";
  request.ignored.clear();
  for (const JsonPointer& pointer : shape.ignore) {
    request.ignored.push_back(pointer.text);
    start += " " + percent_encoded(pointer.text);
  }
  const auto digest_with = [&](const std::string& query) {
    return recognition.secret_digest(start + "\n" + query + "\n" + payload.canonical);
  };
  const std::string sorted = sorted_query(request.envelope->query);
  request.payload = digest_with(sorted);
  if (sorted != request.envelope->query)
    request.earlier_payloads.push_back(digest_with(request.envelope->query));
  return std::nullopt;
}

}  // namespace

std::string read_preferences(std::string_view value, Request& request) {
  std::vector<std::string_view> for_legacy;
  for (const std::string_view whole : split_unquoted(value, ',')) {
    const std::string_view preference = whole.substr(0, whole.find(';'));
    const std::size_t equals = std::min(preference.find('='), preference.size());
    const auto is = [&](std::string_view name) {
      return same_but_for_case(trimmed(preference.substr(0, equals)), name);
    };
    const std::string_view argument = trimmed(preference.substr(equals), "= \t\"");
    if (is("respond-async")) {
      request.async = request.kind == Request::Kind::place;
    } else if (is("wait")) {
      if (const auto seconds = parse_count(argument))
        request.wait = std::chrono::seconds{std::min<std::int64_t>(*seconds, 86'400)};
    } else if (!is("return") || !same_but_for_case(argument, "minimal")) {
      for_legacy.push_back(whole);
    }
  }
  return fmt::to_string(fmt::join(for_legacy, ", "));
}

void read_bearer(const Bearer& bearer, Headers headers, const Recognition& recognition, Request& request) {
  std::erase_if(headers, [&](const Header& header) {
    return header.is("Authorization") || !recognition.config->is_client_key(header.name);
  });
  request.consumer = bearer.consumer;
  request.token_expires_at = bearer.expiry;
  request.account = digest_of_keys(std::move(headers), recognition.secret_digest);
  request.grant = recognition.secret_digest(fmt::format("grant\n{}{}{}", bytes_of(*request.account),
                                                        bytes_of(bearer.rights), bearer.consumer.text));
}

std::optional<Problem> read_headers(Headers headers, std::string query, const Recognition& recognition,
                                    Request& request) {
  drop_hop_by_hop(headers);
  auto flaw = request.kind != Request::Kind::cancel ? read_key_and_batch(headers, request) : std::nullopt;
  Envelope envelope{.query = std::move(query)};
  for (Header& header : headers) {
    if (header.is("Prefer")) {
      header.value = read_preferences(header.value, request);
      if (header.value.empty()) continue;
    }
    if (header.is("traceparent") && is_traceparent(header.value)) request.traceparent = header.value;

    const auto is_named = [&](std::string_view name) { return header.is(name); };
    if (recognition.config->is_client_key(header.name)) {
      envelope.client_keys.push_back(std::move(header));
    } else if (std::ranges::none_of(std::array{"Idempotency-Key", "Expect", "Accept-Encoding"}, is_named)) {
      envelope.headers.push_back(std::move(header));
    }
  }
  if (auto unknown = identify(envelope, recognition, request)) return unknown;
  if (envelope.query.find('#') != std::string::npos)
    return invalid("the query holds a '#', which must be %23");
  request.envelope = std::make_shared<const Envelope>(std::move(envelope));
  return flaw;
}

std::optional<Problem> read_body(const Recognition& recognition, Request& request) {
  if (auto flaw = flaw_of_encoding(request.envelope->headers)) return flaw;
  const OrderShape& shape = recognition.config->find(request.resource)->shape;
  request.earlier_payloads.clear();
  if (request.ignored_earlier) {
    OrderShape earlier = shape;
    earlier.ignore.clear();
    for (const std::string& text : *request.ignored_earlier)
      earlier.ignore.push_back(JsonPointer::parse(text).value());
    if (auto flaw = read_body_as(earlier, recognition, request)) return flaw;
    request.earlier_payloads.push_back(request.payload);
  }
  if (auto flaw = read_body_as(shape, recognition, request)) return flaw;
  if (const auto reason = why_unplaceable(*recognition.config->find(request.resource), request.reference,
                                          request.envelope->query))
    return invalid(*reason);
  return std::nullopt;
}

std::optional<Problem> read_path(std::string_view encoded_reference, const Recognition& recognition,
                                 Request& request) {
  const OrderShape& shape = recognition.config->find(request.resource)->shape;
  Reference reference{percent_decoded(encoded_reference), shape.reference.size() - 1};
  const auto flaw = is_utf8(reference.text) ? protocol::flaw_of_parts(reference) : "is not UTF-8";
  if (flaw) return invalid(fmt::format("the reference in the path {}", *flaw));
  request.reference = std::move(reference);
  return std::nullopt;
}

}  // namespace order_proxy
