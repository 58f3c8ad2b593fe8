#pragma once

#include "core/protocol/amend.hpp"
#include "core/simulation/ledger_model.hpp"
#include "core/simulation/legacy_model.hpp"

namespace order_proxy::simulation {

/// Imports what v1 has made, runs retention, and resolves stuck orders. Every verdict is true of the legacy
/// at the moment it is given: the operator knows nothing of calls that are still under way.
class Operator {
 public:
  Operator(History& history, Records& records, OrderBook& book);

 private:
  void make_rounds();
  void resolve(const Fence& fence, const Order& order);
  bool amend(const FenceName& name, const protocol::Amendment& amendment);

  History& history_;
  World& world_;
  Records& records_;
  OrderBook& book_;
  protocol::Ids ids_;
};

}  // namespace order_proxy::simulation
