#include "fixture.hpp"

namespace order_proxy::test {
namespace {

using SubmitAsync = SubmitRig;

TEST_F(SubmitAsync, LetsNoSlowOrderHoldUpTheRest) {
  proxy.start({{"settle", "1m"}});
  legacy.script("POST", "PO-1", {.after = kHeld});
  legacy.script("POST", "PO-2", {.after = kHeld});
  Process process(command(orders(30), {"--async", "--concurrency", "1"}));
  ASSERT_TRUE(has_results("placed", 28));
  ASSERT_TRUE(arrives("POST", "PO-1") && arrives("POST", "PO-2"));
  legacy.release();
  EXPECT_EQ(process.wait().status, 0);
  expect_placed(30);
  EXPECT_EQ(legacy.count(), 30);
}

TEST_F(SubmitAsync, OutlivesAKilledProxyAndAFullQueue) {
  proxy.start({{"deadline", "3s"}, {"settle", "3s"}, {"max-queued", "40"}});
  legacy.script("POST", "PO-7", {.after = kHeld});
  Process process(command(orders(60), {"--async", "--concurrency", "8"}));
  ASSERT_TRUE(arrives("POST", "PO-7"));
  proxy.kill();
  proxy.start();
  EXPECT_EQ(process.wait(2min).status, 0);
  expect_placed(60);
}

TEST_F(SubmitAsync, TakesTheLegacysOwn202ForDone) {
  proxy.start();
  legacy.script("POST", "PO-1",
                {.status = 202, .body = R"({"reference":"PO-1","state":"queued","final":false})"});
  EXPECT_EQ(submit(orders(1)).status, 0);
  const std::string first_hand = read_file(results_path);
  folder.write("results.jsonl", "");
  EXPECT_EQ(submit(orders(1), {"--async"}).status, 0);
  EXPECT_EQ(read_file(results_path), first_hand);
}

TEST_F(SubmitAsync, DoesNotUndoACancellationUnlessAsked) {
  proxy.start();
  legacy.go_down();
  {
    const Process killed(command(orders(2), {"--async"}));
    ASSERT_TRUE(has_results("accepted", 2));
  }
  ASSERT_TRUE(eventually([&] { return proxy.cancel("PO-2").status == 204; }));
  legacy.come_up();
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(submit(orders(2), {"--async"}).status, 1);
    EXPECT_EQ(outcomes(), "placed dropped");
  }
  EXPECT_EQ(legacy.count("POST", "PO-2"), 0);
  EXPECT_EQ(submit(orders(2), {"--async", "--resend-dropped"}).status, 0);
  expect_placed(2);
}

TEST_F(SubmitAsync, TellsRejectedFromGivenUpFromStuck) {
  proxy.start({{"max-attempts", "1"}});
  legacy.script("POST", "PO-1", {.refuse = 422, .body = R"({"error":"no stock"})"});
  legacy.script("POST", "PO-2", {.status = 500});
  legacy.script("POST", "PO-3", {.status = 500});
  legacy.script("DELETE", "PO-3", {.refuse = 400});
  EXPECT_EQ(submit(orders(3), {"--async"}).status, 3);
  EXPECT_EQ(outcomes(), "rejected dropped unresolved");
  EXPECT_EQ(results().at(0)["answer"]["error"], "no stock");
  EXPECT_TRUE(contains(results().at(2)["detail"].text(), "stuck"));
}

TEST_F(SubmitAsync, DoesNotTakeACorrectionsFateForThatOfItsOwnOrder) {
  proxy.start();
  legacy.script("POST", "PO-1", {.after = kHeld, .refuse = 422});
  {
    const Process killed(command(orders(1), {"--async"}));
    ASSERT_TRUE(has_results("accepted", 1));
    ASSERT_TRUE(arrives("POST", "PO-1"));
  }
  legacy.release();
  ASSERT_EQ(proxy.persist({.reference = "PO-1", .quantity = 2}).status, 201);
  EXPECT_EQ(submit(orders(1), {"--async"}).status, 1);
  EXPECT_EQ(outcomes(), "rejected");
}

}  // namespace
}  // namespace order_proxy::test
