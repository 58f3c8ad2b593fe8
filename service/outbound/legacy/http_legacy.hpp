#pragma once

#include <string>

#include "config/settings.hpp"
#include "net/client/http_client.hpp"
#include "order_proxy/legacy.hpp"
#include "util/json/reader.hpp"

namespace order_proxy {

/// Spells calls as requests to the v1 API.
class HttpLegacy final : public Legacy {
 public:
  struct Settings {
    std::string post_url;
    std::string lookup_url;
    std::string delete_url;
    JsonPointer id;
    std::string service_headers_file;
    HttpClient::Options connection;
  };

  HttpLegacy(EventLoop& loop, Settings settings);

  void configure(Settings settings);
  void call(Call call, std::function<void(CallResult)> done) override;

 private:
  [[nodiscard]] std::string url_of(const Call& call) const;
  [[nodiscard]] Headers headers_of(const Call& call) const;

  EventLoop& loop_;
  Settings settings_;
  HttpClient client_;
};

HttpLegacy::Settings legacy_settings(const Settings& settings);

}  // namespace order_proxy
