#pragma once

#include "config/config.hpp"
#include "net/client/http_client.hpp"
#include "order_proxy/legacy.hpp"
#include "outbound/legacy/classifier.hpp"
#include "outbound/legacy/own_credential.hpp"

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
  void send(Call call, std::function<void(CallResult)> done);
  void classify(const Call& call, CallResult result, const std::function<void(CallResult)>& done);

  EventLoop& loop_;
  MemoryAccount* memory_;
  Resource resource_;
  Classifier classifier_;
  HttpClient client_{loop_, {}};
  OwnCredential credential_{loop_, resource_, std::bind_front(&HttpLegacy::send, this)};
};

}  // namespace order_proxy
