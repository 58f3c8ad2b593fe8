#include "outbound/legacy/requests.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/crypto/digest.hpp"
#include "util/http/headers.hpp"

namespace order_proxy {
namespace {

/// Whether the header is about the POST's body or conditions. On another call it would be false or harmful.
bool is_only_for_the_post(const Header& header) {
  const auto starts_with = [&](std::string_view prefix) {
    return same_but_for_case(std::string_view(header.name).substr(0, prefix.size()), prefix);
  };
  return starts_with("Content-") || starts_with("If-") || header.is("Digest") || header.is("Repr-Digest");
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

}  // namespace

RequestWriter::RequestWriter(const Settings& settings)
    : dialect_(settings.dialect),
      post_url_(Url::parse(settings.legacy_url)),
      lookup_url_(settings.lookup_url.empty() ? std::nullopt
                                              : std::optional(Template::of_url(settings.lookup_url))),
      delete_url_(Template::of_url(settings.delete_url)),
      delete_body_(Template::of_body(dialect_.delete_body)),
      service_headers_file_(settings.compensation_headers_file) {}

std::optional<HttpClient::Outgoing> RequestWriter::write(const Call& call) const {
  HttpClient::Outgoing request{.method = std::string(name_of(call.verb)),
                               .headers = headers_of(call),
                               .timeout = call.timeout,
                               .send_by = call.send_by};
  if (call.verb == Verb::post) {
    request.url = post_url_.with_query(call.envelope->query).text();
    request.body = call.body;
    return request;
  }
  const Template& where = call.verb == Verb::purge || call.at_delete_url ? delete_url_ : lookup_url_.value();
  const auto url = where.expand(call.reference.text, call.legacy_id);
  if (!url) return std::nullopt;
  request.url = *url;
  if (call.verb == Verb::lookup) return request;

  const auto body = delete_body_.expand(call.reference.text, call.legacy_id);
  if (!body) return std::nullopt;
  request.method = dialect_.delete_method;
  // Other methods than DELETE need a Content-Length even for no body.
  if (!body->empty() || request.method != "DELETE") request.body = std::make_shared<const std::string>(*body);
  if (!flaw_of_json(*body) && find_header(request.headers, "Content-Type") == nullptr)
    request.headers.push_back({"Content-Type", "application/json"});
  return request;
}

Headers RequestWriter::headers_of(const Call& call) const {
  // The service's credential is read each time, so that whoever renews it need only write the file.
  Headers headers =
      call.as_service ? read_service_headers(service_headers_file_) : call.envelope->client_keys;
  const auto add_unless_set = [&](const Headers& more) {
    const std::size_t set = headers.size();
    for (const Header& header : more) {
      const auto is_same = [&](const Header& other) { return other.is(header.name); };
      if (std::ranges::none_of(std::span(headers).first(set), is_same)) headers.push_back(header);
    }
  };
  if (call.verb == Verb::purge) add_unless_set(dialect_.delete_headers);
  if (call.verb == Verb::post && !dialect_.key_header.empty())
    headers.push_back({dialect_.key_header, key_of_attempt(call)});
  // The proxy reads every answer, and replays it to clients that may not decompress.
  add_unless_set({{"Accept-Encoding", "identity"}});
  if (call.verb == Verb::post) {
    add_unless_set(call.envelope->headers);
    return headers;
  }
  Headers shared = call.envelope->headers;
  std::erase_if(shared, [&](const Header& header) {
    return is_only_for_the_post(header) || header.is(dialect_.key_header);
  });
  add_unless_set(shared);
  return headers;
}

}  // namespace order_proxy
