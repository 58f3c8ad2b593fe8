// From the create URL alone to a batch that adds up, on real frameworks that lose and delay answers.
#include <future>
#include <sstream>
#include <thread>

#include "frameworks/back_end.hpp"
#include "support/docs.hpp"
#include "support/operator.hpp"

namespace order_proxy::test {
namespace {

constexpr int kOrders = 60;

class Framework : public Operator, public testing::WithParamInterface<const char*> {
 protected:
  Output probe(const std::string& command, const Words& more) const {
    Words words{built("order-proxy"), command, "--yes", "--sample",
                proxy.folder().write("order.json", *order("SAMPLE").body)};
    for (const auto& [name, value] : back_end.credential())
      words.insert(words.end(), {"--header", (name + ": ").append(value)});
    words.insert(words.end(), more.begin(), more.end());
    return run({words}, 2min);
  }

  Order order(const std::string& reference) const {
    return {.reference = reference,
            .client = "",
            .headers = back_end.credential(),
            .body = R"({"quantity":1,"orderRef":)" + Json::string(reference).dump() + "}"};
  }

  /// Asks until the answer is final.
  Reply settle(const Request& request) const {
    Reply reply;
    std::ignore = eventually(
        [&] {
          reply = call(proxy.port(), request);
          if (reply.status >= 500 || reply.status == 202) std::this_thread::sleep_for(200ms);
          return reply.status != 0 && reply.status != 202 && reply.status < 500;
        },
        2min);
    return reply;
  }

  /// One consumer in three never repeats, and one in five cancels. Returns whether it was told of an order.
  bool consume(int number, const std::string& reference) const {
    const Request request = order(reference).request();
    if (number % 3 == 0) return call(proxy.port(), request).status / 100 == 2;
    const Reply reply = settle(request);
    EXPECT_EQ(reply.status / 100, 2) << reference << ": " << reply;
    if (number % 5 != 0) return true;
    EXPECT_EQ(settle({"DELETE", "/v2/order/" + percent_encoded(reference), back_end.credential()}).status,
              204)
        << reference;
    return false;
  }

  void expect_batch_to_add_up() {
    proxy.unset("legacy-url").start({{"deadline", "2s"}, {"settle", "4s"}});
    back_end.set({.lost = 0.09, .delayed = 0.06, .delay = 2500ms});
    const Words forms{"PO.", "SO/2026/", "O'NEIL-", "Zoë & Co ", "PO", "50%2", "a+b?c#"};
    std::vector<std::pair<std::string, std::future<bool>>> consumers;
    for (int number = 0; number < kOrders; ++number) {
      const std::string reference = forms[number % forms.size()] + std::to_string(number / forms.size() + 1);
      consumers.emplace_back(
          reference, std::async(std::launch::async, [=, this] { return consume(number, reference); }));
      std::this_thread::sleep_for(50ms);
    }
    std::multiset<std::string> told;
    for (auto& [reference, was_told] : consumers) {
      if (was_told.get()) told.insert(reference);
    }

    EXPECT_TRUE(eventually([&] { return listed({"--state", "unsettled"}).empty(); }, 1min))
        << ledger({"list", "--state", "unsettled"});
    EXPECT_EQ(back_end.references(), told);
    EXPECT_GT(back_end.count("POST lost"), 2);
    EXPECT_GT(back_end.count("POST delayed"), 2);
    EXPECT_GT(told.size(), kOrders / 2);
  }

  BackEnd back_end{GetParam()};
};

/// The lines of a TOML text that are neither empty nor comments.
std::string entries_of(const std::string& toml) {
  std::string entries;
  std::istringstream lines(toml);
  for (std::string line; std::getline(lines, line);)
    entries += line.empty() || line.starts_with('#') || line.starts_with("  #") ? "" : line + "\n";
  return entries;
}

TEST_P(Framework, EndsWithExactlyTheOrdersThatConsumersWereToldOf) {
  const Output init = probe("init", {"--legacy-url", back_end.url(), "--reference", "/orderRef"});
  ASSERT_EQ(init.status, 0) << init;
  const std::string settings = proxy.folder().write("order-proxy.toml", init.out);
  EXPECT_TRUE(ends(probe("check", {"--config", settings}), 0, "The settings fit"));
  ASSERT_EQ(back_end.references().size(), 0) << "a canary is left";

  const std::string recipe = replaced(entries_of(init.out), back_end.address(), "shop.example");
  EXPECT_TRUE(contains(read_file(in_checkout("docs/recipes.md")), "```toml\n" + recipe + "```"));

  proxy.set({{"config", settings}});
  expect_batch_to_add_up();
}

INSTANTIATE_TEST_SUITE_P(Real, Framework, testing::Values("django", "feathers", "fastify", "json-server"),
                         [](const auto& test) { return replaced(test.param, "-", "_"); });

}  // namespace
}  // namespace order_proxy::test
