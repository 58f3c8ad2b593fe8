#pragma once

#include <optional>
#include <string>
#include <vector>

namespace order_proxy::ledger_commands {

/// Whether this is what a report or a chat puts under a table, such as "Total" or a code fence.
bool is_footer_text(std::string_view cell);

/// Learns the shape of a dump's rows, to tell whether the last one is not an order but a sum or a remark.
class RowShapes {
 public:
  explicit RowShapes(std::size_t reference_column) : reference_column_(reference_column) {}

  void add(std::vector<std::string> row);
  /// How the last row differs from the others, if it does.
  [[nodiscard]] std::optional<std::string> oddity_of_last() const;

 private:
  std::size_t reference_column_;
  std::vector<std::string> last_;

  // Of all rows before the last.
  std::int64_t others_ = 0;
  std::vector<bool> is_always_filled_;  ///< As long as the shortest of them.
  bool references_have_digits_ = true;
};

}  // namespace order_proxy::ledger_commands
