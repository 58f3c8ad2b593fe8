#pragma once

#include "core/simulation/cluster.hpp"

namespace order_proxy::simulation {

/// The batch jobs. While faults last they also give up, hang up, correct, cancel and rotate their tokens.
/// Afterwards they follow promise 4 to the letter, and each must come to a final answer.
class Consumers {
 public:
  Consumers(History& history, Cluster& cluster, OrderBook& book);

  [[nodiscard]] bool are_done() const { return errands_ == 0; }

 private:
  /// One request, sent until its answer is final.
  struct Errand {
    int client = 0;
    Request request;
  };

  Errand draw_order();
  void begin(Duration delay, const Errand& errand);
  void send(Errand errand);
  void come_back(int client);
  void on_reply(Errand errand, const std::optional<Reply>& reply);
  void follow_up(Errand errand, const Reply& reply);
  Digest draw_key();

  World& world_;
  const Plan& plan_;
  Cluster& cluster_;
  OrderBook& book_;
  std::vector<Token> tokens_;
  int keys_ = 0;
  int errands_ = 0;
};

}  // namespace order_proxy::simulation
