#pragma once

#include <fmt/format.h>

#include <set>
#include <string>
#include <vector>

#include "db/drivers/sql.hpp"
#include "order_proxy/order.hpp"

namespace order_proxy::reports {

/// The conditions of a statement, and their parameters. It borrows from the filter.
struct Conditions {
  std::string text = "1 = 1";
  std::vector<sql::Value> parameters;

  /// `{0}` in the condition stands for the value.
  void add(std::string_view condition, sql::Value value) {
    parameters.push_back(value);
    text += " AND " + fmt::format(fmt::runtime(condition), fmt::format("${}", parameters.size()));
  }
};

/// Selects the id of each resource's fence for the folded reference `{0}`.
inline const std::string kFencesOfReference =
    "(SELECT f.id FROM resources r CROSS JOIN fences f WHERE f.name = r.prefix || {0})";

/// For `state IN`.
inline std::string sql_list(const std::set<State>& states) {
  std::string list;
  for (const State state : states) list += fmt::format("{}'{}'", list.empty() ? "" : ", ", name_of(state));
  return "(" + list + ")";
}

}  // namespace order_proxy::reports
