// Made-up keys take no more than one consumer could.
#include "support/rig.hpp"

namespace order_proxy::test {
namespace {

class MadeUpKeys : public Rig {
 protected:
  void SetUp() override {
    legacy.otherwise([](const Call& call) {
      return call.header("X-Api-Key") == kAcme ? Fault{} : Fault{.before = kHeld, .refuse = 401};
    });
  }
  static Order handed_over(const std::string& reference, const std::string& client, std::size_t padding = 0) {
    return {.client = client,
            .headers = {{"Prefer", "respond-async"}},
            .body = R"({"orderRef":")" + reference + R"(","note":")" + std::string(padding, 'x') + "\"}"};
  }
};

TEST_F(MadeUpKeys, CannotFillTheLedgerWhileTheLegacyIsDown) {
  proxy.start({{"max-stranger-bytes", "4MiB"}});
  ASSERT_EQ(proxy.post({"PO-1"}).outcome(), "201");
  legacy.go_down();
  std::vector<Connection> flood;
  flood.reserve(40);
  for (int n = 0; n < 40; ++n)
    flood.push_back(proxy.begin(handed_over(std::to_string(n), "made-up-" + std::to_string(n), 1'000'000)));
  std::map<std::string, int> outcomes;
  for (Connection& one : flood) ++outcomes[one.receive().outcome()];
  EXPECT_EQ(outcomes, (std::map<std::string, int>{{"202", 4}, {"429 queue-full", 36}}));
  EXPECT_EQ(proxy.post(handed_over("PO-2", kAcme, 1'000'000)).status, 202);
}

TEST_F(MadeUpKeys, LeaveSlotsToAConsumerThatTheLegacyKnows) {
  proxy.start();
  ASSERT_EQ(proxy.post({"PO-0"}).outcome(), "201");
  proxy.stop();
  proxy.start();
  std::vector<Connection> flood;
  flood.reserve(300);
  for (int n = 0; n < 300; ++n)
    flood.push_back(proxy.begin({std::to_string(n), "made-up-" + std::to_string(n)}));
  ASSERT_TRUE(arrives("POST", "", 15));
  for (int n = 1; n <= 20; ++n) ASSERT_EQ(proxy.post({"PO-" + std::to_string(n)}).outcome(), "201");
}

TEST_F(MadeUpKeys, LeaveTheQueueToAConsumerThatTheLegacyKnows) {
  proxy.start();
  ASSERT_EQ(proxy.post({"PO-0"}).outcome(), "201");
  for (int n = 0; n < 300; ++n)
    ASSERT_EQ(proxy.post(handed_over(std::to_string(n), "made-up-" + std::to_string(n))).status, 202);
  ASSERT_TRUE(arrives("POST", "", 15));
  for (int n = 1; n <= 20; ++n)
    ASSERT_EQ(proxy.post(handed_over("PO-" + std::to_string(n), kAcme)).status, 202);
  EXPECT_TRUE(eventually([&] { return legacy.orders().size() == 21; }));
}

}  // namespace
}  // namespace order_proxy::test
