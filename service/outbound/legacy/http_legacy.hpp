#pragma once

#include "config/config.hpp"
#include "net/client/http_client.hpp"
#include "order_proxy/legacy.hpp"
#include "outbound/legacy/classifier.hpp"

namespace order_proxy {

/// Sends calls to the v1 API, and says what its answers mean.
class HttpLegacy final : public Legacy {
 public:
  /// Large answers draw on `memory`, if that is given.
  HttpLegacy(EventLoop& loop, const Config& config, const Resource& resource,
             MemoryAccount* memory = nullptr);

  /// For settings that may change without a restart.
  void configure(const Config& config, const Resource& resource);
  void call(Call call, std::function<void(CallResult)> done) override;

 private:
  void classify(const Call& call, CallResult result, const std::function<void(CallResult)>& done);

  EventLoop& loop_;
  MemoryAccount* memory_;
  Resource resource_;
  Classifier classifier_;
  HttpClient client_{loop_, {}};
};

}  // namespace order_proxy
