#pragma once

#include <limits>

#include "db/drivers/engine.hpp"
#include "db/reports/conditions.hpp"
#include "db/reports/orders.hpp"

namespace order_proxy::reports {

/// The ids from `first` up to, but not including, `end`.
struct Range {
  OrderId first = 0;
  OrderId end = std::numeric_limits<OrderId>::max();
};

/// The statements that read the orders of a filter. It borrows the filter, and opens no transaction.
class Search {
 public:
  Search(sql::Connection& connection, const Filter& filter);

  /// At least the first `limit` in the range: from its end, or from its start if `oldest_first`.
  [[nodiscard]] std::vector<Order> select(Range range, std::size_t limit, bool oldest_first = false) const;
  [[nodiscard]] Page page(std::size_t limit, std::optional<OrderId> before) const;
  [[nodiscard]] ByState count() const;

 private:
  [[nodiscard]] std::optional<std::string> find_few_fences() const;
  [[nodiscard]] ByState count_in_indexes() const;
  [[nodiscard]] Conditions from_any_state() const;
  [[nodiscard]] std::string_view index_for(std::optional<State> state) const;
  [[nodiscard]] Conditions from_orders(Range range, std::optional<State> state) const;
  [[nodiscard]] Conditions from_requests(Range range) const;
  void add_criteria(Conditions& where, const std::string& id, Range range) const;
  void add_tail(Conditions& where, std::string_view select) const;
  void add_tests_of_name(Conditions& where, std::string_view holds_part) const;

  sql::Connection& connection_;
  const sql::Engine& engine_ = connection_.engine();
  const Filter& filter_;
  FenceName fence_;
  std::optional<std::string> few_fences_;
  OrderId tail_ = Range{}.end;
};

}  // namespace order_proxy::reports
