#pragma once

#include <span>
#include <string_view>

#include "db/reports/filter.hpp"

namespace order_proxy::reports {

/// One part of a filter as people write it: a flag of the CLI, and a parameter of the admin API.
struct Criterion {
  std::string_view name;
  std::string_view shape;
  std::string_view help;
  void (*store)(Filter& filter, std::string_view value);
};
std::span<const Criterion> criteria();

/// Sets the criterion of that name. Throws `std::invalid_argument` with a sentence that starts with the name.
void narrow(Filter& filter, std::string_view name, std::string_view value);

}  // namespace order_proxy::reports

template <>
inline constexpr auto order_proxy::kNames<order_proxy::Phase> =
    std::to_array<std::string_view>({"waiting", "active", "settled"});
