#include "commands/ledger/output.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <system_error>

#include "db/ledger/resources.hpp"
#include "ops/reports/spreadsheet.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::ledger_commands {
namespace {

constexpr std::size_t kMostHeldRows = 1000;

std::string heading(std::string_view name) {
  std::string text(name);
  for (char& c : text) c = c == '_' ? ' ' : static_cast<char>(std::toupper(c));
  return text;
}

std::size_t width_of(std::string_view cell) {
  return std::ranges::count_if(cell, [](unsigned char byte) { return (byte & 0xC0U) != 0x80; });
}

void flush_output() {
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

/// Unlike `say`, it leaves the line in the buffer.
void write_line(std::string_view line) {
  fmt::print("{}\n", line);
}

}  // namespace

void say(std::string_view line) {
  write_line(line);
  flush_output();
}

void Records::name_resources_of(sql::Connection& ledger) {
  names_resources_ = db::read_resources(ledger).size() > 1;
}

void Records::begin(std::span<const Field> sample) {
  if (is_csv(format_)) write_line(csv_header(sample));
  if (format_ != Format::table) return;
  if (table_columns_.empty())
    std::ranges::transform(sample, std::back_inserter(table_columns_), &Field::name);
  std::erase(table_columns_, "resource");
  if (names_resources_) table_columns_.insert(table_columns_.begin(), "resource");
  std::ranges::transform(table_columns_, std::back_inserter(held_rows_.emplace_back()), heading);
  widths_.resize(table_columns_.size());
}

void Records::add(std::span<const Field> record) {
  ++count_;
  switch (format_) {
    case Format::jsonl: return write_line(json_object(record));
    case Format::csv: return write_line(csv_row(record));
    case Format::spreadsheet: return write_line(reports::spreadsheet_row(record));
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
    write_line(line.substr(0, line.find_last_not_of(' ') + 1));
  }
  held_rows_.clear();
}

}  // namespace order_proxy::ledger_commands
