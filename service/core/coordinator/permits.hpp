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
    int calls = 0;
    bool spent = false;  ///< On a POST or DELETE.
  };
  using Handle = std::list<Permit>::iterator;

  /// `on_decided` runs whenever a slot is granted or refused.
  Permits(Admission& admission, std::function<void()> on_decided)
      : admission_(admission), on_decided_(std::move(on_decided)) {}

  [[nodiscard]] bool empty() const { return permits_.empty(); }
  [[nodiscard]] std::vector<protocol::Slot> slots() const;
  /// Asks for the slots that are wanted, and gives up the others as soon as no call uses them.
  void keep(std::span<const protocol::PermitRequest> wants);

  Handle begin_call(const protocol::PermitRequest& request, Verb verb);
  /// A slot that was spent is free at once, without waiting for the ledger.
  void end_call(Handle permit, Health health);

 private:
  Handle find_unspent(const protocol::PermitRequest& request);
  Handle release(Handle permit);

  Admission& admission_;
  std::function<void()> on_decided_;
  std::list<Permit> permits_;
};

}  // namespace order_proxy
