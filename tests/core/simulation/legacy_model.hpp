#pragma once

#include "core/simulation/history.hpp"
#include "order_proxy/legacy.hpp"

namespace order_proxy::simulation {

/// A client's token. The legacy takes every generation from the oldest that has not expired.
struct Token {
  int client = 0;
  int generation = 0;
};
/// The header that no rule touches says whose order a call is for.
std::shared_ptr<const Envelope> envelope_of(Token token, const ConsumerId& consumer);

/// The v1 API when nothing goes wrong. Its orders are the rows of the history.
class OrderBook {
 public:
  explicit OrderBook(History& history)
      : history_(history), oldest_tokens_(static_cast<std::size_t>(history.plan.clients)) {}

  /// The status, and the row that the call made, found or removed. `sent` is null for a lookup.
  std::pair<int, Row*> execute(const Call& call, const Transmission* sent);
  Row& insert(const Reference& reference, int client, const Transmission* post);
  void remove(Row& row);
  /// The row that a call would hit.
  Row* find(const Call& call);
  void expire_tokens_before(Token token) { oldest_tokens_.at(token.client) = token.generation; }

 private:
  History& history_;
  std::vector<int> oldest_tokens_;
  int last_id_ = 0;
};

/// One process's way to the legacy, with all that the network, a gateway and the legacy itself may do
/// within the assumptions.
class LegacyLink final : public Legacy {
 public:
  LegacyLink(History& history, OrderBook& book, Host& host, Duration settle)
      : history_(history), world_(history.world), book_(book), host_(host), settle_(settle) {}

  void call(Call call, std::function<void(CallResult)> done) override;
  [[nodiscard]] int calls_under_way() const { return under_way_; }

 private:
  struct Flight {
    Call call;
    std::function<void(CallResult)> done;
    Intent intent;
    Transmission* sent = nullptr;
    Instant started;  ///< By the host's clock.
  };
  using FlightPtr = std::shared_ptr<Flight>;

  void transmit(const FlightPtr& flight);
  Transmission& record(const Flight& flight);
  CallResult arrive(const Flight& flight);
  std::optional<int> misbehave(const Flight& flight);
  void report(const FlightPtr& flight, Duration delay, CallResult result);
  Duration delay_up_to(Duration most);

  History& history_;
  World& world_;
  OrderBook& book_;
  Host& host_;
  Duration settle_;
  int under_way_ = 0;
};

}  // namespace order_proxy::simulation
