#pragma once

#include <functional>

#include "core/coordinator/admission.hpp"
#include "core/coordinator/unanswered_deletes.hpp"
#include "core/protocol/ids.hpp"
#include "order_proxy/clock.hpp"
#include "order_proxy/ledger.hpp"
#include "order_proxy/legacy.hpp"
#include "order_proxy/observer.hpp"
#include "order_proxy/policy.hpp"
#include "util/memory/account.hpp"

namespace order_proxy {

class FenceRunner;

/// What all runners share, and what they ask of their coordinator.
struct Context {
  Policy policy;
  bool draining = false;
  bool paused = false;  ///< By an operator, as the ledger last said.
  Clock& clock;
  MemoryAccount& memory;
  Ledger& ledger;
  Legacy& legacy;
  Observer& observer;
  Admission admission;
  protocol::Ids ids;
  NewestCredentials credentials;
  UnansweredDeletes unanswered_deletes;

  /// The runner has something new. It will be told to `work` soon, from the loop, or be cleared.
  std::function<void(FenceRunner&)> schedule;
  /// An order has entered or left the queue.
  std::function<void()> queue_moved;
  /// The ledger has said whether calls are paused.
  std::function<void(bool)> set_paused;
};

}  // namespace order_proxy
