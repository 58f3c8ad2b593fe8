#include <gtest/gtest.h>

#include "commands/submit/result.hpp"
#include "commands/submit/splitter.hpp"

namespace order_proxy::submit {
namespace {

// Each entry as "line:bytes", or "line!" for a flaw. How the text is divided must not matter.
std::string split(std::string_view text) {
  std::vector<std::string> outcomes;
  for (const std::size_t step : {std::size_t{1}, text.size()}) {
    Splitter splitter;
    for (std::size_t at = 0; at < text.size(); at += step) splitter.take(text.substr(at, step));
    splitter.finish();
    std::string& all = outcomes.emplace_back();
    for (const Entry& entry : splitter.entries) {
      all += std::to_string(entry.line) + (entry.flaw.empty() ? ":" + entry.bytes : "!") + " ";
    }
  }
  EXPECT_EQ(outcomes[0], outcomes[1]);
  return outcomes[0];
}

TEST(Splitter, CutsLinesHoweverTheyEnd) {
  EXPECT_EQ(split(""), "");
  EXPECT_EQ(split("\xEF\xBB\xBF{}\r\n\r\n \t\n {\"a\":1} \r\xEF\xBB\xBF{}"), "1:{} 4:{\"a\":1} 5:{} ");
  EXPECT_EQ(split("{},\n{}, \n{}"), "1:{} 2:{} 3:{} ");
  EXPECT_EQ(split("{\"a\n[1,\n{}\n"), "1:{\"a 2:[1, 3:{} ");
}

TEST(Splitter, CutsArraysOnlyBetweenTheirElements) {
  EXPECT_EQ(split("\xEF\xBB\xBF\n[ ]\n"), "");
  EXPECT_EQ(split(R"([{"a":[1,{}]},"],\"\\",])"), R"(1:{"a":[1,{}]} 1:"],\"\\" )");
  EXPECT_EQ(split("[\n {\n }\n]\n[{}]"), "2:{\n } 5:{} ");
}

TEST(Splitter, ReadsNoFurtherThanAnArrayHoldsTogether) {
  EXPECT_EQ(split("[{},\n{\"items\":{\"a\":1}],{\"b\":2}},\n{}]"), "1:{} 2! ");
  EXPECT_EQ(split("[{},\n{\"a\":\"b},\n{}]"), "1:{} 2! ");
  EXPECT_EQ(split("[{},\n{\"a\":"), "1:{} 2! ");
  EXPECT_EQ(split("[{},\n{}\n"), "1:{} 2:{} 3! ");
}

TEST(Splitter, RefusesWhatWouldBeNothingButBadLines) {
  using namespace std::string_view_literals;
  for (const auto text : {"{\n \"a\": 1\n}\n"sv, "// export\n[\n{}\n]"sv, "{\"orders\": [\n{}\n]}"sv,
                          "\xFF\xFE{\0}\0\n\0"sv, "\xFE\xFF\0{\0}\0\n"sv}) {
    EXPECT_THROW(split(text), std::runtime_error) << text;
  }
}

TEST(ResultLine, GivesBackTheBytesOfTheDeepestAnswer) {
  const std::string answer =
      std::string(kMaxNesting, '[') + R"( 1.50, "}\"," )" + std::string(kMaxNesting, ']');
  const auto result = parse_result(to_line({.order = 1, .outcome = Ending::placed, .answer = answer}));
  ASSERT_TRUE(result);
  EXPECT_EQ(result->answer, answer);
  EXPECT_EQ(result->reference, "");
}

}  // namespace
}  // namespace order_proxy::submit
