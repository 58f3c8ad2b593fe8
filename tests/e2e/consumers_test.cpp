// Who a consumer is, and what consumers see of each other.
#include "support/rig.hpp"

namespace order_proxy::test {
namespace {

using Consumers = Rig;

TEST_F(Consumers, NeedAClientKey) {
  proxy.start();
  EXPECT_EQ(proxy.post({"PO-1", ""}).outcome(), "401 no-client-key");
  EXPECT_EQ(proxy.get("/v2/order/PO-1").outcome(), "401 no-client-key");
  EXPECT_EQ(
      proxy.post({.reference = "PO-1", .client = "", .headers = {{"Authorization", "Bearer t"}}}).status,
      201);
}

TEST_F(Consumers, ShareNoKeysOrdersOrAnswers) {
  proxy.start();
  ASSERT_EQ(proxy.post({"PO-1", kAcme, "k"}).json()["id"], 1001);
  EXPECT_EQ(proxy.status("PO-1", kGlobex).outcome(), "404 not-found");
  EXPECT_EQ(proxy.cancel("PO-1", kGlobex).outcome(), "404 not-found");
  EXPECT_EQ(proxy.post({"PO-2", kGlobex, "k"}).json()["id"], 1002);
  EXPECT_EQ(proxy.post({"PO-1", kGlobex}).json()["id"], 1003);
}

TEST_F(Consumers, AreToldApartByEveryClientKeyHeader) {
  proxy.start({{"client-key-header", "X-Api-Key"}, {"client-key-header", "X-Tenant"}});
  ASSERT_EQ(proxy.post({.reference = "PO-1", .headers = {{"X-Tenant", "north"}}}).outcome(), "201");
  EXPECT_EQ(proxy.get("/v2/order/PO-1", {{"x-tenant", "north"}, {"x-api-key", kAcme}}).status, 200);
  EXPECT_EQ(proxy.get("/v2/order/PO-1", {{"X-Tenant", "south"}, {"X-Api-Key", kAcme}}).status, 404);
  EXPECT_EQ(proxy.get("/v2/order/PO-1", {{"X-Tenant", kAcme}, {"X-Api-Key", "north"}}).status, 404);
}

TEST_F(Consumers, AreOneForAnOpenLegacy) {
  proxy.start({{"client-key-header", "none"}});
  ASSERT_EQ(proxy.post({"PO-1", ""}).outcome(), "201");
  EXPECT_EQ(proxy.get("/v2/order/PO-1").json()["state"], "confirmed");
}

TEST_F(Consumers, ShareAFenceForReferencesThatLookAlike) {
  proxy.reloadable().start();
  legacy.script("POST", "PO-1", {.lose = Loss::answer});
  ASSERT_EQ(proxy.post({"PO-1"}).outcome(), "502 legacy-failed");

  proxy.reload(kShortDeadline);
  const Reply reply = proxy.insist({" po-1 ", kGlobex});
  EXPECT_EQ(reply.outcome(), "503 order-busy");
  EXPECT_TRUE(reply.json()["state"].missing()) << reply;
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Consumers, HaveTheirOwnFencesUnderConsumerScope) {
  proxy.start({{"settle", "1m"}, {"reference-scope", "consumer"}, {"client-key-header", "X-Api-Key"}});
  legacy.script("POST", "PO-1", {.lose = Loss::answer});
  ASSERT_EQ(proxy.post({"PO-1"}).outcome(), "502 legacy-failed");
  EXPECT_EQ(proxy.post({"PO-1", kGlobex}).outcome(), "201");
}

// One client whose token changes.
class RotatingTokens : public Rig {
 protected:
  RotatingTokens() : Rig({.one_client = true}) {}

  static Order named(const std::string& token, const Headers& names = {{"X-Consumer", "acme"}}) {
    return {.reference = "PO-1", .client = token, .headers = names};
  }
};

TEST_F(RotatingTokens, StayOneConsumerUnderTheGatewaysName) {
  proxy.start({{"consumer-header", "X-Consumer"}});
  ASSERT_EQ(proxy.post(named("old")).outcome(), "201");
  EXPECT_EQ(proxy.post(named("new")).header("Idempotent-Replayed"), "true");
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(RotatingTokens, NeedExactlyOneName) {
  proxy.start({{"consumer-header", "X-Consumer"}});
  for (const Headers& names :
       std::vector<Headers>{{}, {{"X-Consumer", ""}}, {{"X-Consumer", "acme"}, {"X-Consumer", "globex"}}}) {
    EXPECT_EQ(proxy.post(named("token", names)).outcome(), "401 no-client-key");
  }
  EXPECT_EQ(legacy.count(), 0);
}

TEST_F(RotatingTokens, NeverPurgeTheOrderOfAnEarlierToken) {
  proxy.start();
  ASSERT_EQ(proxy.post({"PO-1", "old"}).outcome(), "201");
  legacy.script("POST", "PO-1", {.status = 500});
  proxy.post({"PO-1", "new"});
  EXPECT_EQ(proxy.await("PO-1", "stuck", "new"), "stuck");
  EXPECT_EQ(legacy.count("DELETE"), 0);
  EXPECT_EQ(proxy.post({"PO-1", "old"}).json()["id"], 1001);
}

TEST_F(RotatingTokens, AreNewConsumersAndGetNoReplay) {
  proxy.start({{"lookup-url", lookup_url()}});
  ASSERT_EQ(proxy.post({"PO-1", "old"}).outcome(), "201");
  EXPECT_EQ(proxy.post({"PO-1", "new"}).outcome(), "409 reference-in-use");
  EXPECT_EQ(proxy.post({.reference = "PO-1", .client = "new", .quantity = 2}).outcome(),
            "409 reference-in-use");
  EXPECT_EQ(legacy.count("POST"), 1);
}

TEST_F(RotatingTokens, FreeAnOrderWhoseOwnTokenExpired) {
  proxy.start({{"consumer-header", "X-Consumer"}});
  legacy.script("POST", "PO-1", {.status = 500});
  legacy.otherwise(
      [](const Call& call) { return Fault{.refuse = call.header("X-Api-Key") == "old" ? 401 : 0}; });
  proxy.post(named("old"));
  ASSERT_TRUE(eventually([&] {
    return proxy.get("/v2/order/PO-1", named("old").request().headers).json()["state"] == "stuck";
  }));

  EXPECT_EQ(proxy.persist(named("new")).json()["id"], 1002);
  EXPECT_EQ(legacy.orders().size(), 1U);
}

}  // namespace
}  // namespace order_proxy::test
