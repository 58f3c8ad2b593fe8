#include "outbound/legacy/requests.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/calls.hpp"
#include "util/crypto/digest.hpp"
#include "util/http/headers.hpp"

namespace order_proxy {
namespace {

/// Whether the header is about the POST's body, conditions or operation. On another call it would be false or
/// harmful: a lookup with the POST's `SOAPAction` might place an order.
bool is_only_for_the_post(const Header& header) {
  static constexpr auto kOfThePost = std::to_array<std::string_view>(
      {"Content-Type", "Content-Length", "Content-Encoding", "Content-Language", "Content-Location",
       "Content-Range", "Content-MD5", "Content-Digest", "Digest", "Repr-Digest", "SOAPAction",
       "X-Amz-Target", "X-HTTP-Method", "X-HTTP-Method-Override", "X-Method-Override"});
  return same_but_for_case(std::string_view(header.name).substr(0, 3), "If-") ||
         std::ranges::any_of(kOfThePost, [&](std::string_view name) { return header.is(name); });
}

/// Shaped like a random UUID, since some legacies take no other key.
std::string key_of_attempt(const Call& call) {
  const auto& [order, attempt] = call.attempt_key;
  Digest bytes = plain_digest(fmt::format("{} {} {}", order, attempt, call.reference.text));
  bytes[6] = (bytes[6] & 0x0FU) | 0x40U;  // RFC 9562: the version,
  bytes[8] = (bytes[8] & 0x3FU) | 0x80U;  // and the variant.
  std::string key = to_hex(bytes_of(bytes));
  for (const std::size_t at : {8, 13, 18, 23}) key.insert(at, 1, '-');
  return key;
}

/// `described` are the headers from the call's table, which replace the consumer's.
Headers headers_of(const Resource& resource, const Call& call, const Headers& described = {}) {
  // The service's credential is read each time, so that whoever renews it need only write the file.
  Headers headers =
      call.as_service ? read_service_headers(resource.compensation_headers_file) : call.envelope->client_keys;
  const auto add_unless_set = [&](const Headers& more) {
    const std::size_t set = headers.size();
    for (const Header& header : more) {
      const auto is_same = [&](const Header& other) { return other.is(header.name); };
      if (std::ranges::none_of(std::span(headers).first(set), is_same)) headers.push_back(header);
    }
  };
  add_unless_set(described);
  if (call.verb == Verb::post && !resource.dialect.key_header.empty())
    headers.push_back({resource.dialect.key_header, key_of_attempt(call)});
  // The proxy reads every answer, and replays it to clients that may not decompress.
  add_unless_set({{"Accept-Encoding", "identity"}});
  if (call.verb == Verb::post) {
    add_unless_set(call.envelope->headers);
    return headers;
  }
  Headers shared = call.envelope->headers;
  std::erase_if(shared, [&](const Header& header) {
    return is_only_for_the_post(header) || header.is(resource.dialect.key_header);
  });
  if (call.verb == Verb::lookup) add_unless_set({{"Cache-Control", "no-cache"}});
  add_unless_set(shared);
  add_unless_set({kUserAgent});
  // This refuses no type that holds JSON. Rails takes a list with "*/*" for a browser's, and sends a web
  // page.
  if (call.verb == Verb::lookup)
    add_unless_set({{"Accept", "application/json, application/*;q=0.9, text/*;q=0.8"}});
  return headers;
}

std::optional<HttpClient::Outgoing> write_create(const Resource& resource, const Call& call) {
  Url url = resource.legacy_url;
  // The order may have been queued under other settings.
  if (why_unplaceable(resource, call.reference, call.envelope->query)) return std::nullopt;
  if (!resource.create_url.slots().empty()) {
    const auto text =
        resource.create_url.expand(template_values(resource.dialect, call.verb, call.reference));
    if (!text) return std::nullopt;
    url = Url::parse(*text);
  }
  return HttpClient::Outgoing{.method = resource.dialect.create_method,
                              .url = url.with_query(call.envelope->query).text(),
                              .headers = headers_of(resource, call),
                              .body = call.body};
}

std::optional<HttpClient::Outgoing> write_from_templates(const Resource& resource, const Call& call) {
  const bool goes_to_delete_url = call.verb == Verb::remove || call.at_delete_url;
  Template::Values values =
      template_values(resource.dialect, goes_to_delete_url ? Verb::remove : Verb::lookup, call.reference);
  values.id = call.legacy_id;
  values.record = call.record;

  CallShape shape = resource.dialect.shape_of(call.verb);
  // The DELETE's URL is only ever asked with a GET, to which the parts of a POST do not apply.
  if (call.at_delete_url && shape.method != "GET") shape = {.method = "GET"};
  const auto url = (goes_to_delete_url ? resource.delete_url : resource.lookup_url).expand(values);
  const auto body = shape.body.expand(values);
  if (!url || !body) return std::nullopt;
  Headers described;
  for (const auto& header : shape.headers) {
    const auto value = header.value.expand(values);
    if (!value) return std::nullopt;
    described.push_back({header.name, *value});
  }
  // Other methods than these need a Content-Length even for no body.
  const bool has_body = !body->empty() || (shape.method != "GET" && shape.method != "DELETE");
  return HttpClient::Outgoing{.method = shape.method,
                              .url = *url,
                              .headers = headers_of(resource, call, described),
                              .body = has_body ? std::make_shared<const std::string>(*body) : nullptr};
}

}  // namespace

std::optional<HttpClient::Outgoing> write_request(const Resource& resource, const Call& call) {
  auto request =
      call.verb == Verb::post ? write_create(resource, call) : write_from_templates(resource, call);
  if (request) {
    request->timeout = call.timeout;
    request->send_by = call.send_by;
  }
  return request;
}

}  // namespace order_proxy
