#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/protocol/step.hpp"
#include "util/memory/account.hpp"

namespace order_proxy {

/// What to send for a reply at the deadline, which waits for no load. If the answer of the consumer's `own`
/// order is only in the ledger, the reply can neither carry it nor say of a placed order that it was not
/// sent.
Reply without_stand_in(Reply overdue, const Order* own);

/// What one fence may have in memory of its large parts, which are queued orders' bodies and stored answers.
///
/// A body stays for as long as its order is worked on. A large answer stays in the ledger, and the fence
/// holds a stand-in. If a step would give that to a consumer, the step is thrown away, and is taken again
/// after a load that brings the answer.
class FenceRoom {
 public:
  /// `on_room` runs whenever a wait for room is over.
  FenceRoom(MemoryAccount& memory, std::function<void()> on_room)
      : memory_(memory), on_room_(std::move(on_room)) {}

  /// Until this is false, the fence is not to be loaded.
  [[nodiscard]] bool is_waiting() const { return wait_ != nullptr; }
  /// The orders whose large answers the next load is to bring.
  [[nodiscard]] const std::vector<OrderId>& wanted_answers() const { return wanted_answers_; }

  /// Whether the bodies that a load has brought in place of `known` may stay. If not, it begins to wait.
  bool admits_bodies(const Fence& loaded, const Fence& known, bool is_amid_call);
  /// Accounts for a fence that has been loaded in place of `known`.
  void take_in(Fence& loaded, const Fence& known);
  /// Whether the step's replies lack answers. If so, it claims room for them, or begins to wait.
  bool must_load_answers(const protocol::Step& step, const Fence& before);
  /// The request that an answer was wanted for may have gone.
  void forget_answers();
  /// The same durable fence, with stand-ins for its large answers.
  std::shared_ptr<const Fence> lighten(std::shared_ptr<const Fence> fence);

 private:
  void claim(MemoryAccount::Use use, std::size_t bytes, std::optional<MemoryAccount::Claim>& into);

  MemoryAccount& memory_;
  std::function<void()> on_room_;
  MemoryAccount::Wait wait_;
  std::optional<MemoryAccount::Claim> bodies_;
  std::vector<OrderId> wanted_answers_;
  std::optional<MemoryAccount::Claim> answers_;  ///< Until the load has brought them. Then it goes with them.
};

}  // namespace order_proxy
