#include "util/text/csv.hpp"

#include <csv.h>
#include <fmt/format.h>

#include "order_proxy/values.hpp"

namespace order_proxy {
namespace {

bool looks_like_formula(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("' ");
  return first != std::string_view::npos && cell.find_first_of("=+-@\t\r\n", first) == first;
}

/// A spreadsheet drops the zeros of `007` and `1.10`, rounds a number of twelve digits or more, and takes
/// `1E5` for a power and `3-4` for a date. Only a short whole number stays as it is.
bool would_change_as_number(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789";
  constexpr std::size_t kMostDigits = 11;
  if (text.find_first_not_of(kDigits) == std::string_view::npos)
    return text.size() > kMostDigits || (text.size() > 1 && text.front() == '0');
  return text.find_first_of("0123456789.") == 0 &&
         text.find_first_not_of("0123456789.,/:-+eE% ") == std::string_view::npos;
}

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

bool needs_apostrophe(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("' ");
  if (first == std::string_view::npos) return false;
  return looks_like_formula(cell) || would_change_as_number(cell.substr(first));
}

std::string csv_header(std::span<const Field> record) {
  return csv_line(record, [](const Field& field) { return field.name; });
}

std::string csv_row(std::span<const Field> record) {
  return csv_line(record, csv_cell);
}

}  // namespace order_proxy
