#include "util/memory/account.hpp"

#include <numeric>
#include <utility>

namespace order_proxy {
namespace {

/// Claims are dropped on any thread, so those who wait look again and again rather than be told.
constexpr Duration kLookAgainAfter{2};

}  // namespace

MemoryAccount::Claim::Claim(Claim&& other) noexcept
    : totals_(std::move(other.totals_)), use_(other.use_), bytes_(std::exchange(other.bytes_, 0)) {}

MemoryAccount::Claim& MemoryAccount::Claim::operator=(Claim&& other) noexcept {
  std::swap(totals_, other.totals_);
  std::swap(use_, other.use_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

void MemoryAccount::Claim::resize(std::size_t bytes) {
  if (bytes != bytes_) totals_->at(static_cast<std::size_t>(use_)) += bytes - std::exchange(bytes_, bytes);
}

std::size_t MemoryAccount::used() const {
  return std::accumulate(totals_->begin(), totals_->end(), std::size_t{0});
}

MemoryAccount::Claim MemoryAccount::charge(Use use, std::size_t bytes) const {
  Claim claim(totals_, use);
  claim.resize(bytes);
  return claim;
}

bool MemoryAccount::fits(Use use, std::size_t held, std::size_t bytes) const {
  const std::size_t room = bytes <= kLargestSmallClaim ? size_ : size_ - size_ / 8;
  // All connections share one claim, which would always be alone.
  const bool is_alone = use != Use::connection && totals_->at(static_cast<std::size_t>(use)) == held;
  return is_alone || used() - held + bytes <= room;
}

bool MemoryAccount::has_room_for(const Claim& claim) const {
  return claim.bytes_ == 0 || fits(claim.use_, claim.bytes_, claim.bytes_);
}

MemoryAccount::Line& MemoryAccount::line_for(Use use, std::size_t bytes) {
  return lines_.at(2 * static_cast<std::size_t>(use) + (bytes <= kLargestSmallClaim ? 0 : 1));
}

std::optional<MemoryAccount::Claim> MemoryAccount::try_claim(Use use, std::size_t bytes) {
  if (!line_for(use, bytes).empty() || !fits(use, 0, bytes)) return std::nullopt;
  return charge(use, bytes);
}

MemoryAccount::Wait MemoryAccount::await(Use use, std::size_t bytes, std::function<void(Claim)> granted) {
  auto waiter = std::make_shared<Waiter>(Waiter{use, bytes, std::move(granted)});
  line_for(use, bytes).emplace_back(waiter);
  if (!std::exchange(is_serving_soon_, true)) timer_.after({}, [this] { serve_lines(); });
  return waiter;
}

void MemoryAccount::serve_lines() {
  for (Line& line : lines_) {
    while (!line.empty()) {
      const std::shared_ptr<Waiter> waiter = line.front().lock();
      if (waiter && !fits(waiter->use, 0, waiter->bytes)) break;
      line.pop_front();
      if (waiter) waiter->granted(charge(waiter->use, waiter->bytes));
    }
  }
  is_serving_soon_ = !std::ranges::all_of(lines_, &Line::empty);
  if (!is_serving_soon_) return;
  if (reclaim) reclaim();
  timer_.after(kLookAgainAfter, [this] { serve_lines(); });
}

}  // namespace order_proxy
