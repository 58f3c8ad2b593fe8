#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "order_proxy/message.hpp"

namespace order_proxy {

/// A user's shell command that prints a credential as `Name: value` lines.
struct HeaderCommand {
  std::string text;
  Duration timeout{};
  /// A service runs it, and not a person at a terminal. Then its standard error is thrown away, it does not
  /// get the `ORDER_PROXY_*` variables, and a time-out ends the processes that it has started too.
  bool is_unattended = false;
  std::vector<std::string> variables;  ///< Each is `NAME=value`, and is added to its environment.
  std::string input;

  /// Blocks until the command has ended. What it throws quotes nothing that the command has printed.
  [[nodiscard]] Headers run(const std::stop_token& stop = {}) const;
};

}  // namespace order_proxy
