#pragma once

#include <span>
#include <string>
#include <vector>

#include "db/drivers/sql.hpp"
#include "ops/reports/sentences.hpp"
#include "order_proxy/values.hpp"
#include "util/text/csv.hpp"

namespace order_proxy::ledger_commands {

enum class Format { table, jsonl, csv, spreadsheet };

constexpr bool is_csv(Format format) {
  return format == Format::csv || format == Format::spreadsheet;
}

/// Writes a line to standard output. Throws if that fails, so that no export is cut short in silence.
void say(std::string_view line);

using reports::counted;

/// Records on standard output, in constant memory. No cell can act on a terminal or in a spreadsheet.
class Records {
 public:
  /// `table_columns` names the fields that a table shows; without any it shows all.
  explicit Records(Format format, std::vector<std::string_view> table_columns = {})
      : format_(format), table_columns_(std::move(table_columns)) {}

  /// Before `begin`. A table has a column for the resource only if the ledger has any but `order`.
  void name_resources_of(sql::Connection& ledger);
  /// Takes the names from a sample record, so that even an empty CSV file has its header.
  void begin(std::span<const Field> sample);
  void add(std::span<const Field> record);
  void end();

  [[nodiscard]] std::int64_t count() const { return count_; }

 private:
  [[nodiscard]] std::vector<std::string> table_row(std::span<const Field> record) const;
  void print_held_rows();

  Format format_;
  bool names_resources_ = false;
  std::vector<std::string_view> table_columns_;
  std::vector<std::vector<std::string>> held_rows_;  ///< Until the widths of their columns are known.
  std::vector<std::size_t> widths_;
  std::int64_t count_ = 0;
};

}  // namespace order_proxy::ledger_commands

template <>
inline constexpr auto order_proxy::kNames<order_proxy::ledger_commands::Format> =
    std::to_array<std::string_view>({"table", "jsonl", "csv", "spreadsheet"});
