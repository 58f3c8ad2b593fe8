#include "commands/init/report.hpp"

#include <fmt/format.h>

#include "util/text/unicode.hpp"

namespace order_proxy::probing {

std::string outcome_of(const CallResult& result) {
  if (!result.response) return fmt::format("no answer ({})", result.cause);
  return fmt::format("{} in {} ms, which means {}{}{}", result.status(),
                     std::chrono::round<Duration>(result.ended - result.started).count(),
                     name_of(result.meaning), result.cause.empty() ? "" : ": ", result.cause);
}

void Report::ok(std::string_view step, std::string_view what) {
  line("ok", step, what);
}

void Report::warn(std::string_view step, const std::string& what) {
  line("WARN", step, what);
  warnings_.push_back(what);
}

bool Report::wrong(std::string_view step, std::string_view advice) {
  line("WRONG", step, advice);
  is_well_ = false;
  return false;
}

bool Report::wrong(std::string_view step, const CallResult& result, std::string_view advice) {
  constexpr std::size_t kExcerpt = 300;
  wrong(step, outcome_of(result));
  if (result.response && !result.response->body.empty())
    line("", "", "It says: " + result.response->body.substr(0, kExcerpt));
  line("", "", advice);
  return false;
}

bool Report::expect(std::string_view step, const CallResult& result, bool is_good, std::string_view advice) {
  if (!is_good) return wrong(step, result, advice);
  ok(step, outcome_of(result));
  return true;
}

void Report::say(std::string_view text) {
  fmt::print(stream_, "\n{}\n", printable(text));
  std::fflush(stream_);
}

void Report::line(std::string_view mark, std::string_view step, std::string_view text) {
  fmt::print(stream_, "{:<6}{:<15}{}\n", mark, step, printable(text));
  std::fflush(stream_);
}

}  // namespace order_proxy::probing
