#pragma once

#include <optional>

#include "commands/submit/splitter.hpp"
#include "util/system/file.hpp"

namespace order_proxy::submit {

/// The entries of a file or a pipe, read as they are asked for.
class Input {
 public:
  /// `-` is standard input.
  explicit Input(const std::string& path);

  /// Empty at the end, and while a pipe has no more: it never waits.
  std::optional<Entry> next();
  [[nodiscard]] bool has_ended() const { return is_at_end_ && splitter_.entries.empty(); }
  /// Whether `rewind` works.
  [[nodiscard]] bool is_file() const { return start_ >= 0; }
  void rewind();

 private:
  File file_;
  std::int64_t start_ = -1;
  Splitter splitter_;
  bool is_at_end_ = false;
};

}  // namespace order_proxy::submit
