#pragma once

#include <array>
#include <deque>
#include <optional>

#include "commands/submit/result.hpp"

namespace order_proxy::submit {

/// How the orders that have been read stand.
struct Tally {
  std::optional<std::int64_t> total;  ///< Of a pipe, it is known at its end.
  std::array<std::int64_t, kNames<Ending>.size()> counts{};
  std::int64_t from_earlier_runs = 0;

  std::int64_t& operator[](Ending outcome) { return counts.at(static_cast<std::size_t>(outcome)); }
  std::int64_t operator[](Ending outcome) const { return counts.at(static_cast<std::size_t>(outcome)); }
  [[nodiscard]] std::int64_t done() const;
  /// As in `97 placed, 3 rejected`.
  [[nodiscard]] std::string text() const;
};

/// What a run says on standard error: a bar on a terminal, and otherwise a plain line now and then.
class Progress {
 public:
  explicit Progress(Instant now);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { say(""); }

  void show(const Tally& tally, Instant now);
  /// Tells of an order that was not placed. All invalid ones are told of, but only the first few others.
  void report(const Result& result);
  /// Tells why requests are being repeated, unless it has lately.
  void report_retry(const Result& result, Instant now);
  /// Wipes the bar, and writes the line unless it is empty.
  void say(std::string_view line) const;

 private:
  struct Sample {
    Instant at;
    std::int64_t done = 0;
  };

  bool is_terminal_;
  std::deque<Sample> samples_;
  Instant next_line_at_;
  Instant next_retry_report_at_{};
  int reported_ = 0;
};

/// As in `2m05s`.
std::string clock_time(Duration duration);

}  // namespace order_proxy::submit
