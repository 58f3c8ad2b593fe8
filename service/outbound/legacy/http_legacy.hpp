#pragma once

#include "config/settings.hpp"
#include "net/client/http_client.hpp"
#include "order_proxy/legacy.hpp"
#include "outbound/legacy/classifier.hpp"
#include "outbound/legacy/requests.hpp"

namespace order_proxy {

/// Sends calls to the v1 API, and says what its answers mean.
class HttpLegacy final : public Legacy {
 public:
  HttpLegacy(EventLoop& loop, const Settings& settings);

  /// For settings that may change without a restart.
  void configure(const Settings& settings);
  void call(Call call, std::function<void(CallResult)> done) override;

 private:
  EventLoop& loop_;
  RequestWriter writer_;
  Classifier classifier_;
  HttpClient client_;
};

}  // namespace order_proxy
