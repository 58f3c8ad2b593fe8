#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "commands/submit/splitter.hpp"
#include "util/system/file.hpp"

namespace order_proxy::submit {

/// The entries of a file, a pipe or a folder, read as they are asked for.
class Input {
 public:
  /// `-` is standard input. The file of `results` is no order, should it lie in the folder.
  Input(const std::string& path, const std::string& results);

  /// Empty at the end, and while a pipe has no more: it never waits.
  std::optional<Entry> next();
  [[nodiscard]] bool has_ended() const { return is_at_end_ && splitter_.entries.empty(); }
  /// Whether `rewind` works.
  [[nodiscard]] bool is_file() const { return start_ >= 0; }
  void rewind();

 private:
  void take(std::string_view bytes);

  File file_;
  std::int64_t start_ = -1;
  Splitter splitter_;
  bool is_at_end_ = false;
  std::optional<std::vector<std::filesystem::path>> files_;  ///< Of a folder.
  std::size_t taken_ = 0;                                    ///< Files of a folder, and else bytes.
};

}  // namespace order_proxy::submit
