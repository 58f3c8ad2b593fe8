// The manual says of each setting what its declaration says.
#include "config/declarations.hpp"

#include "support/docs.hpp"
#include "support/rig.hpp"
#include "util/http/headers.hpp"

namespace order_proxy::test {
namespace {

TEST(Declarations, EachHaveARowInTheManualUnderTheirGroupAndWithTheirDefault) {
  const std::string page = replaced(read_file(in_checkout("docs/settings.md")), "`", "");
  std::map<std::string, std::pair<std::string, std::string>, std::less<>> rows;  // group and default, by flag
  std::string group;
  for (const std::string_view line : split(page, '\n')) {
    if (line.starts_with("## ")) group = line.substr(3);
    if (!line.starts_with("| --")) continue;
    const auto cells = split(line, '|');
    for (const auto flag : split(cells.at(0), ','))
      rows.emplace(flag.substr(2), std::pair{group, cells.at(1)});
  }
  for (const Declaration& declaration : declarations()) {
    const auto row = rows.find(declaration.name);
    ASSERT_NE(row, rows.end()) << declaration.name;
    EXPECT_EQ(row->second.first, declaration.group) << declaration.name;
    EXPECT_TRUE(contains(row->second.second, declaration.value.fallback)) << declaration.name;
  }
}

TEST(Declarations, PutTheMainSettingsFirstInTheHelp) {
  const std::string help = run({{built("order-proxy"), "serve", "--help"}}).out;
  EXPECT_LT(help.find("--listen "), help.find("More about the legacy"));
  EXPECT_LT(help.find("Rarely needed"), help.find("--breaker-failures "));
  EXPECT_EQ(std::ranges::count(declarations(), "Main settings", &Declaration::group), 13);
}

}  // namespace
}  // namespace order_proxy::test
