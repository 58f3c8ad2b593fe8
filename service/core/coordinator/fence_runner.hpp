#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "core/coordinator/context.hpp"
#include "core/coordinator/fence_room.hpp"
#include "core/coordinator/permits.hpp"
#include "core/protocol/step.hpp"

namespace order_proxy {

/// Runs the protocol for one fence: load, step, commit, and only then act.
///
/// It has one ledger operation under way at most. Inputs stay in the inbox until a step that consumed them
/// is durable, so neither a conflict nor a failing disk makes it forget what the legacy has said.
class FenceRunner {
 public:
  using Respond = std::function<void(const Reply&)>;

  FenceRunner(Context& context, FenceName name);

  void submit(protocol::RequestPtr request, Respond respond);
  void hang_up(const protocol::RequestPtr& request);
  void dispatch(const DueOrder& due);
  /// Somebody else may have written the fence.
  void refresh();
  /// The policy has changed, or a timer has run out.
  void wake();
  /// Does the next thing that there is to do, if the ledger is not busy with the last.
  void work();

  [[nodiscard]] const FenceName& name() const { return fence_->name; }
  /// The version of the record, if it has an active order.
  [[nodiscard]] std::optional<Version> active_version() const;
  [[nodiscard]] std::size_t callers() const { return callers_.size(); }
  /// Nothing would be cut short if the process ended now.
  [[nodiscard]] bool is_quiet() const;
  /// Nothing would be lost if the runner were cleared now.
  [[nodiscard]] bool is_idle() const;

  bool scheduled = false;  ///< The coordinator's mark.

 private:
  /// A request that is yet to be answered.
  struct Caller {
    Caller(protocol::RequestPtr asked, Respond respond_with, Clock& clock)
        : request(std::move(asked)), respond(std::move(respond_with)), deadline(clock) {}

    protocol::RequestPtr request;
    Respond respond;
    Timer deadline;
    /// The protocol is told of a request only after a load that began once it had arrived.
    enum class Stage { arrived, loading, admitted } stage = Stage::arrived;
    bool hung_up = false;
  };

  /// A step whose commit has not been seen to succeed.
  struct Proposal {
    std::shared_ptr<const Fence> fence;
    protocol::Memory memory;
    std::vector<Event> events;
    protocol::Effects effects;
    std::size_t inputs = 0;
  };

  /// A call to the legacy is open, or its result has yet to become durable.
  [[nodiscard]] bool is_amid_call() const;
  void enqueue(protocol::Input input);
  void load();
  void on_loaded(std::optional<Loaded> loaded);
  void take_step();
  void propose(protocol::Step step);
  void on_committed(Outcome outcome);
  void on_ledger_trouble();
  void adopt(Proposal proposal);
  void arm(std::optional<Instant> wake_at);

  std::list<Caller>::iterator find_caller(const protocol::RequestPtr& request);
  void answer(const protocol::RequestPtr& request, const Reply& reply);
  void on_deadline(Caller& caller);
  [[nodiscard]] bool outcome_awaits_ledger(const protocol::RequestPtr& request) const;
  void turn_away(protocol::RequestPtr request);

  void transmit(protocol::Send send);
  void await_turn(Permits::Handle permit, const std::shared_ptr<protocol::Send>& send);
  void call_legacy(Permits::Handle permit, protocol::Send send);
  /// The call does not leave.
  void drop(Permits::Handle permit, const protocol::Send& send, std::string cause);

  Context& context_;
  std::shared_ptr<const Fence> fence_;  ///< As last known to be durable.
  protocol::Memory memory_;             ///< Goes with `fence_`.
  std::vector<protocol::Input> inbox_;
  /// Lookups that found an order. It may be one that another replica has just sent, and may yet purge.
  /// Telling a consumer 409 for it takes no write, so no conflict would show that this process is out of
  /// date. So the protocol hears of each only after a load that began once it had ended.
  std::vector<protocol::Input> unchecked_finds_;
  std::size_t checked_finds_ = 0;  ///< How many of those the load under way will cover.
  std::optional<Proposal> proposal_;
  bool stale_ = true;                       ///< A load is due.
  bool woken_ = false;                      ///< A step is due.
  bool busy_ = false;                       ///< With the ledger, or pausing after it failed.
  bool needs_whole_ = false;                ///< The next step cannot do with an excerpt.
  std::vector<ConsumerId> needs_controls_;  ///< The next step needs these consumers' latest confirmed orders.
  int calls_ = 0;
  std::list<Caller> callers_;
  Permits permits_;
  FenceRoom room_;
  Timer timer_;
};

}  // namespace order_proxy
