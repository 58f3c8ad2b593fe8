#include "core/coordinator/fence_room.hpp"

#include <algorithm>
#include <utility>

namespace order_proxy {
namespace {

const Response* answer_in(const Reply& reply) {
  if (const auto* forwarded = std::get_if<Forwarded>(&reply)) return forwarded->response.get();
  const auto* standing = std::get_if<Standing>(&reply);
  return standing != nullptr ? standing->answer.get() : nullptr;
}

std::size_t size_of(const Response& answer) {
  std::size_t size = answer.bytes_in_ledger + answer.body.size();
  for (const Header& header : answer.headers) size += header.name.size() + header.value.size();
  return size;
}

bool holds_large_answer(const Order& order) {
  return order.answer && !order.answer->is_stand_in() && size_of(*order.answer) > kLargestKeptAnswer;
}

std::size_t size_of_bodies(const Fence& fence) {
  std::size_t size = 0;
  for (const Order& order : fence.orders) size += order.body ? order.body->size() : 0;
  return size;
}

bool lacks_answer(const Reply& reply) {
  const Response* answer = answer_in(reply);
  return answer != nullptr && answer->is_stand_in();
}

}  // namespace

Reply without_stand_in(Reply overdue, const Order* own) {
  if (own == nullptr || !own->answer || !own->answer->is_stand_in()) return overdue;
  const auto* problem = std::get_if<Problem>(&overdue);
  const bool denies_order = problem != nullptr && problem->code == Code::not_sent &&
                            (own->state == State::confirmed || own->state == State::unclaimed);
  if (!denies_order && !lacks_answer(overdue)) return overdue;
  return Problem{.code = Code::outcome_unknown,
                 .detail = "the order's answer could not be read in time; send the same request again",
                 .state = own->state};
}

void FenceRoom::claim(MemoryAccount::Use use, std::size_t bytes, std::optional<MemoryAccount::Claim>& into) {
  into = memory_.try_claim(use, bytes);
  if (into) return;
  wait_ = memory_.await(use, bytes, [this, &into](MemoryAccount::Claim granted) {
    into = std::move(granted);
    wait_.reset();
    on_room_();
  });
}

// A fence that holds a body already does not wait for more, since those ahead of it might be waiting for it.
// Nor does one amid a call, since what the legacy says must reach the ledger without delay.
bool FenceRoom::admits_bodies(const Fence& loaded, const Fence& known, bool is_amid_call) {
  if (bodies_ || size_of_bodies(known) > 0 || is_amid_call) return true;
  const std::size_t size = size_of_bodies(loaded);
  if (size <= MemoryAccount::kLargestSmallClaim) return true;
  claim(MemoryAccount::Use::order, size, bodies_);
  if (bodies_) return true;
  wanted_answers_.clear();
  answers_.reset();
  return false;
}

void FenceRoom::take_in(Fence& loaded, const Fence& known) {
  if (const std::size_t size = size_of_bodies(loaded); size > 0)
    bodies_ = memory_.charge(MemoryAccount::Use::order, size);
  for (Order& order : loaded.orders) {
    // An open POST keeps the copy that it was sent with, so a second one would not be accounted for.
    const Order* old = order.body ? known.find(order.id) : nullptr;
    if (old != nullptr && old->body && *old->body == *order.body) order.body = old->body;
  }
  answers_.reset();
  for (const OrderId id : std::exchange(wanted_answers_, {})) {
    Order* order = loaded.find(id);
    if (order == nullptr || !order->answer) continue;
    const auto claimed =
        share_with_claim(order->answer, memory_.charge(MemoryAccount::Use::answer, size_of(*order->answer)));
    order->answer = {claimed, claimed->get()};
  }
}

bool FenceRoom::must_load_answers(const protocol::Step& step, const Fence& before) {
  const auto& told = step.effects.answers;
  if (std::ranges::none_of(told, lacks_answer, &protocol::Answer::reply)) return false;
  // Those that are in memory now count too, since the next load would not bring them again.
  std::size_t size = 0;
  for (const Order& order : before.orders) {
    const auto carries_it = [&](const protocol::Answer& one) {
      return answer_in(one.reply) == order.answer.get();
    };
    if (!order.answer || std::ranges::none_of(told, carries_it)) continue;
    wanted_answers_.push_back(order.id);
    size += size_of(*order.answer);
  }
  claim(MemoryAccount::Use::answer, size, answers_);
  return true;
}

void FenceRoom::forget_answers() {
  if (!is_waiting() || wanted_answers_.empty()) return;
  wait_.reset();
  wanted_answers_.clear();
  on_room_();
}

std::shared_ptr<const Fence> FenceRoom::lighten(std::shared_ptr<const Fence> fence) {
  if (bodies_ && size_of_bodies(*fence) == 0) bodies_.reset();
  if (std::ranges::none_of(fence->orders, holds_large_answer)) return fence;
  Fence light = *fence;
  for (Order& order : light.orders) {
    if (holds_large_answer(order)) order.answer = Response::stand_in(size_of(*order.answer));
  }
  return std::make_shared<const Fence>(std::move(light));
}

}  // namespace order_proxy
