#include "util/text/csv.hpp"

#include <csv.h>
#include <fmt/format.h>

#include "order_proxy/values.hpp"

namespace order_proxy {
namespace {

// Always quoted, since a spreadsheet may split on semicolons or tabs, and so start a cell within ours.
std::string csv_cell(const Field& field) {
  std::string text = text_of(field.value);
  if (!std::holds_alternative<std::string_view>(field.value)) return text;
  if (looks_like_formula(text)) text.insert(0, "'");
  std::string quoted(csv_write(nullptr, 0, text.data(), text.size()), '\0');
  csv_write(quoted.data(), quoted.size(), text.data(), text.size());
  return quoted;
}

std::string csv_line(std::span<const Field> record, const auto& cell) {
  std::string line;
  for (const Field& field : record) line.append(&field == record.data() ? "" : ",").append(cell(field));
  return line;
}

}  // namespace

std::string text_of(const Field::Value& value) {
  return std::visit(
      Match{[](std::nullptr_t) { return std::string(); }, [](RawJson raw) { return std::string(raw.text); },
            [](auto plain) { return fmt::to_string(plain); }},
      value);
}

bool looks_like_formula(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("' ");
  return first != std::string_view::npos && cell.find_first_of("=+-@\t\r\n", first) == first;
}

std::string csv_header(std::span<const Field> record) {
  return csv_line(record, [](const Field& field) { return field.name; });
}

std::string csv_row(std::span<const Field> record) {
  return csv_line(record, csv_cell);
}

}  // namespace order_proxy
