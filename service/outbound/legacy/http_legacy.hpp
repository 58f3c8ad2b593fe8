#pragma once

#include "config/config.hpp"
#include "net/client/http_client.hpp"
#include "order_proxy/legacy.hpp"
#include "outbound/legacy/classifier.hpp"

namespace order_proxy {

/// Sends calls to the v1 API, and says what its answers mean.
class HttpLegacy final : public Legacy {
 public:
  HttpLegacy(EventLoop& loop, const Config& config, const Resource& resource);

  /// For settings that may change without a restart.
  void configure(const Config& config, const Resource& resource);
  void call(Call call, std::function<void(CallResult)> done) override;

 private:
  EventLoop& loop_;
  Resource resource_;
  Classifier classifier_;
  HttpClient client_{loop_, {}};
};

}  // namespace order_proxy
