#include "outbound/legacy/requests.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/crypto/digest.hpp"
#include "util/http/headers.hpp"

namespace order_proxy {
namespace {

/// Whether the header is about the POST's body or conditions. On another call it would be false or harmful.
bool is_only_for_the_post(const Header& header) {
  static constexpr auto kOfTheBody = std::to_array<std::string_view>(
      {"Content-Type", "Content-Length", "Content-Encoding", "Content-Language", "Content-Location",
       "Content-Range", "Content-MD5", "Content-Digest", "Digest", "Repr-Digest"});
  return same_but_for_case(std::string_view(header.name).substr(0, 3), "If-") ||
         std::ranges::any_of(kOfTheBody, [&](std::string_view name) { return header.is(name); });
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

Headers headers_of(const Resource& resource, const Call& call) {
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
  if (call.verb == Verb::remove) add_unless_set(resource.dialect.delete_headers);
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

}  // namespace

std::optional<HttpClient::Outgoing> write_request(const Resource& resource, const Call& call) {
  HttpClient::Outgoing request{.method = std::string(name_of(call.verb)),
                               .headers = headers_of(resource, call),
                               .timeout = call.timeout,
                               .send_by = call.send_by};
  if (call.verb == Verb::post) {
    request.url = resource.legacy_url.with_query(call.envelope->query).text();
    request.body = call.body;
    return request;
  }
  const Template& where =
      call.verb == Verb::remove || call.at_delete_url ? resource.delete_url : resource.lookup_url;
  const auto url = where.expand(call.reference.text, call.legacy_id);
  if (!url) return std::nullopt;
  request.url = *url;
  if (call.verb == Verb::lookup) return request;

  const auto body = resource.dialect.delete_body.expand(call.reference.text, call.legacy_id);
  if (!body) return std::nullopt;
  request.method = resource.dialect.delete_method;
  // Other methods than DELETE need a Content-Length even for no body.
  if (!body->empty() || request.method != "DELETE") request.body = std::make_shared<const std::string>(*body);
  if (!flaw_of_json(*body) && find_header(request.headers, "Content-Type") == nullptr)
    request.headers.push_back({"Content-Type", "application/json"});
  return request;
}

}  // namespace order_proxy
