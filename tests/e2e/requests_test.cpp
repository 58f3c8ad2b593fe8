// What the order port takes, and what the legacy then gets.
#include "support/rig.hpp"

namespace order_proxy::test {
namespace {

class Requests : public Rig {
 protected:
  Reply post_body(const std::string& body) { return proxy.post({.body = body}); }
};

TEST_F(Requests, ReachTheLegacyAsTheyCame) {
  proxy.start();
  const std::string body = "{ \"orderRef\":\"PO-1\",\n  \"price\": 1.10, \"name\": \"\\u00e9\" }";
  const Headers headers{{"X-Region", "eu"},          {"Prefer", "return=minimal"},
                        {"Accept-Encoding", "gzip"}, {"Connection", "X-One-Hop"},
                        {"X-One-Hop", "1"},          {"Keep-Alive", "timeout=5"}};
  ASSERT_EQ(proxy.post({.key = "k", .headers = headers, .body = body, .target = "/v2/order?a=%2F&b"}).status,
            201);

  const Call sent = legacy.calls().at(0);
  EXPECT_EQ(sent.target, "/v1/service/order?a=%2F&b");
  EXPECT_EQ(sent.body, body);
  EXPECT_EQ(sent.header("X-Api-Key"), kAcme);
  EXPECT_EQ(sent.header("X-Region"), "eu");
  EXPECT_EQ(sent.header("Accept-Encoding"), "identity");
  EXPECT_EQ(sent.header("Content-Type"), "application/json");
  EXPECT_EQ(sent.header("Host"), "127.0.0.1:" + std::to_string(legacy.port()));
  for (const char* name : {"Idempotency-Key", "Prefer", "X-One-Hop", "Keep-Alive", "Accept"}) {
    EXPECT_EQ(sent.header(name), std::nullopt) << name;
  }
}

TEST_F(Requests, MayNameAWholeUrl) {
  proxy.start();
  ASSERT_EQ(proxy.post({.reference = "PO-1", .target = "http://orders.example/v2/order?a=1"}).outcome(),
            "201");
  EXPECT_EQ(legacy.calls().at(0).target, "/v1/service/order?a=1");
}

TEST_F(Requests, AreRefusedIfTheLegacyWouldCutTheirReference) {
  proxy.start({{"reference-length", "5"}});
  EXPECT_EQ(proxy.post({"Größe"}).outcome(), "201");
  EXPECT_TRUE(contains(proxy.post({"Größer"}).body, "--reference-length"));
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Requests, AreRefusedIfTheyHoldSeveralOrdersOrAreCompressed) {
  proxy.start({{"reference", "/0/orderRef"}});
  const Reply several = post_body(R"([{"orderRef":"PO-1"},{"orderRef":"PO-2"}])");
  EXPECT_EQ(several.outcome(), "400 invalid-request");
  EXPECT_TRUE(contains(several.body, "several orders"));
  const Reply compressed = proxy.post({.headers = {{"Content-Encoding", "gzip"}}, .body = "\x1f\x8b"});
  EXPECT_EQ(compressed.outcome(), "415 unsupported-encoding");
  EXPECT_TRUE(contains(compressed.body, "gzip"));
  EXPECT_EQ(legacy.count(), 0);
}

TEST_F(Requests, HaveTheSamePayloadWhateverTheirSpelling) {
  proxy.start();
  ASSERT_EQ(post_body(R"({"orderRef":"PO-1","to":"é","n":9007199254740993})").outcome(), "201");
  EXPECT_EQ(post_body(R"( {"n":9007199254740993, "to":"\u00e9", "orderRef":"PO-1"} )").outcome(), "201");
  EXPECT_EQ(post_body(R"({"orderRef":"PO-1","to":"é","n":9007199254740992})").outcome(),
            "409 reference-in-use");
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Requests, HaveAnotherPayloadWithAnotherQuery) {
  proxy.start();
  ASSERT_EQ(proxy.post({.reference = "PO-1", .target = "/v2/order?rush=0"}).outcome(), "201");
  EXPECT_EQ(proxy.post({.reference = "PO-1", .target = "/v2/order?rush=1"}).outcome(),
            "409 reference-in-use");
}

TEST_F(Requests, HaveTheSamePayloadWithTheirQueryInAnotherSequence) {
  proxy.start();
  const auto post = [&](const std::string& query, const std::string& key = "key") {
    return proxy.post({.reference = "PO-1", .key = key, .target = "/v2/order?" + query});
  };
  ASSERT_EQ(post("tag=b&rush=1&tag=a").outcome(), "201");
  EXPECT_TRUE(legacy.calls().at(0).target.ends_with("?tag=b&rush=1&tag=a"));
  for (const char* query : {"rush=1&tag=b&tag=a", "tag=b&tag=a&rush=1"})
    EXPECT_EQ(post(query).header("Idempotent-Replayed"), "true") << query;
  EXPECT_EQ(post("rush=1&tag=a&tag=b", "").outcome(), "409 reference-in-use");
}

TEST_F(Requests, MayHaveAnIntegerOfAnyLengthAsTheirReference) {
  proxy.start();
  const std::string digits = "123456789012345678901234567890";
  ASSERT_EQ(post_body(R"({"orderRef":)" + digits + "}").outcome(), "201");
  EXPECT_EQ(proxy.state(digits), "confirmed");
  EXPECT_EQ(proxy.post({digits}).outcome(), "409 reference-in-use");
}

TEST_F(Requests, KeepAnAwkwardReferenceWholeInEveryUrl) {
  proxy.start({{"lookup-url", lookup_url()}});
  const std::string reference = "2024/Größe 5?x=%2e#{id}";
  legacy.script("POST", reference, {.status = 500});
  ASSERT_EQ(proxy.post({reference}).outcome(), "502 legacy-failed");

  EXPECT_EQ(proxy.await(reference, "compensated"), "compensated");
  EXPECT_EQ(legacy.calls("DELETE").at(0).target, "/v1/service/order/" + percent_encoded(reference));
  EXPECT_EQ(legacy.calls("GET").at(0).target, "/v1/service/order/" + percent_encoded(reference));
  EXPECT_TRUE(legacy.orders().empty());
}

TEST_F(Requests, AreRefusedIfTheReferenceCouldAddressSomethingElse) {
  proxy.start();
  for (const std::string& reference :
       Words{"", "  ", ".", "..", "a/../b", "a/./b", "/a", "a/", "a\nb", "a\x7f", std::string(256, 'x')}) {
    EXPECT_EQ(proxy.post({reference}).outcome(), "400 invalid-request") << reference;
  }
  EXPECT_EQ(legacy.count(), 0);
  EXPECT_EQ(proxy.post({std::string(255, 'x')}).outcome(), "201");
}

TEST_F(Requests, AreRefusedIfTheBodyIsNoOrder) {
  proxy.start();
  for (const std::string& body :
       Words{"", "{", "[]", "{}", R"({"orderRef":null})", R"({"orderRef":1.5})", R"({"orderRef":["a"]})",
             R"({"orderRef":"a","orderRef":"b"})", R"({"orderRef":"a"} x)", "{\"orderRef\":\"\xff\"}",
             R"({"orderRef":"\udc00"})", std::string("{\"orderRef\":\"a\"}\0x", 18)}) {
    EXPECT_EQ(post_body(body).outcome(), "400 invalid-request") << body;
  }
  EXPECT_TRUE(contains(post_body("{}").json()["detail"].text(), "/orderRef"));
  EXPECT_EQ(legacy.count(), 0);
}

TEST_F(Requests, AreRefusedIfTheKeyIsMalformed) {
  proxy.start();
  for (const Headers& keys : std::vector<Headers>{{{"Idempotency-Key", ""}},
                                                  {{"Idempotency-Key", "\"\""}},
                                                  {{"Idempotency-Key", std::string(256, 'k')}},
                                                  {{"Idempotency-Key", "a"}, {"Idempotency-Key", "b"}}}) {
    EXPECT_EQ(proxy.post({.reference = "PO-1", .headers = keys}).outcome(), "400 invalid-request");
  }
  EXPECT_EQ(proxy.post({.reference = "PO-1", .key = std::string(255, 'k')}).outcome(), "201");
}

TEST_F(Requests, MayBeChunkedAndArriveByteByByte) {
  proxy.start();
  const Order order{.headers = {{"Transfer-Encoding", "chunked"}},
                    .body = "c\r\n{\"orderRef\":\r\n7\r\n\"PO-1\"}\r\n0\r\n\r\n"};
  Connection consumer(proxy.port());
  for (const char byte : order.request().bytes()) consumer.send(std::string(1, byte));
  EXPECT_EQ(consumer.receive().outcome(), "201");
  EXPECT_EQ(legacy.calls().at(0).body, R"({"orderRef":"PO-1"})");
}

TEST_F(Requests, MayAwaitAContinue) {
  proxy.start();
  const Request request = Order{.reference = "PO-1", .headers = {{"Expect", "100-continue"}}}.request();
  const std::string bytes = request.bytes();
  Connection consumer(proxy.port());
  consumer.send(bytes.substr(0, bytes.size() - request.body.size()));
  ASSERT_EQ(consumer.receive().status, 100);
  consumer.send(request.body);
  EXPECT_EQ(consumer.receive().outcome(), "201");
  EXPECT_EQ(legacy.calls().at(0).header("Expect"), std::nullopt);
}

TEST_F(Requests, MayBePipelined) {
  proxy.start();
  legacy.script("POST", "PO-1", {.after = 100ms});
  Connection consumer(proxy.port());
  consumer.send(Order{"PO-1"}.request().bytes() + Order{"PO-2"}.request().bytes());
  EXPECT_EQ(consumer.receive().json()["orderRef"], "PO-1");
  EXPECT_EQ(consumer.receive().json()["orderRef"], "PO-2");
}

TEST_F(Requests, ForSomethingElseAreToldSo) {
  proxy.start();
  EXPECT_EQ(proxy.get("/healthz").status, 200);
  EXPECT_EQ(proxy.get("/v1/service/order").outcome(), "404 not-found");
  EXPECT_EQ(proxy.status("PO-1").outcome(), "404 not-found");
  const Reply wrong_method = call(proxy.port(), {"PUT", "/v2/order"});
  EXPECT_EQ(wrong_method.outcome(), "405 method-not-allowed");
  EXPECT_EQ(wrong_method.header("Allow"), "POST");

  Connection stranger(proxy.port());
  stranger.send("this is not HTTP\r\n\r\n");
  EXPECT_EQ(stranger.receive().outcome(), "400 invalid-request");
  EXPECT_TRUE(stranger.closes());
}

}  // namespace
}  // namespace order_proxy::test
