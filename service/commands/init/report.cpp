#include "commands/init/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/http/charset.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::probing {

std::string outcome_of(const CallResult& result) {
  if (!result.response) return fmt::format("no answer ({})", result.cause);
  return fmt::format("{} in {} ms, which means {}{}{}", result.status(),
                     std::chrono::round<Duration>(result.ended - result.started).count(),
                     name_of(result.meaning), result.cause.empty() ? "" : ": ", result.cause);
}

std::string excerpt_of(const CallResult& result) {
  constexpr std::size_t kLongest = 300;
  if (!result.response) return "";
  const auto response = in_utf8(result.response);
  std::string excerpt;
  for (const char c : trimmed(response->body, " \t\r\n")) {
    const bool is_space = c == ' ' || c == '\t' || c == '\r' || c == '\n';
    const bool starts_character = (static_cast<unsigned char>(c) & 0xC0U) != 0x80;
    if (excerpt.size() >= kLongest && starts_character) return excerpt + "...";
    if (!is_space || !excerpt.ends_with(' ')) excerpt += is_space ? ' ' : c;
  }
  return excerpt;
}

void Report::ok(std::string_view step, std::string_view what) {
  line("ok", step, what);
}

void Report::warn(std::string_view step, const std::string& what) {
  if (std::ranges::count(warnings_, what) > 0) return;
  line("WARN", step, what);
  warnings_.push_back(what);
}

bool Report::wrong(std::string_view step, std::string_view advice) {
  line("WRONG", step, advice);
  is_well_ = false;
  return false;
}

bool Report::wrong(std::string_view step, const CallResult& result, std::string_view advice) {
  wrong(step, outcome_of(result));
  if (const std::string excerpt = excerpt_of(result); !excerpt.empty()) line("", "", "It says: " + excerpt);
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
