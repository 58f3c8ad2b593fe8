#include "commands/ledger/output.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <cstdio>
#include <system_error>

#include "util/text/unicode.hpp"

namespace order_proxy::ledger_commands {
namespace {

constexpr std::size_t kMostHeldRows = 1000;

std::string text_of(const Field::Value& value) {
  return std::visit(
      Match{[](std::nullptr_t) { return std::string(); }, [](RawJson raw) { return std::string(raw.text); },
            [](auto plain) { return fmt::to_string(plain); }},
      value);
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

template <class Cell>
void say_csv(std::span<const Field> record, Cell cell) {
  std::string line;
  for (const Field& field : record) line.append(&field == record.data() ? "" : ",").append(cell(field));
  say(line);
}

std::string heading(std::string_view name) {
  std::string text(name);
  for (char& c : text) c = c == '_' ? ' ' : static_cast<char>(std::toupper(c));
  return text;
}

std::size_t width_of(std::string_view cell) {
  return std::ranges::count_if(cell, [](unsigned char byte) { return (byte & 0xC0U) != 0x80; });
}

}  // namespace

bool looks_like_formula(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("' ");
  return first != std::string_view::npos && cell.find_first_of("=+-@\t\r\n", first) == first;
}

void say(std::string_view line) {
  fmt::print("{}\n", line);
}

void flush_output() {
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void Records::begin(std::span<const Field> sample) {
  if (format_ == Format::csv) say_csv(sample, [](const Field& field) { return field.name; });
  if (format_ != Format::table) return;
  if (table_columns_.empty())
    std::ranges::transform(sample, std::back_inserter(table_columns_), &Field::name);
  std::ranges::transform(table_columns_, std::back_inserter(held_rows_.emplace_back()), heading);
  widths_.resize(table_columns_.size());
}

void Records::add(std::span<const Field> record) {
  ++count_;
  switch (format_) {
    case Format::jsonl: return say(json_object(record));
    case Format::csv: return say_csv(record, csv_cell);
    case Format::table:
      held_rows_.push_back(table_row(record));
      if (held_rows_.size() >= kMostHeldRows) print_held_rows();
  }
}

void Records::end() {
  if (count_ > 0) print_held_rows();
  flush_output();
}

std::vector<std::string> Records::table_row(std::span<const Field> record) const {
  std::vector<std::string> row;
  row.reserve(table_columns_.size());
  for (const std::string_view column : table_columns_) {
    row.push_back(printable(text_of(std::ranges::find(record, column, &Field::name)->value)));
  }
  return row;
}

void Records::print_held_rows() {
  for (const auto& row : held_rows_) {
    for (std::size_t n = 0; n < row.size(); ++n) widths_[n] = std::max(widths_[n], width_of(row[n]));
  }
  for (const auto& row : held_rows_) {
    std::string line;
    for (std::size_t n = 0; n < row.size(); ++n)
      line.append(row[n]).append(widths_[n] + 2 - width_of(row[n]), ' ');
    say(line.substr(0, line.find_last_not_of(' ') + 1));
  }
  held_rows_.clear();
}

}  // namespace order_proxy::ledger_commands
