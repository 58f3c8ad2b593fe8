#include "core/protocol/fence.hpp"

#include <algorithm>

#include "core/protocol/effects.hpp"
#include "core/protocol/reference.hpp"

namespace order_proxy::protocol {
namespace {

void need_all_orders(const Fence& fence) {
  if (fence.excerpt) throw NeedsWholeFence{};
}

void need_unsettled_orders(const Fence& fence, Party party) {
  if (!fence.excerpt || fence.excerpt->scope == Scope::global) return;
  party.scope == Scope::global ? need_all_orders(fence) : need_orders_of(fence, party.consumer);
}

template <class Predicate>
const Order* find_under_fence(const Fence& fence, Party party, Predicate matches) {
  const auto found = std::ranges::find_if(fence.orders, [&](const Order& order) {
    return share_a_fence(party_of(order), party) && matches(order);
  });
  return found == fence.orders.end() ? nullptr : &*found;
}

/// An import that lists a confirmed order of ours stands for that very order.
bool is_import_of(const Order& other, const Order& order) {
  return order.cancellation() == Cancellation::of_confirmed && other.is_import() &&
         !other.legacy_id.empty() && other.legacy_id == order.legacy_id;
}

/// Two orders are unsettled under one fence only where a migration has merged fences, or after a restore.
bool is_another(const Order& other, const Order& order) {
  return other.id != order.id && may_exist(other) && !is_import_of(other, order);
}

}  // namespace

void need_orders_of(const Fence& fence, const ConsumerId& consumer) {
  if (fence.excerpt && !fence.excerpt->covers(consumer)) throw NeedsWholeFence{};
}

// Each order keeps the scope that it was sent under, and the wider of two scopes wins. So neither a
// restart nor a replica with another --reference-scope takes protection away. Imports are global.
bool share_a_fence(Party one, Party other) {
  return one.consumer == other.consumer || one.scope == Scope::global || other.scope == Scope::global;
}

const Order* own_order(const Fence& fence, const Request& request) {
  const auto found = std::ranges::find_if(fence.orders, [&](const Order& order) {
    return order.consumer == request.consumer && order.reference == request.reference;
  });
  return found == fence.orders.end() ? nullptr : &*found;
}

// Rule 3: a reference has at most one unsettled order, be it stuck.
const Order* fence_holder(const Fence& fence, Party party) {
  need_unsettled_orders(fence, party);
  return find_under_fence(fence, party, [](const Order& order) { return !is_settled(order.state); });
}

bool is_held_by_another(const Fence& fence, const Order& order) {
  need_unsettled_orders(fence, party_of(order));
  return find_under_fence(fence, party_of(order), [&](const Order& other) {
           return other.id != order.id && !is_settled(other.state) && other.state != State::queued;
         }) != nullptr;
}

bool confirmed_order_exists(const Fence& fence, Party party) {
  need_all_orders(fence);
  return find_under_fence(fence, party, [](const Order& order) { return order.state == State::confirmed; }) !=
         nullptr;
}

// Rule 4: a DELETE by reference could hit that one.
bool another_order_exists(const Fence& fence, const Order& order) {
  need_all_orders(fence);
  return find_under_fence(fence, party_of(order),
                          [&](const Order& other) { return is_another(other, order); }) != nullptr;
}

// Rule 4: a legacy may answer a duplicate with the order that it has. That 2xx created nothing.
bool is_id_of_another(const Fence& fence, const Order& order, const std::string& legacy_id) {
  need_all_orders(fence);
  return !legacy_id.empty() && std::ranges::any_of(fence.orders, [&](const Order& other) {
    return is_another(other, order) && other.legacy_id == legacy_id;
  });
}

bool is_none_of_the_others(const Fence& fence, const Order& order, const std::string& legacy_id) {
  need_all_orders(fence);
  const auto might_be_it = [&](const Order& other) {
    return is_another(other, order) && !ids_differ(legacy_id, other.legacy_id);
  };
  return find_under_fence(fence, party_of(order), might_be_it) == nullptr;
}

bool is_explained(const Fence& fence, Party party, const CallResult& result) {
  need_all_orders(fence);
  const auto orders_like = [&](const Record& record) {
    return std::ranges::count_if(fence.orders, [&](const Order& order) {
      return share_a_fence(party_of(order), party) && order.state == State::confirmed &&
             !ids_differ(record.id, order.legacy_id);
    });
  };
  // One order explains one record, even where ids are missing.
  return orders_like({}) >= std::max<std::ptrdiff_t>(1, std::ssize(result.records)) &&
         std::ranges::all_of(result.records, [&](const Record& record) { return orders_like(record) > 0; });
}

// Rule 6.
bool may_be_straggler(const Fence& fence, Party party, const CallResult& result) {
  need_all_orders(fence);
  const auto is_suspect = [](const Order& order) {
    return order.progress.past.found_nothing || order.progress.past.was_refused;
  };
  return find_under_fence(fence, party, is_suspect) != nullptr && !is_explained(fence, party, result);
}

// Under consumer scope an excerpt will do. It has the consumer's own orders, and no other's DELETE reaches
// them unless that order was sent under global scope.
bool delete_was_unanswered(const Fence& fence, Party party) {
  if (party.scope == Scope::global) need_all_orders(fence);
  return find_under_fence(fence, party,
                          [](const Order& order) { return order.progress.had_unanswered_delete; }) != nullptr;
}

bool post_is_open(const Order& order) {
  return std::ranges::count(order.progress.open_calls, Verb::post, &OpenCall::verb) > 0;
}

// An order with an open call is active, so every excerpt has it.
bool post_is_open_under_fence(const Fence& fence, Party party) {
  return find_under_fence(fence, party, post_is_open) != nullptr;
}

}  // namespace order_proxy::protocol
