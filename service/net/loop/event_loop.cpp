#include "net/loop/event_loop.hpp"

#include <utility>  // Asio 1.74 needs it first.

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <map>

namespace order_proxy {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

struct Watched {
  asio::posix::stream_descriptor descriptor;
  std::function<void()> ready;

  ~Watched() { descriptor.release(); }
};

void await_readable(const std::shared_ptr<Watched>& watched) {
  watched->descriptor.async_wait(asio::posix::descriptor_base::wait_read,
                                 [weak = std::weak_ptr(watched)](error_code error) {
                                   const auto alive = weak.lock();
                                   if (error || !alive) return;
                                   alive->ready();
                                   await_readable(alive);
                                 });
}

}  // namespace

// All alarms share one system timer, which is only ever moved forward in time when it rings: most alarms
// are cancelled long before they are due, and so cost no system call.
struct EventLoop::Parts {
  asio::io_context context{1};
  asio::steady_timer timer{context};
  asio::signal_set signals{context};
  asio::thread_pool worker{1};
  std::map<Alarm, std::function<void()>> alarms;
  std::uint64_t alarms_set = 0;
  Instant armed_for = Instant::max();
  bool ring_is_posted = false;

  void arm(Instant when) {
    if (when >= armed_for || ring_is_posted) return;
    if (when <= std::chrono::steady_clock::now()) {
      ring_is_posted = true;
      asio::post(context, [this] { ring(); });
      return;
    }
    armed_for = when;
    timer.expires_at(when);
    timer.async_wait([this](error_code cancelled) {
      if (cancelled) return;
      armed_for = Instant::max();
      ring();
    });
  }

  void ring() {
    ring_is_posted = true;
    const Instant now = std::chrono::steady_clock::now();
    while (!alarms.empty() && alarms.begin()->first.first <= now) alarms.extract(alarms.begin()).mapped()();
    ring_is_posted = false;
    if (!alarms.empty()) arm(alarms.begin()->first.first);
  }

  void await_signal(std::function<void(int)> handler) {
    signals.async_wait([this, handler = std::move(handler)](error_code error, int signal) {
      if (error) return;
      handler(signal);
      await_signal(handler);
    });
  }
};

EventLoop::EventLoop() : parts_(std::make_unique<Parts>()) {}
EventLoop::~EventLoop() = default;

void EventLoop::run() {
  const auto until_stopped = asio::make_work_guard(parts_->context);
  parts_->context.restart();
  parts_->context.run();
}

void EventLoop::stop() {
  parts_->context.stop();
}

void EventLoop::run_soon(std::function<void()> work) {
  asio::post(parts_->context, std::move(work));
}

void EventLoop::offload(std::function<void()> work, std::function<void()> done) {
  asio::post(parts_->worker,
             [parts = parts_.get(), work = std::move(work), done = std::move(done)]() mutable {
               work();
               asio::post(parts->context, std::move(done));
             });
}

void EventLoop::on_signals(std::initializer_list<int> signals, std::function<void(int)> handler) {
  for (const int signal : signals) parts_->signals.add(signal);
  parts_->await_signal(std::move(handler));
}

std::shared_ptr<void> EventLoop::watch(int descriptor, std::function<void()> ready) {
  auto watched = std::make_shared<Watched>(asio::posix::stream_descriptor(parts_->context, descriptor),
                                           std::move(ready));
  await_readable(watched);
  return watched;
}

asio::io_context& EventLoop::context() {
  return parts_->context;
}

Clock::Alarm EventLoop::set(Instant when, std::function<void()> ring) {
  const Alarm alarm{when, ++parts_->alarms_set};
  parts_->alarms.emplace(alarm, std::move(ring));
  parts_->arm(when);
  return alarm;
}

void EventLoop::cancel(Alarm alarm) {
  parts_->alarms.erase(alarm);
}

}  // namespace order_proxy
