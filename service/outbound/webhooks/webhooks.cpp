#include "outbound/webhooks/webhooks.hpp"

#include <atomic>
#include <thread>

#include "outbound/webhooks/sender.hpp"

namespace order_proxy {

struct Webhooks::Running {
  explicit Running(db::Location ledger) : sender(loop, std::move(ledger)) {}
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() {
    loop.run_soon([this] {
      sender.finish();
      loop.stop();
    });
    thread.join();
  }

  EventLoop loop;
  WebhookSender sender;
  std::atomic<bool> is_nudged = false;
  std::thread thread{[this] { loop.run(); }};
};

Webhooks::Webhooks(db::Location ledger, const SharedConfig& config) : ledger_(std::move(ledger)) {
  if (config->webhooks.empty() && db::outbox_is_unused(*db::open_reader(ledger_))) return;
  subscribe(db::open_store(ledger_, db::IfMissing::refuse).connection(), *config);
  running_ = std::make_unique<Running>(ledger_);
  configure(config);
}

Webhooks::~Webhooks() = default;

void Webhooks::configure(const SharedConfig& config) {
  if (!running_ && config->webhooks.empty()) return;
  if (!running_) running_ = std::make_unique<Running>(ledger_);
  running_->loop.run_soon([sender = &running_->sender, config] { sender->configure(config); });
}

void Webhooks::recorded(const Order& /*order*/, const Event& event) {
  if (!running_ || !is_news(event) || running_->is_nudged.exchange(true)) return;
  running_->loop.run_soon([running = running_.get()] {
    running->is_nudged = false;
    running->sender.nudge();
  });
}

}  // namespace order_proxy
