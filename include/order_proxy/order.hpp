#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "order_proxy/event.hpp"
#include "order_proxy/message.hpp"
#include "order_proxy/progress.hpp"

// What the ledger holds. Only the protocol changes these values.

namespace order_proxy {

/// One consumer's order under one reference, through all its attempts.
struct Order {
  OrderId id = 0;
  ConsumerId consumer;
  Reference reference;
  Scope scope = Scope::global;
  State state = State::not_sent;
  std::optional<StuckReason> stuck_reason;
  bool tombstone = false;  ///< Confirmed, but its answer is not kept.
  int attempts = 0;
  std::string legacy_id;
  std::string batch;
  std::string request_id;  ///< Of the request that last set the order in motion.
  WallTime created_at{};
  WallTime updated_at{};
  Digest payload{};
  std::optional<Digest> key;
  Progress progress;

  std::shared_ptr<const Envelope> envelope;  ///< Until the order is settled, and has had any second look.
  Body body;                                 ///< Only with a queue entry: otherwise a repeat brings it.
  std::shared_ptr<const Response> answer;
  ResourceName resource = kDefaultResource;

  /// It stands for an order that the legacy has from elsewhere, and counts for every consumer.
  [[nodiscard]] bool is_import() const { return consumer.text.empty(); }
  [[nodiscard]] const std::optional<QueueEntry>& queue_entry() const {
    return progress.unsettled.queue_entry;
  }
  [[nodiscard]] Cancellation cancellation() const { return progress.unsettled.cancellation; }
  [[nodiscard]] bool is_cancelled() const { return cancellation() != Cancellation::none; }
  [[nodiscard]] bool awaits_credential() const { return progress.borrowing.is_waiting; }
  [[nodiscard]] Grant grant() const { return {consumer, progress.borrowing.grant}; }
  /// When a queued order is next tried. One that awaits a credential is tried each hour without it, in case
  /// the refusal was the legacy's mistake.
  [[nodiscard]] WallTime due_at() const {
    const QueueEntry& entry = queue_entry().value();
    return awaits_credential() ? std::min(entry.due_at + std::chrono::hours{1}, entry.give_up_at)
                               : entry.due_at;
  }
  /// Whether some process has to watch it.
  [[nodiscard]] bool is_active() const {
    return phase_of(state) == Phase::active || !progress.open_calls.empty() ||
           (is_settled(state) && progress.second_look_at);
  }
  bool operator==(const Order&) const = default;
};

/// Whether the legacy may have the order. If not, its legacy id is that of a purged attempt.
inline bool may_exist(const Order& order) {
  return order.state == State::confirmed || (!is_settled(order.state) && order.state != State::queued);
}

/// What a request needs of a fence that many consumers use.
struct Excerpt {
  std::vector<ConsumerId> consumers;  ///< Sorted. It has all their orders, and every active one.
  Scope scope = Scope::global;  ///< Of the waiting orders it has all, or under `consumer` the global ones.

  [[nodiscard]] bool covers(const ConsumerId& consumer) const {
    return std::ranges::binary_search(consumers, consumer);
  }
};

/// The unit of state: one folded reference, with every consumer's order for it.
struct Fence {
  FenceName name;
  Version version = kNeverWritten;
  std::vector<Order> orders;
  std::optional<Excerpt> excerpt;  ///< Set if `orders` has only that much of the fence.

  /// Null if there is none.
  [[nodiscard]] const Order* find(OrderId id) const {
    const auto found = std::ranges::find(orders, id, &Order::id);
    return found == orders.end() ? nullptr : &*found;
  }
  Order* find(OrderId id) { return const_cast<Order*>(std::as_const(*this).find(id)); }
};

/// An `Idempotency-Key` that is tied to one payload.
struct KeyBinding {
  ConsumerId consumer;
  Digest key{};
  Digest payload{};
  OrderId order = 0;
};

}  // namespace order_proxy
