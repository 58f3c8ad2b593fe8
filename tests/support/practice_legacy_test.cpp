// Every other test trusts the practice legacy to misbehave exactly as it is told.
#include "support/certificates.hpp"
#include "support/rig.hpp"

namespace order_proxy::test {
namespace {

Request creation(const std::string& reference, const std::string& client = kAcme) {
  return Order{.reference = reference, .client = client, .target = "/v1/service/order"}.request();
}

class PracticeLegacy : public Rig {
 protected:
  Reply create(const std::string& reference, const std::string& client = kAcme) {
    return call(legacy.port(), creation(reference, client));
  }

  int ask(const std::string& method, const std::string& path, const std::string& client = kAcme) {
    return call(legacy.port(), {method, "/v1/service/order/" + path, {{"X-Api-Key", client}}}).status;
  }
};

TEST_F(PracticeLegacy, KeepsReferencesUniquePerClientKey) {
  EXPECT_EQ(create("a/b c").json()["id"], 1001);
  EXPECT_EQ(create("a/b c").status, 409);
  EXPECT_EQ(ask("DELETE", "a%2Fb%20c", kGlobex), 404);
  EXPECT_EQ(create("a/b c", kGlobex).json()["id"], 1002);
  EXPECT_EQ(ask("GET", "a%2Fb%20c"), 200);
  EXPECT_EQ(ask("DELETE", "a%2Fb%20c"), 204);
  EXPECT_EQ(ask("GET", "a%2Fb%20c"), 404);
  EXPECT_EQ(ask("DELETE", "by-id/1002", kGlobex), 204);
  EXPECT_TRUE(legacy.orders().empty());
}

TEST_F(PracticeLegacy, FinishesAHeldCallWhoseCallerHasGone) {
  legacy.script("POST", "PO-1", {.before = kHeld});
  Connection caller(legacy.port());
  caller.send(creation("PO-1"));
  ASSERT_TRUE(arrives("POST", "PO-1"));
  caller.hang_up();
  EXPECT_EQ(ask("GET", "PO-1"), 404);
  legacy.release();
  EXPECT_TRUE(eventually([&] { return legacy.id_of("PO-1").has_value(); }));
}

TEST_F(PracticeLegacy, WorksOnBehindAGatewayError) {
  legacy.script("POST", "PO-1", {.before = kHeld, .gateway = 504});
  EXPECT_EQ(create("PO-1").status, 504);
  EXPECT_FALSE(legacy.id_of("PO-1"));
  legacy.release("PO-1");
  EXPECT_TRUE(eventually([&] { return legacy.id_of("PO-1").has_value(); }));
}

TEST_F(PracticeLegacy, FailsWithOrWithoutAnEffect) {
  legacy.script("POST", "PO-1", {.refuse = 503});
  legacy.script("POST", "PO-1", {.status = 500});
  EXPECT_EQ(create("PO-1").status, 503);
  EXPECT_EQ(create("PO-1").status, 500);
  EXPECT_EQ(create("PO-1").status, 409);
}

TEST_F(PracticeLegacy, LosesAnswersButNotOrders) {
  for (const Loss loss : {Loss::connection, Loss::answer, Loss::headers, Loss::body}) {
    const std::string reference = "PO-" + std::to_string(static_cast<int>(loss));
    legacy.script("POST", reference, {.lose = loss});
    EXPECT_EQ(create(reference).status, 0);
    EXPECT_EQ(ask("GET", reference), 200);
  }
  legacy.script("POST", "PO-9", {.lose = Loss::silence});
  Connection caller(legacy.port());
  caller.send(creation("PO-9"));
  EXPECT_FALSE(caller.closes(200ms));
  EXPECT_EQ(caller.receive(0ms).status, 0);
}

TEST_F(PracticeLegacy, ComesBackOnTheSamePort) {
  Connection caller(legacy.port());
  caller.send(creation("PO-1"));
  EXPECT_EQ(caller.receive().status, 201);
  legacy.go_down();
  EXPECT_TRUE(caller.closes());
  EXPECT_FALSE(Connection(legacy.port()).send("GET"));
  legacy.come_up();
  EXPECT_EQ(create("PO-1").status, 409);
}

TEST_F(PracticeLegacy, DumpsItsOrdersAsCsv) {
  create("PO-1");
  create("say \"when\", please");
  EXPECT_EQ(call(legacy.port(), {"GET", "/orders.csv"}).body,
            "reference,legacy_id\nPO-1,1001\n\"say \"\"when\"\", please\",1002\n");
}

TEST(PracticeLegacyTls, CanDemandAClientCertificate) {
  const Authority authority;
  const KeyPair server = authority.issue("legacy");
  const KeyPair client = authority.issue("client");
  const Legacy legacy({.tls = {{server.certificate, server.key, authority.certificate()}}});
  Words curl{"curl", "-sS", "--cacert", authority.certificate(), "-d", R"({"orderRef":7})", legacy.url()};
  EXPECT_NE(run({curl}).status, 0);
  curl.insert(curl.end(), {"--cert", client.certificate, "--key", client.key});
  EXPECT_EQ(Json::parse(run({curl}).out)["orderRef"], "7");
}

TEST(PracticeLegacyProgram, FailsTheSameCallsForTheSameSeed) {
  const auto statuses = [](const std::string& seed) {
    const ReservedPort port;
    Process program({{built("practice-legacy"), "--port", std::to_string(port.number()), "--failing", "0.3",
                      "--losing", "0.3", "--seed", seed}});
    EXPECT_TRUE(eventually([&] { return !program.out().empty(); })) << program.err();
    std::vector<int> seen(40);
    for (int i = 0; i < 40; ++i) seen[i] = call(port.number(), creation(std::to_string(i))).status;
    return seen;
  };
  const std::vector<int> first = statuses("1");
  EXPECT_EQ(std::set(first.begin(), first.end()), (std::set{0, 201, 500}));
  EXPECT_EQ(statuses("1"), first);
  EXPECT_NE(statuses("2"), first);
}

}  // namespace
}  // namespace order_proxy::test
