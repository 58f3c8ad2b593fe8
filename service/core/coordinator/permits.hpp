#pragma once

#include <functional>
#include <list>
#include <span>
#include <vector>

#include "core/coordinator/admission.hpp"

namespace order_proxy {

/// The slots that one fence holds or waits for.
class Permits {
 public:
  struct Permit {
    Admission::Entry entry;
    bool in_call = false;
    std::optional<Timer> turn;  ///< Of a call that the pacer keeps waiting.
  };
  using Handle = std::list<Permit>::iterator;

  /// `on_decided` runs whenever a slot is granted or refused.
  Permits(Admission& admission, const FenceName& fence, std::function<void()> on_decided)
      : admission_(admission), fence_(hash_of(fence)), on_decided_(std::move(on_decided)) {}

  [[nodiscard]] bool empty() const { return permits_.empty(); }
  /// The decisions that the protocol can act on. A slot is not among them while a call uses it.
  [[nodiscard]] std::vector<protocol::Slot> slots() const;
  /// Asks for the slots that are wanted, and gives up those that are neither wanted, held nor in a call.
  void keep(std::span<const protocol::PermitRequest> wants, std::span<const protocol::PermitRequest> holds,
            const std::set<ConsumerId>& strangers);

  Handle begin_call(const protocol::PermitRequest& request);
  /// After a lookup the slot stays, for the call that may follow. Else it is free at once.
  void end_call(Handle permit, Verb verb, const CallResult& result);

  void drop_call(Handle permit) { release(permit); }

 private:
  Handle find_idle(const protocol::PermitRequest& request);
  Handle release(Handle permit);

  Admission& admission_;
  std::size_t fence_;
  std::function<void()> on_decided_;
  std::list<Permit> permits_;
};

}  // namespace order_proxy
