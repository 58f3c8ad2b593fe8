// A consumer that hangs up is noticed whenever it does so, and whatever bytes it leaves behind.
#include "support/rig.hpp"

namespace order_proxy::test {
namespace {

class HangUps : public Rig {
 protected:
  HangUps() {
    proxy.start({{"claim-window", "0s"}});
    legacy.script("POST", "PO-1", {.after = kHeld});
  }

  void expect_no_ghost() {
    ASSERT_TRUE(arrives("POST", "PO-1"));
    EXPECT_TRUE(throughout(500ms, [&] { return proxy.state("PO-1") == "pending"; }));
    legacy.release();
    EXPECT_EQ(proxy.await("PO-1", "compensated"), "compensated");
    EXPECT_TRUE(legacy.orders().empty());
  }
};

TEST_F(HangUps, AreNoticedWhileALargeBodyIsBeingParsed) {
  std::string body = R"({"orderRef":"PO-1","lines":[)";
  while (body.size() < 1'000'000) body += "1,";
  proxy.begin({.body = body + "1]}"}).hang_up();
  // Most likely the hang-up is known before the order could leave.
  ASSERT_TRUE(eventually([&] {
    return legacy.count() > 0 ||
           contains(call(proxy.admin_port(), {"GET", "/metrics"}).body, R"("not-sent"} 1)");
  }));
  if (legacy.count() > 0) expect_no_ghost();
}

TEST_F(HangUps, AreNoticedBehindAStrayLineEnd) {
  Connection consumer(proxy.port());
  consumer.send(Order{"PO-1"}.request().bytes() + "\r\n");
  ASSERT_TRUE(arrives("POST", "PO-1"));
  consumer.hang_up();
  expect_no_ghost();
}

TEST_F(HangUps, AreNoticedBehindMoreBytesThanTheSocketsHold) {
  Connection consumer = proxy.get_through({"PO-1"});
  EXPECT_TRUE(consumer.send(std::string(16U << 20U, 'x')));
  consumer.hang_up();
  expect_no_ghost();
}

}  // namespace
}  // namespace order_proxy::test
