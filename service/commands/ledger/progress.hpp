#pragma once

#include <fmt/core.h>

#include "order_proxy/values.hpp"

namespace order_proxy::ledger_commands {

/// Tells standard error how far a long job has come. It says nothing of a job that is soon done.
class ProgressLines {
 public:
  /// `line` is a format with one place for the count.
  explicit ProgressLines(std::string line) : line_(std::move(line)) {}

  void operator()(std::int64_t count) {
    if (count < next_) return;
    next_ = count + kStep;
    fmt::print(stderr, "{}\n", fmt::format(fmt::runtime(line_), count));
  }

 private:
  static constexpr std::int64_t kStep = 100'000;

  std::string line_;
  std::int64_t next_ = kStep;
};

}  // namespace order_proxy::ledger_commands
