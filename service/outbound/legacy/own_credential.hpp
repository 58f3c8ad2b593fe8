#pragma once

#include <deque>
#include <list>
#include <thread>

#include "config/config.hpp"
#include "net/loop/event_loop.hpp"
#include "order_proxy/legacy.hpp"

namespace order_proxy {

/// Puts the headers that the command of [credential] prints into lookups and DELETEs. The command runs on a
/// thread of its own. The loop must not run again once this object is gone.
class OwnCredential {
 public:
  using Done = std::function<void(CallResult)>;
  /// Sends a call with the headers that it has, and gives the answer its meaning.
  using Send = std::function<void(Call, Done)>;

  /// `resource` is read at each call, so a reload may change it in place.
  OwnCredential(EventLoop& loop, const Resource& resource, Send send)
      : loop_(loop), resource_(resource), send_(std::move(send)) {}

  [[nodiscard]] bool applies_to(const Call& call) const {
    return resource_.policy.has_own_credential && call.verb != Verb::post && !call.as_consumer;
  }
  /// As `Legacy::call`, except that a call whose session has ended is sent once more, in a new session.
  void call(Call call, Done done);

 private:
  struct Pending {
    Call call;
    Done done;
    bool was_refused = false;
  };
  /// One run of the command. It is over when it has either `lines` or a `failure`.
  struct Run {
    Headers lines;
    std::string failure;
    std::function<void(Run&)> on_end;
    std::jthread thread;
  };

  void start(std::vector<std::string> variables, std::string input, std::function<void(Run&)> on_end);
  void give_up(Pending pending, std::string cause);

  void sign_waiting_calls();

  void send_in_session(Pending pending);
  void await_login(Pending pending);
  void need_login(std::string cause, bool has_failed);
  void on_login(Run& run);

  EventLoop& loop_;
  const Resource& resource_;
  Send send_;
  std::deque<Pending> waiting_;  ///< For the next login, or for their turn to be signed.

  Headers session_;      ///< What the last successful login printed.
  int sessions_ = 0;     ///< How many logins have succeeded.
  std::string trouble_;  ///< Why another login is needed. Empty while nothing has refused the session.
  Instant last_login_ended_{};
  Duration pause_{};  ///< The least time from the last login to the next.
  Timer pause_timer_{loop_};

  std::list<Run> runs_;
};

}  // namespace order_proxy
