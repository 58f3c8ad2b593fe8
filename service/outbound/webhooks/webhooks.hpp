#pragma once

#include <memory>

#include "config/config.hpp"
#include "db/ledger/writer.hpp"
#include "net/client/http_client.hpp"
#include "order_proxy/observer.hpp"
#include "outbound/webhooks/message.hpp"

namespace order_proxy {

/// Sends the ledger's outbox from a thread and an event loop of its own, which exist only once
/// some consumer has an endpoint or has left something to clear away. Used on the order loop, which it never
/// blocks once it is built.
class Webhooks final : public Observer {
 public:
  /// Returns once the ledger knows who is subscribed, so that no event is missed.
  Webhooks(db::Writer& writer, const SharedConfig& config);
  ~Webhooks() override;

  /// It takes effect with the log line `webhooks_subscribed`.
  void configure(const SharedConfig& config);
  void recorded(const Order& order, const Event& event) override;

 private:
  struct Running;

  db::Writer& writer_;
  std::unique_ptr<Running> running_;
};

}  // namespace order_proxy
