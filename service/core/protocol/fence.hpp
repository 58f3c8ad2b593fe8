#pragma once

#include <string>

#include "order_proxy/legacy.hpp"
#include "order_proxy/request.hpp"

// Whose orders stand in whose way (rules 3, 4 and 6). These functions only read. Given an excerpt of the
// fence that cannot settle the question, they throw `NeedsWholeFence`.

namespace order_proxy::protocol {

/// A consumer, and how far its fences reach.
struct Party {
  const ConsumerId& consumer;
  Scope scope;
};
inline Party party_of(const Order& order) {
  return {order.consumer, order.scope};
}
bool share_a_fence(Party one, Party other);

void need_orders_of(const Fence& fence, const ConsumerId& consumer);
/// The order with the request's consumer and reference, or null.
const Order* own_order(const Fence& fence, const Request& request);
/// The unsettled order that keeps the party from beginning an attempt, or null.
const Order* fence_holder(const Fence& fence, Party party);
/// Whether another order under this order's fence is under way or stuck.
bool is_held_by_another(const Fence& fence, const Order& order);

/// Whether the ledger knows a confirmed or imported order under the party's fence.
bool confirmed_order_exists(const Fence& fence, Party party);
/// Whether the legacy may have another order under this order's fence.
bool another_order_exists(const Fence& fence, const Order& order);
/// Whether this id is known to be that of another order under the fence.
bool is_id_of_another(const Fence& fence, const Order& order, const std::string& legacy_id);
/// Whether the legacy's order with this id is known to be none of the other orders under the fence.
bool is_none_of_the_others(const Fence& fence, const Order& order, const std::string& legacy_id);
/// Whether confirmed orders account for each record that a lookup has found, or for a `duplicate`.
bool is_explained(const Fence& fence, Party party, const CallResult& result);
/// Whether the order that this result reports may come from a POST of ours that was thought to have failed.
bool may_be_straggler(const Fence& fence, Party party, const CallResult& result);

/// Whether a DELETE under the fence was never answered, so that it may yet land on a later order.
bool delete_was_unanswered(const Fence& fence, Party party);

bool post_is_open(const Order& order);
bool post_is_open_under_fence(const Fence& fence, Party party);

}  // namespace order_proxy::protocol
