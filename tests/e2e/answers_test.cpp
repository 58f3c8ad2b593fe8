// What a consumer is told, for each thing that the legacy may do.
#include <algorithm>

#include "support/rig.hpp"

namespace order_proxy::test {
namespace {

using Answers = Rig;

TEST_F(Answers, AreTheLegacysOwnWhenItSaysYes) {
  proxy.start();
  legacy.script("POST", "PO-1", {.body = R"({ "id" : 77 })", .headers = {{"X-Warehouse", "north"}}});

  const Reply reply = proxy.post({"PO-1"});
  EXPECT_EQ(reply.outcome(), "201");
  EXPECT_EQ(reply.body, R"({ "id" : 77 })");
  EXPECT_EQ(reply.header("X-Warehouse"), "north");
  EXPECT_EQ(reply.header("Idempotent-Replayed"), std::nullopt);
  EXPECT_EQ(proxy.status("PO-1").json(),
            Json::parse(R"({"reference":"PO-1","state":"confirmed","final":true,"attempts":1,
                            "legacy_id":"77","answer":{"status":201,"body":{"id":77}},"resource":"order"})"));
}

TEST_F(Answers, AreReplayedWithoutTheCookie) {
  proxy.start();
  legacy.script("POST", "PO-1", {.headers = {{"Set-Cookie", "visit=1"}, {"X-Warehouse", "north"}}});
  const Reply first = proxy.post({"PO-1"});
  EXPECT_EQ(first.header("Set-Cookie"), "visit=1");

  const Reply again = proxy.post({.reference = "PO-1", .target = "/v2/service/order"});
  EXPECT_EQ(again.outcome(), "201");
  EXPECT_EQ(again.body, first.body);
  EXPECT_EQ(again.header("X-Warehouse"), "north");
  EXPECT_EQ(again.header("Idempotent-Replayed"), "true");
  EXPECT_EQ(again.header("Set-Cookie"), std::nullopt);
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Answers, ThatNameNoOrderAreAFailureThatSaysSo) {
  proxy.start();
  legacy.script("POST", "PO-1", {.body = "thanks"});
  const Reply reply = proxy.post({"PO-1"});
  EXPECT_EQ(reply.outcome(), "502 legacy-failed");
  EXPECT_TRUE(contains(reply.body, "--legacy-id"));
}

TEST_F(Answers, CarryOneDateOfTheirOwn) {
  proxy.start();
  legacy.script("POST", "PO-1", {.headers = {{"Date", "Mon, 01 Jan 2001 00:00:00 GMT"}}});
  const Reply reply = proxy.post({"PO-1"});
  EXPECT_EQ(std::ranges::count(reply.headers, "Date", &Headers::value_type::first), 1);
  EXPECT_TRUE(reply.header("Date").value().ends_with(" GMT"));
  EXPECT_FALSE(contains(*reply.header("Date"), "2001"));
}

TEST_F(Answers, NeedNotBeJsonIfTheLegacyHasNoIds) {
  proxy.start({{"legacy-id", "none"}});
  legacy.script("POST", "PO-1", {.body = "thanks", .headers = {{"Content-Type", "text/plain"}}});
  EXPECT_EQ(proxy.post({"PO-1"}).body, "thanks");
  const Json order = proxy.status("PO-1").json();
  EXPECT_EQ(order["answer"]["body"], "thanks");
  EXPECT_EQ(order["legacy_id"], nullptr);
}

TEST_F(Answers, ThatAreNotUtf8LeaveTheStatusValidJson) {
  proxy.start();
  legacy.script("POST", "PO-1", {.body = "{\"id\":7,\"name\":\"M\xfcller\"}"});
  EXPECT_EQ(proxy.post({"PO-1"}).body, "{\"id\":7,\"name\":\"M\xfcller\"}");
  EXPECT_EQ(proxy.status("PO-1").json()["state"], "confirmed");
}

TEST_F(Answers, ARefusalIsReplayedOnlyUnderItsKey) {
  proxy.start();
  legacy.script("POST", "PO-1", {.refuse = 422});
  const Order keyed{.reference = "PO-1", .key = "k"};
  EXPECT_EQ(proxy.post(keyed).outcome(), "422");
  EXPECT_EQ(proxy.state("PO-1"), "rejected");
  EXPECT_EQ(proxy.post(keyed).header("Idempotent-Replayed"), "true");
  EXPECT_EQ(legacy.count(), 1);

  EXPECT_EQ(proxy.post({"PO-1"}).outcome(), "201");
  EXPECT_EQ(legacy.count("DELETE"), 0);
}

TEST_F(Answers, APassingRefusalIsNeverReplayed) {
  proxy.start();
  for (const int status : {401, 403, 404, 405, 425, 429}) {
    const Order order{.reference = std::to_string(status), .key = std::to_string(status)};
    legacy.script("POST", order.reference, {.refuse = status});
    EXPECT_EQ(proxy.post(order).status, status);
    EXPECT_EQ(proxy.post(order).outcome(), "201") << "after " << status;
  }
}

TEST_F(Answers, TheDeadlineFreesTheConsumer) {
  proxy.start({{"deadline", "1s"}, {"settle", "1m"}});
  legacy.script("POST", "PO-1", {.before = kHeld});

  const Reply reply = proxy.insist({"PO-1"});
  EXPECT_EQ(reply.outcome(), "504 deadline-exceeded");
  EXPECT_EQ(reply.header("Retry-After"), "1");
  EXPECT_EQ(proxy.await("PO-1", "in_doubt"), "in_doubt");
}

TEST_F(Answers, AnyFailureOfTheLegacyIsA502AfterOneTransmission) {
  proxy.start({{"settle", "1m"}});
  const std::map<std::string, Fault> failures{
      {"500", {.status = 500}},
      {"gateway", {.gateway = 503}},
      {"redirect", {.refuse = 307, .headers = {{"Location", legacy.url()}}}},
      {"reset", {.lose = Loss::connection}},
      {"unanswered", {.lose = Loss::answer}},
      {"half-headers", {.lose = Loss::headers}},
      {"half-body", {.lose = Loss::body}}};
  for (const auto& [name, fault] : failures) {
    // A reused connection is what tempts an HTTP library to send again.
    ASSERT_EQ(proxy.post({"before-" + name}).outcome(), "201");
    legacy.script("POST", name, fault);
    const Reply reply = proxy.post({name});
    EXPECT_EQ(reply.outcome(), "502 legacy-failed") << name;
    EXPECT_TRUE(reply.header("Retry-After")) << name;
    EXPECT_EQ(legacy.count("POST", name), 1) << name;
  }
}

TEST_F(Answers, AnUnreachableLegacyCostsNoWindow) {
  proxy.start({{"settle", "1m"}});
  legacy.go_down();
  EXPECT_EQ(proxy.post({"PO-1"}).outcome(), "503 not-sent");
  EXPECT_EQ(proxy.state("PO-1"), "not_sent");
  EXPECT_EQ(proxy.get("/readyz").status, 200);

  legacy.come_up();
  EXPECT_EQ(proxy.post({"PO-1"}).outcome(), "201");
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Answers, AKeyIsBoundToOnePayload) {
  proxy.start();
  ASSERT_EQ(proxy.post({.reference = "PO-1", .key = "k"}).outcome(), "201");
  EXPECT_EQ(proxy.post({.reference = "PO-1", .key = "\"k\"", .quantity = 2}).outcome(), "422 key-reused");
  EXPECT_EQ(proxy.post({.reference = "PO-2", .key = "k"}).outcome(), "422 key-reused");
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Answers, AConfirmedReferenceIsInUseForAnotherPayload) {
  proxy.start();
  ASSERT_EQ(proxy.post({"PO-1"}).outcome(), "201");
  const Reply reply = proxy.post({.reference = "PO-1", .quantity = 2});
  EXPECT_EQ(reply.outcome(), "409 reference-in-use");
  EXPECT_EQ(reply.json()["state"], "confirmed");
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Answers, RepeatsJoinTheAttemptUnderWay) {
  proxy.start({{"deadline", "20s"}, {"settle", "1m"}});
  legacy.script("POST", "PO-1", {.before = kHeld});
  std::vector<Connection> consumers;
  std::generate_n(std::back_inserter(consumers), 20, [&] { return proxy.begin({"PO-1"}); });
  ASSERT_TRUE(arrives("POST", "PO-1"));
  legacy.release();

  for (Connection& consumer : consumers) EXPECT_EQ(consumer.receive().json()["id"], 1001);
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Answers, ReachOnlyThoseWhoAskedWhileOthersHangUp) {
  proxy.start({{"deadline", "1m"}, {"settle", "1m"}});
  legacy.otherwise([](const Call&) { return Fault{.after = kHeld}; });
  std::map<std::string, Connection> staying;
  for (int i = 0; i < 8; ++i) {
    const std::string leaver = "leaves-" + std::to_string(i);
    const std::string stayer = "stays-" + std::to_string(i);
    Connection leaving = proxy.begin({leaver});
    ASSERT_TRUE(arrives("POST", leaver));
    leaving.hang_up();
    staying.emplace(stayer, proxy.begin({stayer}));
  }
  ASSERT_TRUE(arrives("POST", "", 16));
  legacy.release();

  for (auto& [reference, consumer] : staying) EXPECT_EQ(consumer.receive().json()["orderRef"], reference);
  EXPECT_EQ(proxy.await("leaves-0", "unclaimed"), "unclaimed");
}

}  // namespace
}  // namespace order_proxy::test
