#include "outbound/webhooks/sender.hpp"

#include <algorithm>
#include <utility>

#include "ops/logging/log.hpp"

namespace order_proxy {
namespace {

using namespace std::chrono_literals;

/// Commands and other replicas write to the outbox without a nudge.
constexpr Duration kPollInterval = 1s;
/// Orders wait for a round's sync, so there are at most 20 a second.
constexpr Duration kShortestInterval = 50ms;

}  // namespace

void subscribe(sql::Connection& connection, const Config& config) {
  db::Subscribers consumers;
  for (const auto& [consumer, endpoint] : config.webhooks) consumers.insert(consumer);
  sql::Transaction transaction(connection, sql::Access::write);
  db::renew_subscriptions(connection, consumers, wall_clock());
  transaction.commit();
}

void WebhookSender::configure(SharedConfig config) {
  config_ = std::move(config);
  client_.configure({.connect_timeout = config_->webhook_timeout,
                     .max_answer = config_->max_answer,
                     .drops_bodies = true,
                     .ca = config_->webhook_ca,
                     .proxy = config_->webhook_proxy});
  for (auto& [consumer, receiver] : receivers_) receiver.revive();
  renewed_at_.reset();
  round();
}

void WebhookSender::nudge() {
  if (!ledger_is_failing_) plan_round(kShortestInterval);
}

void WebhookSender::finish() {
  Config without_endpoints = *config_;
  without_endpoints.webhooks.clear();
  config_ = std::make_shared<const Config>(std::move(without_endpoints));
  if (!ledger_is_failing_ && !unrecorded_.empty()) round();
}

void WebhookSender::plan_round(Duration delay) {
  if (loop_.now() + delay >= round_at_) return;
  round_at_ = loop_.now() + delay;
  timer_.at(round_at_, [this] { round(); });
}

void WebhookSender::round() {
  try {
    writer_.run([this](db::Store& store) {
      renew(store.connection());
      revive_receivers(store.connection());
      record_and_claim(store.connection());
      if (is_untidy_)
        is_untidy_ = db::tidy_outbox(store.connection(), loop_.wall(), loop_.wall() - config_->retention);
    });
    if (std::exchange(ledger_is_failing_, false)) log::info("webhooks_resumed");
  } catch (const std::runtime_error& error) {
    if (!std::exchange(ledger_is_failing_, true)) log::error("webhooks_halted", {{"detail", error.what()}});
  }
  for (const auto& [consumer, endpoint] : config_->webhooks) send_what_is_held(consumer);
  round_at_ = Instant::max();
  plan_round(kPollInterval);
}

void WebhookSender::renew(sql::Connection& connection) {
  if (renewed_at_ && loop_.now() < *renewed_at_ + db::kRenewalInterval) return;
  subscribe(connection, *config_);
  if (!renewed_at_) log::info("webhooks_subscribed", {{"consumers", std::ssize(config_->webhooks)}});
  renewed_at_ = loop_.now();
  is_untidy_ = true;
}

// `resend` takes back the ledger's note that a receiver is gone, and so reaches every replica.
void WebhookSender::revive_receivers(sql::Connection& connection) {
  for (auto& [consumer, receiver] : receivers_) {
    if (!receiver.is_gone() || unrecorded_healths_.contains(consumer)) continue;
    if (db::is_receiver_gone(connection, consumer)) continue;
    receiver.drop_claims();
    receiver.revive();
  }
}

void WebhookSender::record_and_claim(sql::Connection& connection) {
  std::map<ConsumerId, int> wanted;
  for (const auto& [consumer, endpoint] : config_->webhooks) {
    if (const int more = receivers_[consumer].claims_wanted(loop_.now()); more > 0) wanted[consumer] = more;
  }
  std::vector<db::WebhookChange> changes = unrecorded_;
  const WallTime now = loop_.wall();
  for (Webhook& webhook : db::due_webhooks(connection, wanted, now)) {
    // One timeout to wait for its turn, one to be sent, and a moment to be recorded.
    const WallTime was_due_at =
        std::exchange(webhook.due_at, now + 2 * config_->webhook_timeout + kPollInterval);
    changes.push_back({std::move(webhook), was_due_at});
  }
  if (changes.empty()) return;

  const std::vector<bool> made = db::change_webhooks(connection, changes, unrecorded_healths_);
  for (std::size_t n = unrecorded_.size(); n < changes.size(); ++n) {
    Receiver& receiver = receivers_[changes[n].webhook.consumer];
    if (made[n]) receiver.hold(std::move(changes[n].webhook));
  }
  unrecorded_.clear();
  unrecorded_healths_.clear();
}

void WebhookSender::send_what_is_held(const ConsumerId& consumer) {
  const auto endpoint = config_->webhooks.find(consumer);
  if (endpoint == config_->webhooks.end()) return;
  while (auto webhook = receivers_[consumer].next(loop_.now(), loop_.wall() + config_->webhook_timeout)) {
    const auto body = std::make_shared<const std::string>(webhook_body(*webhook));
    client_.send({.method = "POST",
                  .url = endpoint->second.url.reveal(),
                  .headers = signed_headers(webhook->id, loop_.wall(), *body, endpoint->second.keys),
                  .body = body,
                  .timeout = config_->webhook_timeout},
                 [this, webhook = *webhook](const CallResult& result) { on_result(webhook, result); });
  }
}

void WebhookSender::on_result(Webhook webhook, const CallResult& result) {
  const WallTime claimed_until = webhook.due_at;
  ++webhook.tries;
  webhook.updated_at = loop_.wall();
  webhook.result =
      result.response ? "the receiver answered " + std::to_string(result.status()) : result.cause;
  if (is_delivered(result)) {
    webhook.delivery = Delivery::delivered;
  } else {
    reschedule(webhook, result.retry_after);
  }

  // A line for each change of the receiver's health, not for each try.
  Receiver& receiver = receivers_[webhook.consumer];
  const bool was_failing = receiver.is_failing();
  const bool was_gone = receiver.is_gone();
  receiver.heard(result);
  if (!was_gone) {
    unrecorded_healths_[webhook.consumer] = {
        receiver.is_failing() ? std::optional(webhook.result) : std::nullopt, receiver.is_gone(),
        webhook.updated_at};
  }
  const Field consumer{"consumer", webhook.consumer.text};
  if (receiver.is_gone() && !was_gone) {
    log::error("receiver_gone",
               {consumer, {"detail", "it answered 410, so its webhooks wait for a reload or a resend"}});
  } else if (receiver.is_failing() && !was_failing) {
    log::warning("receiver_failing", {consumer, {"detail", webhook.result}});
  } else if (!receiver.is_failing() && was_failing) {
    log::info("receiver_recovered", {consumer});
  }

  send_what_is_held(webhook.consumer);
  unrecorded_.push_back({std::move(webhook), claimed_until});
  nudge();
}

void WebhookSender::reschedule(Webhook& webhook, Duration retry_after) {
  if (std::cmp_greater_equal(webhook.failures, config_->webhook_retries.size())) {
    webhook.delivery = Delivery::failed;
    return log::error("webhook_failed", {{"consumer", webhook.consumer.text},
                                         {"reference", webhook.reference.text},
                                         {"webhook", webhook.id},
                                         {"detail", webhook.result}});
  }
  const Duration delay = config_->webhook_retries[webhook.failures++];
  const Duration jitter{std::uniform_int_distribution<std::int64_t>(0, delay.count() / 10)(jitter_)};
  webhook.due_at = webhook.updated_at + std::max(delay + jitter, retry_after);
}

}  // namespace order_proxy
