// Each of these is a request, or a client, that Pistache by itself handles badly.
#include "admin_rig.hpp"

namespace order_proxy::test {
namespace {

class Guards : public AdminRig {
 protected:
  Guards() { proxy.start(); }

  Reply send(const std::string& bytes) const {
    Connection connection(proxy.admin_port());
    connection.send(bytes);
    return connection.receive();
  }

  // A thread that spins would use a core's worth, and never let the service be this quiet.
  [[nodiscard]] bool comes_to_rest() {
    return eventually([&] {
      const auto before = proxy.process().cpu_time();
      return throughout(500ms, [&] { return proxy.process().cpu_time() - before < 50ms; });
    });
  }
};

TEST_F(Guards, AChunkMayBeSplitAnywhere) {
  Connection connection(proxy.admin_port());
  connection.send(
      "POST /api/resolve?state=stuck HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
      "Transfer-Encoding: chunked\r\n\r\n11\r\n{\"verdict\":\"gone\"\r");
  EXPECT_EQ(get("/metrics").status, 200);
  EXPECT_TRUE(comes_to_rest());
  connection.send("\ne\r\n,\"reason\":\"x\"}\r\n0\r\n\r\n");
  EXPECT_EQ(connection.receive().outcome(), "200");
}

TEST_F(Guards, TheRestOfARefusedBodyIsNoRequest) {
  std::string body;
  while (body.size() < 1'000'000) body += Request{"GET", "/metrics"}.bytes();
  Connection connection(proxy.admin_port());
  connection.send(Request{"POST", "/api/resolve", kJson, body});
  EXPECT_EQ(connection.receive().outcome(), "413 too-large");
  EXPECT_EQ(connection.receive().status, 0);
  EXPECT_TRUE(connection.closes());
}

TEST_F(Guards, OrdinaryHeadersDoNoHarm) {
  const Headers headers{{"Accept", "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2"},
                        {"Cookie", "flag"},
                        {"Cache-Control", "max-age"},
                        {"Date", "yesterday"},
                        {"Content-Type", "nonsense"}};
  EXPECT_EQ(get("/api/orders", headers).outcome(), "200");
}

TEST_F(Guards, WhatIsNoRequestGetsAProblem) {
  EXPECT_EQ(send("\x16\x03\x01 hello\r\n\r\n").outcome(), "400 invalid-request");
  EXPECT_EQ(ask({"OPTIONS", "*"}).outcome(), "400 invalid-request");
  EXPECT_EQ(get("?").outcome(), "400 invalid-request");
  EXPECT_EQ(get(std::string(30'000, '/')).outcome(), "413 too-large");
  EXPECT_EQ(get("/", {{"Cookie", std::string(40'000, 'x')}}).outcome(), "413 too-large");
  EXPECT_EQ(get(std::string(4000, '/') + "x").outcome(), "404 not-found");
  EXPECT_EQ(get("/../orders.db").outcome(), "404 not-found");
  EXPECT_EQ(get("/api/resolve").header("Allow"), "POST");
  EXPECT_EQ(ask({"BREW", "/api/orders"}).outcome(), "405 method-not-allowed");
}

TEST_F(Guards, AConnectionEndsWithItsAnswer) {
  Connection connection(proxy.admin_port());
  connection.send(Request{"GET", "/api/orders"}.bytes() + Request{"GET", "/metrics"}.bytes());
  const Reply reply = connection.receive();
  EXPECT_EQ(reply.body, R"({"orders":[],"next":null,"previous":null})");
  EXPECT_EQ(reply.header("Connection"), "close");
  EXPECT_EQ(connection.receive().status, 0);
}

TEST_F(Guards, AClientThatWaitsToContinueIsTold) {
  Connection connection(proxy.admin_port());
  connection.send(Request{"POST", "/api/resolve", {{"Expect", "100-continue"}, {"Content-Length", "2"}}});
  EXPECT_EQ(connection.receive().status, 100);
  connection.send("{}");
  EXPECT_EQ(connection.receive().status, 400);
}

TEST_F(Guards, AnAnswerNeverGoesToTheNextClient) {
  ASSERT_EQ(proxy.post({"PO-1"}).status, 201);
  for (int round = 0; round < 300; ++round) {
    Connection(proxy.admin_port()).send(Request{"GET", "/api/orders"});
    // Only a path that needs no worker is sure not to meet a queue that is full.
    const Reply reply = get("/icon.svg");
    ASSERT_EQ(reply.header("Content-Type"), "image/svg+xml") << reply;
  }
}

TEST_F(Guards, SilentClientsKeepNobodyOutAndAreSentAway) {
  std::vector<Connection> silent;
  for (int n = 0; n < 200; ++n) silent.emplace_back(proxy.admin_port()).send("GET / HT");
  EXPECT_EQ(get("/metrics").status, 200);
  EXPECT_TRUE(silent.front().closes(5s));
  EXPECT_TRUE(silent.back().closes());
  EXPECT_EQ(get("/metrics").status, 200);
}

}  // namespace
}  // namespace order_proxy::test
