#pragma once

#include <optional>

#include "commands/submit/result.hpp"
#include "util/system/file.hpp"

namespace order_proxy::submit {

/// All that a batch remembers. During a run lines are only added, and an order's last line counts. Where
/// that line is, is kept in a nameless file, so that memory does not grow with the batch.
class ResultsFile {
 public:
  /// Takes up what an earlier run has left. Throws, and changes nothing, if the file is in use or holds
  /// anything else.
  explicit ResultsFile(const std::string& path);

  [[nodiscard]] const std::string& name() const { return file_.name(); }
  /// Empty if no line names one.
  [[nodiscard]] const std::string& batch() const { return batch_; }
  [[nodiscard]] std::int64_t last_order() const { return last_order_; }
  [[nodiscard]] std::optional<Result> find(std::int64_t order) const;
  /// Much cheaper than `find`.
  [[nodiscard]] bool is_accepted(std::int64_t order) const;

  void add(const Result& result);
  /// Replaces the file, in one step, with the last line of each order up to `last`, in the input's order.
  void close(std::int64_t last);

 private:
  struct Slot {
    std::int64_t offset = 0;
    std::uint32_t size = 0;  ///< 0 if the order has no line.
    Ending outcome{};
  };

  void read_earlier_lines();
  void note(const Result& result, std::size_t size);
  [[nodiscard]] Slot slot_of(std::int64_t order) const;

  File file_;
  std::string real_path_;
  File index_;
  std::int64_t size_ = 0;
  std::int64_t last_order_ = 0;
  std::string batch_;
};

}  // namespace order_proxy::submit
