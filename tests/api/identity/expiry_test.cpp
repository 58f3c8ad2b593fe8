// Orders that outlive the token that they came with.
#include "support/postgresql.hpp"
#include "support/tokens.hpp"

namespace order_proxy::test {
namespace {

class Expiry : public TokenRig {
 protected:
  int count(const std::string& state) const {
    const auto orders = Json::parse_lines(proxy.ledger({"list", "--format", "jsonl", "--limit", "1000"}).out);
    return static_cast<int>(
        std::ranges::count_if(orders, [&](const Json& order) { return order["state"] == state; }));
  }
};

TEST_F(Expiry, RejectsNoneOfThreeHundredQueuedOrders) {
  proxy.start({{"consumer-header", "X-Consumer"}});
  const Headers acme{{"X-Consumer", "acme"}, {"Prefer", "respond-async"}};
  take_only("Bearer new");
  for (int n = 0; n < 300; ++n)
    ASSERT_EQ(proxy.post(order(std::to_string(n), "Bearer old", acme)).status, 202);
  ASSERT_TRUE(eventually([&] { return legacy.count("POST") == 300 && count("queued") == 300; }));
  EXPECT_EQ(proxy.get("/v2/order/7", order("", "Bearer old", acme).headers).json()["awaits_credential"],
            true);

  EXPECT_TRUE(contains(proxy.ledger({"show", "7"}).out, "a new credential of acme"));
  EXPECT_TRUE(eventually([&] {
    return call(proxy.admin_port(), {.target = "/api/status"})
               .json()["ledger"]["awaited_credentials"]
               .dump() == R"([{"consumer":"acme","orders":300,"resource":"order"}])";
  }));

  EXPECT_EQ(proxy.get("/v2/order/other", order("", "Bearer new", acme).headers).status, 404);
  EXPECT_TRUE(eventually([&] { return count("confirmed") == 300; }));
  EXPECT_EQ(legacy.orders().size(), 300U);
  EXPECT_EQ(legacy.count("POST"), 600);
}

TEST_F(Expiry, LeavesATokenInTheLedgerOnlySealedAndOnlyWhileItIsNeeded) {
  proxy.start(verifying());
  const auto stored = [&] {
    return run({{"sqlite3", "-cmd", ".timeout 10000", proxy.ledger_location(),
                 "SELECT count(*) FROM credentials"}})
        .out;
  };
  legacy.go_down();
  ASSERT_EQ(hand_over("PO-1", Token{}.bearer()).status, 202);
  const std::string newest = Token{}.bearer();
  ASSERT_EQ(ask("GET", "PO-1", newest).status, 200);
  ASSERT_TRUE(eventually([&] { return stored() == "1\n"; }));
  const std::string signature = newest.substr(newest.rfind('.'));
  for (const char* suffix : {"", "-wal"})
    EXPECT_EQ(read_file(proxy.ledger_location() + suffix).find(signature), std::string::npos);

  ASSERT_LT(ask("DELETE", "PO-1", newest).status, 300);
  EXPECT_TRUE(eventually([&] { return stored() == "0\n"; }));
  EXPECT_FALSE(contains(proxy.log(), signature));
}

TEST_F(Expiry, IsMadeGoodByARequestToAnotherReplica) {
  const Postgresql server;
  Proxy other(legacy);
  for (Proxy* replica : {&proxy, &other}) {
    server.serve(*replica);
    replica->set(verifying()).start();
  }
  const std::string fresh = Token{}.bearer();
  legacy.go_down();
  take_only(fresh);
  ASSERT_EQ(hand_over("PO-1", Token{}.bearer()).status, 202);
  ASSERT_TRUE(eventually([&] { return server.sql("SELECT count(*) FROM credentials") == "1"; }));
  const std::string since = server.sql("SELECT since FROM credentials");
  ASSERT_EQ(other.get("/v2/order/other", {{"Authorization", fresh}}).status, 404);
  ASSERT_TRUE(eventually([&] { return server.sql("SELECT since FROM credentials") != since; }));
  other.stop();

  legacy.come_up();
  EXPECT_TRUE(eventually([&] { return count("confirmed") == 1; }));
  EXPECT_TRUE(eventually([&] { return server.sql("SELECT count(*) FROM credentials") == "0"; }));
}

}  // namespace
}  // namespace order_proxy::test
