// `init` and `check` against legacies with the habits of real ones. tests/frameworks has the real ones.
#pragma once

#include <algorithm>

#include "support/operator.hpp"

namespace order_proxy::test {

class Init : public testing::Test {
 protected:
  void start(const Words& habits) {
    Words words{"python3", in_checkout("tests/commands/init/habits.py"), std::to_string(port.number())};
    words.insert(words.end(), habits.begin(), habits.end());
    legacy.emplace(Command{words});
    ASSERT_TRUE(eventually([&] { return !state().missing(); })) << legacy->err();
  }

  Json state() const { return call(port.number(), {.target = "/state"}).json(); }
  std::string url() const { return "http://" + port.address() + "/orders"; }

  Words words_of(const std::string& name, const Words& more) const {
    Words words{built("order-proxy"), name, "--sample", folder.write("order", sample), "--header", header};
    words.insert(words.end(), more.begin(), more.end());
    for (const std::string& canary : canaries) words.insert(words.end(), {"--canary", canary});
    return words;
  }

  Output command(const std::string& name, const Words& more, const std::string& input = "y\n") const {
    Output output = run({words_of(name, more), {}, input}, 2min);
    EXPECT_EQ(state()["intact"].dump(), "true") << "an order was changed that is no canary";
    return output;
  }

  Output init(Words more = {}, const std::string& input = "y\n") const {
    more.insert(more.end(), {"--legacy-url", url() + url_ending});
    for (const std::string& pointer : reference) more.insert(more.end(), {"--reference", pointer});
    Output output = command("init", more, input);
    if (std::ranges::count(more, "--delete-url") == 0) {
      EXPECT_EQ(state()["unseen"].dump(), "[]") << "a DELETE went where no GET had just shown the canary";
    }
    return output;
  }

  Output check(const std::string& toml, Words more = {}) const {
    more.insert(more.end(), {"--config", folder.write("order-proxy.toml", toml)});
    return command("check", more);
  }

  /// Expects that `init` writes these lines, that `check` agrees, and that no canary is left.
  std::string expect_settings(const Words& lines, const Words& more = {}) const {
    const Output output = init(more);
    EXPECT_EQ(output.status, 0) << output;
    for (const std::string& line : lines) EXPECT_TRUE(contains(output.out, line));
    EXPECT_EQ(output.out.find("\natomic-create"), std::string::npos);
    EXPECT_TRUE(ends(check(output.out), 0, "The settings fit"));
    EXPECT_EQ(state()["left"].dump(), "[]");
    return output.out;
  }

  /// Expects that `init` fails in these words, prints no settings, and names each canary that is left.
  void expect_failure(std::string_view words, std::size_t canaries_left, const Words& more = {}) const {
    const Output output = init(more);
    EXPECT_TRUE(ends(output, 1, words));
    EXPECT_EQ(output.out, "");
    const std::vector<Json> orders = state()["left"].items();
    EXPECT_EQ(orders.size(), canaries_left);
    for (const Json& order : orders) EXPECT_TRUE(contains(output.err, "The test order " + order.text()));
  }

  /// The settings with the first line that holds these words turned into a comment.
  static std::string without(std::string toml, const std::string& words) {
    return toml.insert(toml.rfind('\n', toml.find(words)) + 1, "#");
  }

  Words given(const std::string& toml) const { return {"--config", folder.write("given.toml", toml)}; }

  std::string sample = R"({"orderRef": "PO-1", "quantity": 2})";
  std::string header = "X-Api-Key: a";
  std::string url_ending;  ///< What `init` is given after the URL of the orders.
  Words canaries;
  Words reference{"/orderRef"};
  TempFolder folder;
  ReservedPort port;
  std::optional<Process> legacy;
};

}  // namespace order_proxy::test
