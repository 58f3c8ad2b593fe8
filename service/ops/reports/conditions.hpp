#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "db/drivers/sql.hpp"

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

}  // namespace order_proxy::reports
