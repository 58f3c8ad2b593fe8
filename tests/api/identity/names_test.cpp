// An operator's names for consumers that are known by their keys, and the move from there to tokens.
#include "support/postgresql.hpp"
#include "support/tokens.hpp"

namespace order_proxy::test {
namespace {

class Names : public TokenRig {
 protected:
  std::vector<Json> listed(Words filter = {}) const {
    filter.insert(filter.begin(), {"list", "--format", "jsonl"});
    return Json::parse_lines(proxy.ledger(filter).out);
  }
  // Returns the id of its consumer.
  std::string place(const Order& order, const std::string& outcome = "201") const {
    EXPECT_EQ(proxy.post(order).outcome(), outcome);
    std::map<std::string, std::string> by_age;
    for (const Json& one : listed()) by_age[one["id"].text()] = one["consumer"].text();
    return by_age.empty() ? "" : by_age.rbegin()->second;
  }
};

TEST_F(Names, StandWhereverTheDigestDid) {
  proxy.start();
  const std::string id = place({.reference = "PO-1", .key = "k", .headers = {{"Batch-Id", "b"}}});
  legacy.go_down();
  ASSERT_EQ(proxy.post({.reference = "PO-2", .headers = {{"Prefer", "respond-async"}}}).status, 202);
  proxy.stop();
  legacy.come_up();
  proxy.start({{"consumer-name", "Acme Ltd = " + id}});

  EXPECT_EQ(proxy.post({"PO-1", kAcme, "k"}).header("Idempotent-Replayed"), "true");
  EXPECT_EQ(proxy.post({"PO-3", kAcme, "k"}).outcome(), "422 key-reused");
  EXPECT_EQ(proxy.await("PO-2", "confirmed"), "confirmed");
  EXPECT_EQ(listed({"--consumer", "Acme Ltd"}).size(), 2U);
  EXPECT_TRUE(contains(proxy.ledger({"batches"}).out, "Acme Ltd"));
  EXPECT_TRUE(has_logged(R"("consumer":"Acme Ltd")"));
  EXPECT_EQ(proxy.ledger({"verify"}).status, 0);

  proxy.stop();
  proxy.unset("consumer-name").start();
  EXPECT_EQ(proxy.state("PO-1"), "confirmed");
}

TEST_F(Names, JoinTheKeysOfOneClientAndKeepItsConfirmedOrder) {
  proxy.start();
  const std::string old_id = place({"PO-1", "old"});
  const std::string new_id = place({"PO-1", "new"}, "409");
  proxy.stop();
  proxy.start({{"consumer-name", "acme=" + new_id}});
  proxy.stop();
  proxy.unset("consumer-name").start({{"consumer-name", "acme=" + old_id}});
  for (const char* key : {"old", "new"}) EXPECT_EQ(proxy.post({"PO-1", key}).json()["id"], 1001);
  EXPECT_EQ(proxy.ledger({"verify"}).status, 0);
}

TEST_F(Names, ChangeOnlyWhenThatIsSaid) {
  proxy.start();
  const std::string id = place({"PO-1"});
  proxy.stop();
  const Output with_key = proxy.refusal({{"consumer-name", std::string("acme=") + kAcme}});
  EXPECT_TRUE(ends(with_key, 2, "is no consumer's id"));
  EXPECT_FALSE(contains(with_key.err, kAcme));
  EXPECT_TRUE(ends(proxy.refusal({{"consumer-name", id + "=acme"}}), 2, "expected NAME=ID"));

  proxy.start({{"consumer-name", "amce=" + id}});
  proxy.stop();
  proxy.unset("consumer-name");
  EXPECT_TRUE(ends(proxy.refusal({{"consumer-name", "acme=" + id}}), 2, "also give 'acme=amce'"));
  proxy.start({{"consumer-name", "acme=" + id}, {"consumer-name", "acme=amce"}});
  EXPECT_EQ(proxy.state("PO-1"), "confirmed");
  EXPECT_EQ(listed().at(0)["consumer"], "acme");
}

TEST_F(Names, CarryEarlierOrdersOverToTokens) {
  proxy.start({{"client-key-header", "X-Api-Key"}, {"reference-scope", "consumer"}});
  const std::string id = place({"PO-1"});
  proxy.stop();
  proxy.unset("client-key-header").set(verifying());
  EXPECT_TRUE(ends(proxy.refusal(), 2, "--consumer-name"));

  proxy.start({{"consumer-name", "acme=" + id}});
  EXPECT_EQ(proxy.post(order("PO-1", Token{}.bearer())).header("Idempotent-Replayed"), "true");
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Names, ThatAreNotGivenLeaveEarlierOrdersProtected) {
  proxy.start();
  place({"PO-1"});
  proxy.stop();
  proxy.start(verifying());
  legacy.script("POST", "PO-1", {.status = 500});
  const std::string bearer = Token{}.bearer();
  proxy.post(order("PO-1", bearer));
  EXPECT_TRUE(reaches("PO-1", "stuck", bearer));
  EXPECT_EQ(legacy.count("DELETE"), 0);
}

TEST_F(Names, AreNotGivenBehindTheBackOfAnotherReplica) {
  const Postgresql server;
  Proxy other(legacy);
  for (Proxy* replica : {&proxy, &other}) {
    server.serve(*replica);
  }
  proxy.start();
  const Settings named{{"consumer-name", "acme=" + place({"PO-1", kAcme, "k"})}};
  EXPECT_TRUE(ends(other.refusal(named), 2, "stop all other replicas"));
  proxy.stop();
  other.start(named);
  proxy.start(named);
  EXPECT_EQ(proxy.post({"PO-1", kAcme, "k"}).header("Idempotent-Replayed"), "true");
  EXPECT_EQ(listed({"--consumer", "acme"}).size(), 1U);
}

}  // namespace
}  // namespace order_proxy::test
