#pragma once

#include "core/simulation/order_book.hpp"
#include "order_proxy/legacy.hpp"
#include "outbound/legacy/classifier.hpp"

namespace order_proxy::simulation {

/// One process's way to the legacy, with all that the network, a gateway and the legacy itself may do
/// within the assumptions.
class LegacyLink final : public Legacy {
 public:
  LegacyLink(History& history, OrderBook& book, Host& host, const Policy& policy);

  void call(Call call, std::function<void(CallResult)> done) override;
  [[nodiscard]] int calls_under_way() const { return under_way_; }

 private:
  struct Flight {
    Call call;
    std::function<void(CallResult)> done;
    Intent intent;
    Transmission* sent = nullptr;
    Instant started;  ///< By the host's clock.
    bool is_decoy = false;
  };
  using FlightPtr = std::shared_ptr<Flight>;

  void transmit(const FlightPtr& flight);
  Transmission& record(const Flight& flight);
  std::optional<CallResult> draw_decoy(const Flight& flight);
  Response arrive(const Flight& flight);
  std::optional<Response> misbehave(const Flight& flight);
  std::optional<Response> lie(const Flight& flight);
  void report(const FlightPtr& flight, Duration delay, CallResult result);
  /// Notes the reasons to be stuck for which this answer gives cause.
  void note_causes(const Call& call, const Response& response);
  Duration delay_up_to(Duration most);

  History& history_;
  World& world_;
  OrderBook& book_;
  Host& host_;
  Duration settle_;
  int legacy_;  ///< As in `Row`.
  Classifier classifier_;
  int under_way_ = 0;
};

}  // namespace order_proxy::simulation
