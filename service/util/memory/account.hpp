#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "order_proxy/clock.hpp"

namespace order_proxy {

/// `--max-buffered`: the one account on which everything draws that grows with the traffic.
///
/// Two rules decide whether a claim fits. Large claims leave an eighth of the account free, so that ordinary
/// orders get through beside them. And a claim always fits if it is the only one for its use: requests that
/// fill the account could otherwise wait for ever for their own answers.
///
/// Used on the event loop only, but any thread may drop a claim, even after the account is gone.
class MemoryAccount {
 public:
  enum class Use {
    connection,  ///< What connections take beside their messages.
    request,     ///< From its first byte until nobody keeps its body.
    order,       ///< The body of a queued order that has been read from the ledger.
    answer,      ///< From the legacy or the ledger, until its consumer has read it.
  };
  static constexpr std::size_t kLargestSmallClaim = 32U << 10U;

 private:
  static constexpr std::size_t kUses = 4;
  using Totals = std::array<std::atomic<std::size_t>, kUses>;

 public:
  /// Some bytes of the account, until this is destroyed.
  class Claim {
   public:
    Claim(Claim&& other) noexcept;
    Claim& operator=(Claim&& other) noexcept;
    ~Claim() { resize(0); }

    [[nodiscard]] std::size_t bytes() const { return bytes_; }
    /// Whether or not that fits.
    void resize(std::size_t bytes);

   private:
    friend class MemoryAccount;
    Claim(std::shared_ptr<Totals> totals, Use use) : totals_(std::move(totals)), use_(use) {}

    std::shared_ptr<Totals> totals_;
    Use use_;
    std::size_t bytes_ = 0;
  };
  /// A place in line for a claim. To drop it is to leave the line.
  using Wait = std::shared_ptr<const void>;

  MemoryAccount(Clock& clock, std::size_t size) : timer_(clock), size_(size) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  void resize(std::size_t size) { size_ = size; }
  [[nodiscard]] std::size_t used() const;

  /// For memory that is in use already, and so whether or not it fits.
  [[nodiscard]] Claim charge(Use use, std::size_t bytes = 0) const;
  /// Whether the claim fits at its present size.
  [[nodiscard]] bool has_room_for(const Claim& claim) const;
  /// Nothing if the claim does not fit, or if others wait for their turn.
  [[nodiscard]] std::optional<Claim> try_claim(Use use, std::size_t bytes);
  /// `granted` runs on the loop once the claim fits, and never before this has returned.
  [[nodiscard]] Wait await(Use use, std::size_t bytes, std::function<void(Claim)> granted);

  /// Called while somebody waits. It frees memory that is only being wasted.
  std::function<void()> reclaim;

 private:
  struct Waiter {
    Use use;
    std::size_t bytes;
    std::function<void(Claim)> granted;
  };
  using Line = std::deque<std::weak_ptr<Waiter>>;

  Line& line_for(Use use, std::size_t bytes);
  [[nodiscard]] bool fits(Use use, std::size_t held, std::size_t bytes) const;
  void serve_lines();

  Timer timer_;
  bool is_serving_soon_ = false;
  std::size_t size_;
  std::shared_ptr<Totals> totals_ = std::make_shared<Totals>();
  std::array<Line, 2 * kUses> lines_;  ///< For each use, one of small claims and one of large claims.
};

/// Shares a value whose memory stays claimed for as long as anybody keeps it.
template <class Value>
std::shared_ptr<const Value> share_with_claim(Value value, MemoryAccount::Claim claim) {
  // The claim comes first, so that it is given back only after the value's memory.
  const auto both =
      std::make_shared<std::pair<MemoryAccount::Claim, Value>>(std::move(claim), std::move(value));
  return {both, &both->second};
}

}  // namespace order_proxy
