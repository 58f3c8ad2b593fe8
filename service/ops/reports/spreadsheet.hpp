#pragma once

#include "util/text/csv.hpp"

namespace order_proxy::reports {

/// As `csv_row`, but text that a spreadsheet would change as a number gets an apostrophe in front too.
std::string spreadsheet_row(std::span<const Field> record);

}  // namespace order_proxy::reports
