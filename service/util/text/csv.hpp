#pragma once

#include "util/json/writer.hpp"

namespace order_proxy {

/// A value as plain text. Null is empty.
std::string text_of(const Field::Value& value);

/// Whether a spreadsheet might run this text, or change it as a number, even after dropping the apostrophes
/// in front. A download for spreadsheets gives such a cell one more apostrophe.
bool needs_apostrophe(std::string_view cell);

/// Lines of CSV, without their ends. No cell can act in a spreadsheet.
std::string csv_header(std::span<const Field> record);
std::string csv_row(std::span<const Field> record);

}  // namespace order_proxy
