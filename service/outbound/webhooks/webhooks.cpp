#include "outbound/webhooks/webhooks.hpp"

#include <atomic>
#include <thread>

#include "outbound/webhooks/sender.hpp"

namespace order_proxy {

struct Webhooks::Running {
  explicit Running(db::Writer& writer) : sender(loop, writer) {}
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

Webhooks::Webhooks(db::Writer& writer, const SharedConfig& config) : writer_(writer) {
  const auto is_unused = [](db::Store& store) { return db::outbox_is_unused(store.connection()); };
  if (config->webhooks.empty() && writer.run(is_unused)) return;
  writer.run([&](db::Store& store) { subscribe(store.connection(), *config); });
  running_ = std::make_unique<Running>(writer_);
  configure(config);
}

Webhooks::~Webhooks() = default;

void Webhooks::configure(const SharedConfig& config) {
  if (!running_ && config->webhooks.empty()) return;
  if (!running_) running_ = std::make_unique<Running>(writer_);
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
