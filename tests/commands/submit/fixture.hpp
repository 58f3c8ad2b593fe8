#pragma once

#include <algorithm>
#include <csignal>

#include "support/rig.hpp"

namespace order_proxy::test {

class SubmitRig : public Rig {
 protected:
  static std::string order(int number, int quantity = 1) {
    return R"({"orderRef":"PO-)" + std::to_string(number) + R"(","quantity":)" + std::to_string(quantity) +
           "}\n";
  }
  static std::string orders(int count) {
    std::string lines;
    for (int number = 1; number <= count; ++number) lines += order(number);
    return lines;
  }

  Command command(const std::string& input, const Words& more = {}) const {
    Words words{built("order-proxy"),
                "submit",
                folder.write("orders", input),
                "--url",
                proxy.url(),
                "--results",
                results_path,
                "--header",
                "@" + folder.write("key", credential)};
    words.insert(words.end(), more.begin(), more.end());
    return {words};
  }
  Output submit(const std::string& input, const Words& more = {}) const { return run(command(input, more)); }

  std::vector<Json> results() const { return Json::parse_lines(read_file(results_path)); }
  std::string outcomes() const {
    std::string all;
    for (const Json& result : results()) all += (all.empty() ? "" : " ") + result["outcome"].text();
    return all;
  }
  [[nodiscard]] bool has_results(const std::string& outcome, int count) const {
    return eventually([&] {
      return std::ranges::count(results(), outcome, [](const Json& r) { return r["outcome"].text(); }) >=
             count;
    });
  }
  // Each of `orders(count)` exists, and its one result, in its place, names it.
  void expect_placed(int count) const {
    const std::vector<Json> lines = results();
    ASSERT_EQ(std::ssize(lines), count);
    EXPECT_EQ(std::ssize(legacy.orders()), count);
    for (int n = 1; n <= count; ++n) {
      EXPECT_EQ(lines[n - 1]["order"], n);
      EXPECT_EQ(lines[n - 1]["outcome"], "placed");
      EXPECT_EQ(lines[n - 1]["answer"]["id"].text(), legacy.id_of("PO-" + std::to_string(n)));
    }
  }

  TempFolder folder;
  std::string results_path = folder / "results.jsonl";
  std::string credential = std::string("X-Api-Key: ") + kAcme + "\r\n";
};

}  // namespace order_proxy::test
