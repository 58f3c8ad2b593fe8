#include "commands/ledger/dump.hpp"

#include <csv.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#include "commands/ledger/footer.hpp"
#include "commands/ledger/output.hpp"
#include "commands/ledger/progress.hpp"
#include "core/protocol/reference.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::ledger_commands {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t kLongestLine = 1U << 20U;
constexpr int kLinesBeforeHeader = 100;
constexpr std::string_view kDigits = "0123456789";

/// libcsv, fed line by line.
class Csv {
 public:
  Csv(char delimiter, unsigned char options) {
    csv_init(&parser_, options);
    csv_set_delim(&parser_, delimiter);
  }
  Csv(const Csv&) = delete;
  Csv& operator=(const Csv&) = delete;
  ~Csv() { csv_free(&parser_); }

  /// The row that this line completes, if it does. Throws if a quote is out of place.
  std::optional<Cells> feed(const std::string& line) {
    if (csv_parse(&parser_, line.data(), line.size(), on_cell, on_row, this) != line.size()) {
      throw std::runtime_error("a quote is out of place: put the cell in quotes, and double those within it");
    }
    return std::exchange(row_, std::nullopt);
  }
  /// Whether the text ends outside quotes.
  bool finish() { return csv_fini(&parser_, nullptr, nullptr, nullptr) == 0; }

 private:
  static void on_cell(void* text, std::size_t size, void* self) {
    static_cast<Csv*>(self)->cells_.emplace_back(trimmed({static_cast<const char*>(text), size}));
  }
  static void on_row(int /*end*/, void* self) {
    static_cast<Csv*>(self)->row_ = std::exchange(static_cast<Csv*>(self)->cells_, {});
  }

  csv_parser parser_{};
  Cells cells_;
  std::optional<Cells> row_;
};

class Lines {
 public:
  explicit Lines(const std::string& path)
      : file_(std::fopen(path == "-" ? "/dev/stdin" : path.c_str(), "rbe"), std::fclose) {
    if (!file_) throw std::system_error(errno, std::generic_category(), "cannot read it");
  }

  /// Ends with "\n", however it ended in the file.
  std::optional<std::string> next() {
    std::string line;
    int byte = getc_unlocked(file_.get());
    if (byte == '\n' && end_ == '\r') byte = getc_unlocked(file_.get());
    for (; byte != EOF && byte != '\n' && byte != '\r' && line.size() <= kLongestLine;
         byte = getc_unlocked(file_.get())) {
      line += static_cast<char>(byte);
    }
    end_ = byte;
    if (std::ferror(file_.get()) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot read it");
    if (byte == EOF && line.empty()) return std::nullopt;
    ++number_;
    if (line.find('\0') != std::string::npos)
      throw std::runtime_error("this is not UTF-8 text: save it as 'CSV UTF-8'");
    if (line.size() > kLongestLine) throw std::runtime_error("it is longer than 1 MiB");
    return std::string(without_byte_order_mark(line)) + "\n";
  }

  [[nodiscard]] std::int64_t number() const { return number_; }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  int end_ = 0;
  std::int64_t number_ = 0;
};

/// "Legacy ID", "legacy-id" and "legacyId" are all "legacyid".
std::string column_name(std::string_view cell) {
  std::string name;
  for (const char c : cell) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) name += ascii_lower(c);
  }
  return name;
}

std::optional<std::size_t> column_of(const Cells& header, std::string_view name) {
  const bool is_ascii = !column_name(name).empty() && code_points(name).size() == name.size();
  const auto is_it = [&](const std::string& cell) {
    return is_ascii ? column_name(cell) == column_name(name) : folded(cell) == folded(name);
  };
  const auto count = std::ranges::count_if(header, is_it);
  if (count > 1) throw std::runtime_error(fmt::format("{} columns are named {}: keep one", count, name));
  return count == 0 ? std::nullopt
                    : std::optional<std::size_t>(std::ranges::find_if(header, is_it) - header.begin());
}

struct HeaderRow {
  char delimiter = ',';
  Cells cells;
};

/// The delimiter is the one that makes a header of the line, and of several the one that finds most columns.
std::optional<HeaderRow> as_header(const std::string& line, const DumpColumns& columns) {
  std::optional<HeaderRow> best;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    const auto cells = Csv(delimiter, 0).feed(line);
    if (cells && column_of(*cells, columns.reference.front()) &&
        (!best || cells->size() > best->cells.size())) {
      best = {delimiter, *cells};
    }
  }
  return best;
}

/// 1.23457E+11: a spreadsheet took it for a number, and dropped its last digits.
bool is_rounded(std::string_view cell) {
  const std::size_t exponent = std::min(cell.find("E+"), cell.find("e+"));
  return exponent != std::string_view::npos && exponent > 0 && exponent + 2 < cell.size() &&
         cell.find_first_not_of("0123456789.,") == exponent &&
         cell.find_first_not_of(kDigits, exponent + 2) == std::string_view::npos;
}

/// 1001.0: perhaps that very text, but more likely 1001 after a tool took it for a number.
bool has_empty_fraction(std::string_view cell) {
  const std::size_t point = cell.find_first_not_of(kDigits);
  return point != std::string_view::npos && point > 0 && cell.ends_with('0') &&
         (cell[point] == '.' || cell[point] == ',') && cell.find_last_not_of('0') == point;
}

