#include "ops/reports/spreadsheet.hpp"

namespace order_proxy::reports {

std::string spreadsheet_row(std::span<const Field> record) {
  std::string line;
  for (const Field& field : record) {
    std::string cell = csv_row({&field, 1});
    const auto* text = std::get_if<std::string_view>(&field.value);
    // Text comes in quotes, and a formula has its apostrophe already.
    if (text != nullptr && needs_apostrophe(*text) && cell == '"' + std::string(*text) + '"')
      cell.insert(1, "'");
    line.append(&field == record.data() ? "" : ",").append(cell);
  }
  return line;
}

}  // namespace order_proxy::reports
