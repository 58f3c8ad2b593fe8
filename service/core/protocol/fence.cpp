#include <algorithm>
#include <utility>

#include "core/protocol/rules.hpp"

namespace order_proxy::protocol {
namespace {

template <class Predicate>
const Order* find_under_fence(const Fence& fence, Party party, Predicate matches) {
  const auto found = std::ranges::find_if(fence.orders, [&](const Order& order) {
    return share_a_fence(party_of(order), party) && matches(order);
  });
  return found == fence.orders.end() ? nullptr : &*found;
}

}  // namespace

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

Order* own_order(Fence& fence, const Request& request) {
  return const_cast<Order*>(own_order(std::as_const(fence), request));
}

// Rule 3: a reference has at most one unsettled order, be it stuck.
const Order* fence_holder(const Fence& fence, Party party) {
  return find_under_fence(fence, party, [](const Order& order) { return !is_settled(order.state); });
}

// Rule 4: a DELETE by reference could hit that one.
bool another_order_exists(const Fence& fence, const Order& order) {
  return find_under_fence(fence, party_of(order), [&](const Order& other) {
           return other.id != order.id && other.state == State::confirmed;
         }) != nullptr;
}

// Rule 4: a legacy may answer a duplicate with the order that it has. That 2xx created nothing.
bool another_order_has_its_id(const Fence& fence, const Order& order) {
  return !order.legacy_id.empty() && std::ranges::any_of(fence.orders, [&](const Order& other) {
    return other.id != order.id && other.state == State::confirmed && other.legacy_id == order.legacy_id;
  });
}

// Rule 6.
bool may_be_straggler(const Fence& fence, Party party, const std::string& legacy_id) {
  const auto found_nothing = [](const Order& order) { return order.progress.found_nothing; };
  const auto explains = [&](const Order& order) {
    return order.state == State::confirmed &&
           (legacy_id.empty() || order.legacy_id.empty() || order.legacy_id == legacy_id);
  };
  return find_under_fence(fence, party, found_nothing) && !find_under_fence(fence, party, explains);
}

}  // namespace order_proxy::protocol
