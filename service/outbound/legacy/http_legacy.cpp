#include "outbound/legacy/http_legacy.hpp"

#include "util/http/headers.hpp"
#include "util/http/url_template.hpp"
#include "util/text/file.hpp"

namespace order_proxy {

HttpLegacy::Settings legacy_settings(const Settings& settings) {
  return {.post_url = settings.legacy_url,
          .lookup_url = settings.lookup_url,
          .delete_url = settings.delete_url,
          .id = *JsonPointer::parse(settings.legacy_id),
          .service_headers_file = settings.compensation_headers_file,
          .connection = {.connect_timeout = settings.connect_timeout,
                         .max_answer = settings.max_answer,
                         .ca = settings.legacy_ca,
                         .certificate = settings.legacy_cert,
                         .private_key = settings.legacy_key,
                         .proxy = settings.forward_proxy}};
}

HttpLegacy::HttpLegacy(EventLoop& loop, Settings settings)
    : loop_(loop), settings_(std::move(settings)), client_(loop, settings_.connection) {}

void HttpLegacy::configure(Settings settings) {
  settings_ = std::move(settings);
  client_.configure(settings_.connection);
}

void HttpLegacy::call(Call call, std::function<void(CallResult)> done) {
  HttpClient::Outgoing request{.method = std::string(name_of(call.verb)),
                               .url = url_of(call),
                               .body = std::move(call.body),
                               .timeout = call.timeout,
                               .send_by = call.send_by};
  try {
    request.headers = headers_of(call);
  } catch (const std::runtime_error& error) {
    const CallResult unsent{.cause = std::string("--compensation-headers-file: ") + error.what(),
                            .ended = loop_.now()};
    return loop_.run_soon([done = std::move(done), unsent] { done(unsent); });
  }
  client_.send(std::move(request), [this, done = std::move(done)](CallResult result) {
    if (is_success(result.status())) result.legacy_id = read_legacy_id(result.response->body, settings_.id);
    done(std::move(result));
  });
}

std::string HttpLegacy::url_of(const Call& call) const {
  if (call.verb == Verb::post) return with_query(settings_.post_url, call.envelope->query);
  return expand_template(call.verb == Verb::lookup ? settings_.lookup_url : settings_.delete_url,
                         call.reference.text, call.legacy_id);
}

// The service's credential is read each time, so that whoever renews it need only write the file.
Headers HttpLegacy::headers_of(const Call& call) const {
  const Headers credential =
      call.as_service ? read_service_headers(settings_.service_headers_file) : call.envelope->client_keys;
  Headers headers = credential;
  for (const Header& header : call.envelope->headers) {
    if (find_header(credential, header.name) == nullptr) headers.push_back(header);
  }
  return headers;
}

}  // namespace order_proxy
