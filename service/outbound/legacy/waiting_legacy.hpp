#pragma once

#include <future>
#include <thread>

#include "outbound/legacy/http_legacy.hpp"

namespace order_proxy {

/// The service's own client, on a loop of its own, for a caller that waits.
class WaitingLegacy {
 public:
  explicit WaitingLegacy(const Config& config) : legacy_(loop_, config, config.only_resource()) {}
  WaitingLegacy(const WaitingLegacy&) = delete;
  WaitingLegacy& operator=(const WaitingLegacy&) = delete;
  ~WaitingLegacy() {
    loop_.run_soon([this] { loop_.stop(); });
  }

  std::future<CallResult> begin(const Call& call) {
    const auto result = std::make_shared<std::promise<CallResult>>();
    std::future<CallResult> future = result->get_future();
    loop_.run_soon([this, call, result] {
      legacy_.call(call, [result](CallResult ended) { result->set_value(std::move(ended)); });
    });
    return future;
  }

 private:
  EventLoop loop_;
  HttpLegacy legacy_;
  std::jthread thread_{[this] { loop_.run(); }};
};

}  // namespace order_proxy
