#pragma once

#include <map>
#include <optional>
#include <random>

#include "outbound/webhooks/receiver.hpp"
#include "outbound/webhooks/webhooks.hpp"

namespace order_proxy {

/// Tells the ledger, in a transaction of its own, that the consumers with an endpoint get webhooks.
void subscribe(sql::Connection& connection, const Config& config);

/// Works in rounds. Each is one transaction, which records the tries that have ended and claims webhooks
/// that are due. A claim only postpones a webhook, so one that a dead process had claimed falls due again.
/// Used on its own loop only, which it blocks while the ledger's writer runs a round.
class WebhookSender {
 public:
  WebhookSender(EventLoop& loop, db::Writer& writer) : loop_(loop), writer_(writer) {}

  void configure(SharedConfig config);
  /// There may be work, so the next round comes soon.
  void nudge();
  /// Records the tries that have ended, and claims no more.
  void finish();

 private:
  void plan_round(Duration delay);
  void round();
  void renew(sql::Connection& connection);
  void revive_receivers(sql::Connection& connection);
  void record_and_claim(sql::Connection& connection);
  void send_what_is_held(const ConsumerId& consumer);
  void on_result(Webhook webhook, const CallResult& result);
  void reschedule(Webhook& webhook, Duration retry_after);

  EventLoop& loop_;
  db::Writer& writer_;
  SharedConfig config_;
  HttpClient client_{loop_, {}};
  std::map<ConsumerId, Receiver> receivers_;
  std::vector<db::WebhookChange> unrecorded_;
  std::map<ConsumerId, db::ReceiverHealth> unrecorded_healths_;
  std::optional<Instant> renewed_at_;
  bool is_untidy_ = false;
  bool ledger_is_failing_ = false;
  Instant round_at_ = Instant::max();
  Timer timer_{loop_};
  std::minstd_rand jitter_{std::random_device()()};
};

}  // namespace order_proxy
