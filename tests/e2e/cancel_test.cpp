// DELETE /v2/order/{reference}.
#include "support/rig.hpp"

namespace order_proxy::test {
namespace {

using Cancel = Rig;

TEST_F(Cancel, FreesAConfirmedReferenceForACorrection) {
  proxy.start();
  ASSERT_EQ(proxy.post({"PO-1"}).outcome(), "201");
  EXPECT_EQ(proxy.cancel("PO-1").outcome(), "204");
  EXPECT_TRUE(legacy.orders().empty());
  EXPECT_EQ(proxy.cancel("PO-1").outcome(), "204");
  EXPECT_EQ(legacy.count("DELETE"), 1);
  EXPECT_EQ(proxy.post({.reference = "PO-1", .quantity = 2}).json()["id"], 1002);
}

TEST_F(Cancel, NeverTouchesAnOrderThatTheLedgerDoesNotKnow) {
  proxy.start();
  legacy.place(kAcme, "PO-1");
  EXPECT_EQ(proxy.cancel("PO-1").outcome(), "404 not-found");
  EXPECT_EQ(legacy.count(), 0);
}

TEST_F(Cancel, WaitsForAnOpenPostAndThenPurgesIt) {
  proxy.start();
  legacy.script("POST", "PO-1", {.before = kHeld});
  Connection consumer = proxy.begin({"PO-1"});
  ASSERT_TRUE(arrives("POST", "PO-1"));
  EXPECT_EQ(proxy.cancel("PO-1").outcome(), "202");
  EXPECT_EQ(legacy.count("DELETE"), 0);

  legacy.release();
  EXPECT_EQ(consumer.receive().outcome(), "503 order-busy");
  EXPECT_EQ(proxy.await("PO-1", "compensated"), "compensated");
  EXPECT_TRUE(legacy.orders().empty());
  EXPECT_EQ(legacy.count("POST"), 1);
}

TEST_F(Cancel, TakesAQueuedOrderOffTheQueueForGood) {
  proxy.start();
  legacy.script("POST", "PO-1", {.refuse = 429, .headers = {{"Retry-After", "3600"}}});
  proxy.post({.reference = "PO-1", .headers = {{"Prefer", "respond-async"}}});
  ASSERT_TRUE(arrives("POST", "PO-1"));
  ASSERT_EQ(proxy.await("PO-1", "queued"), "queued");
  EXPECT_EQ(proxy.cancel("PO-1").outcome(), "204");

  // This one is always about to be tried again, so its cancellation may have to wait for a POST. It is
  // another consumer's, since the first has been told to wait for an hour.
  legacy.otherwise([](const Call&) { return Fault{.refuse = 429}; });
  proxy.post({.reference = "PO-2", .client = kGlobex, .headers = {{"Prefer", "respond-async"}}});
  ASSERT_TRUE(arrives("POST", "PO-2"));
  ASSERT_TRUE(eventually([&] { return proxy.cancel("PO-2", kGlobex).status == 204; }));
  const int calls = legacy.count();

  proxy.kill();
  proxy.start();
  EXPECT_EQ(proxy.status("PO-1").json()["final"], true);
  EXPECT_TRUE(throughout(3s, [&] { return legacy.count() == calls; }));
}

TEST_F(Cancel, ThatTheLegacyRefusesLeavesTheOrderConfirmed) {
  proxy.start();
  ASSERT_EQ(proxy.post({"PO-1"}).outcome(), "201");
  legacy.script("DELETE", "PO-1", {.refuse = 409, .body = R"({"error":"shipped"})"});
  const Reply refused = proxy.cancel("PO-1");
  EXPECT_EQ(refused.outcome(), "409");
  EXPECT_EQ(refused.json()["error"], "shipped");
  EXPECT_EQ(proxy.post({"PO-1"}).json()["id"], 1001);
}

TEST_F(Cancel, ThatIsRefusedAfterADoubtfulDeleteNeedsAnOperator) {
  proxy.start();
  ASSERT_EQ(proxy.post({"PO-1"}).outcome(), "201");
  legacy.script("DELETE", "PO-1", {.refuse = 500});
  legacy.script("DELETE", "PO-1", {.refuse = 409});
  EXPECT_EQ(proxy.cancel("PO-1").outcome(), "202");
  EXPECT_EQ(proxy.await("PO-1", "stuck"), "stuck");
}

TEST_F(Cancel, SurvivesACrash) {
  proxy.start(kShortWindow);
  legacy.script("POST", "PO-1", {.after = kHeld});
  proxy.post({.reference = "PO-1", .headers = {{"Prefer", "respond-async"}}});
  ASSERT_TRUE(arrives("POST", "PO-1"));
  ASSERT_EQ(proxy.cancel("PO-1").outcome(), "202");
  proxy.kill();

  proxy.start();
  EXPECT_EQ(proxy.await("PO-1", "compensated"), "compensated");
  EXPECT_TRUE(legacy.orders().empty());
  EXPECT_EQ(legacy.count("POST"), 1);
}

}  // namespace
}  // namespace order_proxy::test
