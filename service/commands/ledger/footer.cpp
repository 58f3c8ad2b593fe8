#include "commands/ledger/footer.hpp"

#include <fmt/core.h>

#include <regex>

#include "order_proxy/values.hpp"

namespace order_proxy::ledger_commands {
namespace {

bool has_digit(std::string_view cell) {
  return cell.find_first_of("0123456789") != std::string_view::npos;
}

/// "Total: 3 orders", or what a database's shell prints: "(3 rows)", "3 rows selected."
bool is_count_of_rows(const std::string& cell) {
  static const std::regex kCount(R"((total:? +\d[\d,.]*( [a-z]+)?|\(?\d+ (row|record|order)s?\b.*))",
                                 std::regex::icase);
  return cell.size() < 80 && std::regex_match(cell, kCount);
}

}  // namespace

bool is_footer_text(std::string_view cell) {
  if (cell.starts_with("```") || cell.starts_with("~~~")) return true;
  constexpr auto kWords =
      std::to_array<std::string_view>({"total", "totals", "subtotal", "grand total", "sum"});
  const std::string_view word = trimmed(cell, " :*");
  return std::ranges::any_of(kWords, [&](std::string_view one) { return same_but_for_case(word, one); });
}

void RowShapes::add(std::vector<std::string> row) {
  if (!last_.empty()) {
    if (others_++ == 0 || last_.size() < is_always_filled_.size())
      is_always_filled_.resize(last_.size(), true);
    for (std::size_t n = 0; n < is_always_filled_.size(); ++n) {
      if (last_[n].empty()) is_always_filled_[n] = false;
    }
    references_have_digits_ = references_have_digits_ && has_digit(last_[reference_column_]);
  }
  last_ = std::move(row);
}

std::optional<std::string> RowShapes::oddity_of_last() const {
  if (last_.empty()) return std::nullopt;
  const std::string& reference = last_[reference_column_];
  if (is_count_of_rows(reference)) return "it is a count of rows";
  // One other row does not show what the rows have in common.
  if (others_ < 2) return std::nullopt;
  if (last_.size() < is_always_filled_.size())
    return fmt::format("it has fewer cells than any other row, {} against {}", last_.size(),
                       is_always_filled_.size());

  bool leaves_a_gap = false;
  for (std::size_t n = 0; n < is_always_filled_.size(); ++n)
    leaves_a_gap = leaves_a_gap || (is_always_filled_[n] && last_[n].empty());
  const bool has_label = is_footer_text(last_.front()) || (references_have_digits_ && !has_digit(reference));
  if (leaves_a_gap && has_label) return "it has a label, and leaves a cell empty that every other row fills";
  return std::nullopt;
}

}  // namespace order_proxy::ledger_commands
