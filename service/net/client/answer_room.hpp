#pragma once

#include <functional>
#include <memory>

#include "order_proxy/clock.hpp"

namespace order_proxy {

/// Bounds the memory of large answers by having them take turns. One that waits stays unread in its socket.
///
/// No answer is lost for want of room. It goes on regardless if nothing else could free any, or once it has
/// waited as long as it safely can.
class AnswerRoom {
  struct State;

 public:
  /// The room of one answer, until this is destroyed. It may outlive the `AnswerRoom`.
  class Claim {
   public:
    Claim(std::shared_ptr<State> state, Instant latest, std::function<void()> resume)
        : state_(std::move(state)), latest_(latest), resume_(std::move(resume)) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    [[nodiscard]] std::size_t bytes() const { return bytes_; }
    /// If it returns false, `resume` runs from the loop once the claim has grown.
    bool grow_to(std::size_t bytes);

   private:
    friend class AnswerRoom;
    void grant();

    std::shared_ptr<State> state_;
    Instant latest_;
    std::function<void()> resume_;
    std::size_t bytes_ = 0;
    std::size_t wanted_ = 0;
  };

  explicit AnswerRoom(Clock& clock);
  AnswerRoom(const AnswerRoom&) = delete;
  AnswerRoom& operator=(const AnswerRoom&) = delete;
  ~AnswerRoom();

  void resize(std::size_t bytes);
  /// The answer waits until `latest` at most.
  std::shared_ptr<Claim> claim(Instant latest, std::function<void()> resume);

 private:
  [[nodiscard]] Claim* next_to_go() const;
  void serve();

  Clock& clock_;
  Timer timer_;
  std::shared_ptr<State> state_;
};

}  // namespace order_proxy