std::string value_of(const Cells& row, std::optional<std::size_t> column, std::string_view name) {
  std::string cell = column && *column < row.size() ? row[*column] : "";
  const auto flaw = [&](std::string_view what) {
    return std::runtime_error(fmt::format("the {} '{}' {}", name, printable(cell.substr(0, 80)), what));
  };
  if (!is_utf8(cell)) throw flaw("is not UTF-8: save the file as 'CSV UTF-8'");
  if (printable(cell) != cell) throw flaw("holds a control character");
  if (is_rounded(cell))
    throw flaw("has lost digits in a spreadsheet: export it again, with the column as text");
  if (has_empty_fraction(cell)) {
    throw flaw(
        "may be a whole number that gained decimals: export the column as text, or if it is meant so, put an "
        "apostrophe before it");
  }
  if (is_footer_text(cell))
    throw flaw(
        "looks like a footer: remove the line, or if it is an order, put an apostrophe before that text");
  if (cell.starts_with('\'') &&
      (needs_apostrophe(cell) || has_empty_fraction(cell.substr(1)) || is_footer_text(cell.substr(1))))
    cell.erase(0, 1);
  return cell;
}

/// Nothing if the proxy accepts no order under such a reference, so that no DELETE of its own can name it.
std::optional<Reference> reference_in(const Cells& row, const std::vector<std::size_t>& columns) {
  std::vector<std::string> parts;
  for (const std::size_t column : columns) {
    if (parts.emplace_back(value_of(row, column, "reference")).empty())
      throw std::runtime_error("it has no reference: add one, or remove the row");
  }
  auto reference = Reference::of_parts(parts);
  const auto flaw = reference ? protocol::flaw_of_parts(*reference) : "has a slash before its last part";
  if (!flaw) return reference;
  fmt::print(stderr, "Passing over '{}': it {}, so the proxy never sends or deletes it.\n",
             printable(fmt::to_string(fmt::join(parts, "/")).substr(0, 80)), *flaw);
  return std::nullopt;
}

/// Whether the row holds nothing. Throws if it holds more than the header has columns for.
bool is_blank(const Cells& row, const HeaderRow& header) {
  std::size_t filled = row.size();
  while (filled > 0 && row[filled - 1].empty()) --filled;
  if (filled > header.cells.size()) {
    throw std::runtime_error(
        fmt::format("it has {} cells and the header {}: put a cell that holds '{}' in quotes", filled,
                    header.cells.size(), printable({&header.delimiter, 1})));
  }
  return filled == 0;
}

/// `line_at_fault` is set for a flaw that shows only after its line has been read.
void read_rows(Lines& lines, const HeaderRow& header, const DumpColumns& columns, reports::Dump& dump,
               std::int64_t& line_at_fault) {
  const auto needed = [&](const std::string& name) {
    if (const auto column = column_of(header.cells, name)) return *column;
    throw std::runtime_error("the header has no column named " + printable(name));
  };
  std::vector<std::size_t> reference_columns;
  std::ranges::transform(columns.reference, std::back_inserter(reference_columns), needed);
  const auto id_column =
      columns.legacy_id ? needed(*columns.legacy_id) : column_of(header.cells, "legacy_id");
  Csv csv(header.delimiter, CSV_STRICT | CSV_STRICT_FINI);
  RowShapes shapes(reference_columns.back());
  ProgressLines progress("Read {} lines of the dump.");
  std::int64_t last_whole_line = lines.number();
  std::int64_t last_order_line = 0;
  while (const auto line = lines.next()) {
    std::optional<Cells> row = csv.feed(*line);
    if (!row) continue;
    progress(last_whole_line = lines.number());
    if (*row == header.cells || is_blank(*row, header)) continue;
    const auto reference = reference_in(*row, reference_columns);
    const std::string legacy_id = value_of(*row, id_column, "legacy_id");
    if (reference) dump.add(*reference, legacy_id);
    row->resize(std::min(row->size(), header.cells.size()));
    shapes.add(std::move(*row));
    last_order_line = lines.number();
  }
  if (!csv.finish()) {
    throw std::runtime_error(
        fmt::format("a quote that opens after line {} is never closed", last_whole_line));
  }
  if (const auto oddity = shapes.oddity_of_last()) {
    line_at_fault = last_order_line;
    throw std::runtime_error(fmt::format(
        "the last row does not look like an order, since {}: remove it, or if it is one, move it up",
        *oddity));
  }
}

std::optional<HeaderRow> find_header_row(Lines& lines, const DumpColumns& columns) {
  while (lines.number() < kLinesBeforeHeader) {
    const auto line = lines.next();
    if (!line) break;
    if (auto header = as_header(*line, columns)) return header;
  }
  return std::nullopt;
}

}  // namespace

reports::Dump read_dump(const std::string& path, const DumpColumns& columns) {
  reports::Dump dump;
  std::optional<Lines> lines;
  std::optional<HeaderRow> header;
  std::int64_t line = 0;
  try {
    header = find_header_row(lines.emplace(path), columns);
    if (header) read_rows(*lines, *header, columns, dump, line);
  } catch (const sql::Error&) {
    throw;  // The temporary file is at fault, not the line.
  } catch (const std::runtime_error& error) {
    if (line == 0 && lines) line = lines->number();
    throw std::runtime_error(
        fmt::format("{}{}: {}", path, line > 0 ? fmt::format(", line {}", line) : "", error.what()));
  }
  if (!header) {
    throw std::runtime_error(
        fmt::format("{} has no column named {}: start it with a header such as reference,legacy_id, or give "
                    "--reference-column",
                    path, printable(columns.reference.front())));
  }
  return dump;
}

}  // namespace order_proxy::ledger_commands
