#pragma once

#include "config/settings.hpp"
#include "net/client/http_client.hpp"
#include "util/http/template.hpp"
#include "util/http/url.hpp"

namespace order_proxy {

/// Spells calls as HTTP requests to the legacy.
class RequestWriter {
 public:
  explicit RequestWriter(const Settings& settings);

  /// Nothing if the call's reference or id cannot stand where a template puts it. Throws if the call needs
  /// the service's credential, and its file cannot be read.
  [[nodiscard]] std::optional<HttpClient::Outgoing> write(const Call& call) const;

 private:
  [[nodiscard]] Headers headers_of(const Call& call) const;

  Dialect dialect_;
  Url post_url_;
  std::optional<Template> lookup_url_;
  Template delete_url_;
  Template delete_body_;
  std::string service_headers_file_;
};

}  // namespace order_proxy
