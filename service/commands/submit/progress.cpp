#include "commands/submit/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <numeric>

#include "util/text/unicode.hpp"

namespace order_proxy::submit {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLineInterval = 10s;
constexpr Duration kRateWindow = 30s;
constexpr int kFewestForARate = 5;
constexpr int kMostReported = 20;
constexpr std::size_t kLongestReason = 160;

bool can_redraw() {
  const char* kind = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) == 1 && kind != nullptr && std::string_view(kind) != "dumb";
}

/// The last column stays free, since some terminals wrap as soon as it is written.
std::size_t columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1U : 79;
}

std::string bar(std::int64_t done, std::int64_t total) {
  constexpr std::int64_t kWidth = 12;
  return fmt::format("[{:-<{}}] ", std::string(kWidth * std::min(done, total) / total, '#'), kWidth);
}

std::string reason(const Result& result) {
  const std::string_view words = result.detail.empty() ? result.answer : result.detail;
  return (result.status == 0 ? "" : fmt::format("{} ", result.status)) +
         printable(words.substr(0, kLongestReason));
}

/// Losing the reader of these is no reason to leave a batch half sent.
void write(const std::string& text) {
  std::fputs(text.c_str(), stderr);
}

}  // namespace

std::int64_t Tally::done() const {
  return std::accumulate(counts.begin(), counts.end(), -(*this)[Ending::accepted]);
}

std::string Tally::text() const {
  std::string words = fmt::format("{} placed", (*this)[Ending::placed]);
  for (const Ending other :
       {Ending::accepted, Ending::rejected, Ending::dropped, Ending::invalid, Ending::unresolved}) {
    if ((*this)[other] > 0) words += fmt::format(", {} {}", (*this)[other], name_of(other));
  }
  return words;
}

std::string clock_time(Duration duration) {
  const auto seconds = std::chrono::round<std::chrono::seconds>(duration).count();
  if (seconds >= 3600) return fmt::format("{}h{:02}m", seconds / 3600, seconds / 60 % 60);
  return seconds >= 60 ? fmt::format("{}m{:02}s", seconds / 60, seconds % 60) : fmt::format("{}s", seconds);
}

Progress::Progress(Instant now) : is_terminal_(can_redraw()), next_line_at_(now + kLineInterval) {}

void Progress::show(const Tally& tally, Instant now) {
  samples_.push_back({now, tally.done() - tally.from_earlier_runs});
  while (samples_.front().at < now - kRateWindow) samples_.pop_front();
  if (!is_terminal_ && now < next_line_at_) return;
  next_line_at_ = now + kLineInterval;

  std::string line = std::to_string(tally.done()) + (tally.total ? fmt::format("/{}", *tally.total) : "");
  if (const std::int64_t gained = samples_.back().done - samples_.front().done; gained >= kFewestForARate) {
    const auto each = std::chrono::duration<double>(now - samples_.front().at) / gained;
    line += fmt::format("  {:.{}f}/s", 1s / each, each > 100ms ? 1 : 0);
    const std::int64_t left = tally.total.value_or(0) - tally.done();
    if (left > 0)
      line += fmt::format("  {} left", clock_time(std::chrono::ceil<std::chrono::seconds>(each * left)));
  }
  line += "  " + tally.text();
  if (!is_terminal_) return say(line);
  if (tally.total > 0) line = bar(tally.done(), *tally.total) + line;
  write("\r" + line.substr(0, columns()) + "\x1B[K");
}

void Progress::report(const Result& result) {
  if (result.outcome != Ending::invalid && ++reported_ > kMostReported) {
    if (reported_ == kMostReported + 1) say("further orders that are not placed are only in the results");
    return;
  }
  const std::string order =
      result.order == result.line || !result.file.empty() ? "" : fmt::format(" (order {})", result.order);
  say(fmt::format("{}{}: {}: {}", result.place(), order, name_of(result.outcome), reason(result)));
}

void Progress::report_retry(const Result& result, Instant now) {
  if (now < next_retry_report_at_) return;
  next_retry_report_at_ = now + 3 * kLineInterval;
  say(fmt::format("{}: trying again: {}", result.place(), reason(result)));
}

void Progress::say(std::string_view line) const {
  write(fmt::format("{}{}{}", is_terminal_ ? "\r\x1B[K" : "", line, line.empty() ? "" : "\n"));
}

}  // namespace order_proxy::submit
