#pragma once

#include <functional>
#include <initializer_list>
#include <memory>

#include "order_proxy/clock.hpp"

namespace boost::asio {
class io_context;
}

namespace order_proxy {

/// A larger body or answer is parsed by `offload`, since on the loop it would hold up other orders.
inline constexpr std::size_t kLargestOnTheLoop = 64U << 10U;

/// The one thread on which orders are handled. Only `post` may be called from another.
class EventLoop final : public Clock {
 public:
  EventLoop();
  ~EventLoop() override;

  /// Until `stop`.
  void run();
  void stop();
  void run_soon(std::function<void()> work);
  /// Runs `work` on a thread where it may take its time, and then `done` on the loop.
  void offload(std::function<void()> work, std::function<void()> done);
  void on_signals(std::initializer_list<int> signals, std::function<void(int)> handler);
  /// Calls `ready` whenever the descriptor can be read, for as long as the result is kept.
  [[nodiscard]] std::shared_ptr<void> watch(int descriptor, std::function<void()> ready);
  boost::asio::io_context& context();

  [[nodiscard]] Instant now() const override { return std::chrono::steady_clock::now(); }
  [[nodiscard]] WallTime wall() const override { return wall_clock(); }
  Alarm set(Instant when, std::function<void()> ring) override;
  void cancel(Alarm alarm) override;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace order_proxy
