#pragma once

#include <optional>

#include "commands/submit/input.hpp"
#include "commands/submit/results_file.hpp"
#include "order_proxy/message.hpp"

namespace order_proxy::submit {

/// An entry of the input, and how it stands before this run has done anything.
struct Item {
  Result result;
  Body body;  ///< Only if it is to be sent.
  BodyFormat format = BodyFormat::json;
  bool is_news = false;     ///< The results file does not have this result yet.
  bool is_earlier = false;  ///< An earlier run has finished it.
};

/// Reads the input against the results of earlier runs. The Batch-Id and the keys follow from the input
/// alone, so they are the same in every run, even one that has lost its results.
class Manifest {
 public:
  struct Settings {
    std::string batch;
    bool resends_dropped = false;
    ResourceName resource;
    std::string charset;  ///< Of a `Content-Type` that the user gives.
  };

  /// Without a `batch`, it is the one in the results, or else named after the first order. A file is read
  /// through at once, so that nothing is sent if it does not match the results.
  Manifest(Input& input, const ResultsFile& results, Settings settings);

  /// Empty at the end, and while a pipe has no more. Throws if an order that stands is no longer in its
  /// place.
  std::optional<Item> next();
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  /// The number of the last entry that was read.
  [[nodiscard]] std::int64_t last_read() const { return last_read_; }
  [[nodiscard]] std::optional<std::int64_t> total() const { return total_; }
  [[nodiscard]] const std::string& batch() const { return settings_.batch; }

 private:
  Item read(Entry entry);
  void end();
  [[noreturn]] void refuse_change(const Result& earlier) const;

  Input& input_;
  const ResultsFile& results_;
  Settings settings_;
  std::int64_t last_read_ = 0;
  bool has_ended_ = false;
  std::optional<std::int64_t> total_;
};

}  // namespace order_proxy::submit
