#pragma once

#include <string>
#include <vector>

#include "util/system/header_command.hpp"

namespace order_proxy::submit {

/// Where the headers of every request come from: `--header` and `--header-command`.
class HeaderSource {
 public:
  /// Reads what can be read only once, such as a pipe. The command may run for as long as `timeout`.
  HeaderSource(const std::vector<std::string>& options, std::string command, Duration timeout);

  /// Whether a later `read` may give other headers.
  [[nodiscard]] bool can_change() const { return !files_.empty() || !command_.text.empty(); }
  /// Reads the files and runs the command, on any thread. What it throws quotes no header's value.
  [[nodiscard]] Headers read() const;

 private:
  Headers fixed_;
  std::vector<std::string> files_;  ///< As options, with their `@`.
  HeaderCommand command_;
};

}  // namespace order_proxy::submit
