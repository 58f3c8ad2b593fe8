// Each limit refuses quickly and by name, and leaves other consumers alone.
#include <sys/resource.h>

#include <algorithm>

#include "support/rig.hpp"

namespace order_proxy::test {
namespace {

Order of_size(const std::string& reference, std::size_t bytes) {
  std::string body = R"({"orderRef":")" + reference + R"(","note":")";
  body.resize(bytes - 2, 'x');
  return {.body = body + "\"}"};
}

class Limits : public Rig {
 protected:
  // Sends all of an order but its last byte.
  Connection stall(const Order& order) const {
    std::string bytes = order.request().bytes();
    bytes.pop_back();
    Connection upload(proxy.port());
    upload.send(bytes);
    return upload;
  }

  std::vector<Connection> connect(int count) const {
    std::vector<Connection> idle;
    std::generate_n(std::back_inserter(idle), count, [&] { return Connection(proxy.port()); });
    return idle;
  }

  bool spins() {
    const auto before = proxy.process().cpu_time();
    return !throughout(1s, [&] { return proxy.process().cpu_time() - before < 250ms; });
  }
};

TEST_F(Limits, OnTheBodyAreExactAndNeedOnlyItsLength) {
  proxy.start({{"max-body", "4KiB"}});
  EXPECT_EQ(proxy.post(of_size("fits", 4096)).outcome(), "201");
  EXPECT_EQ(proxy.post(of_size("over", 4097)).outcome(), "413 too-large");

  const Reply announced = proxy.post({.headers = {{"Content-Length", "9000000000"}}, .body = ""});
  EXPECT_EQ(announced.outcome(), "413 too-large");
  EXPECT_TRUE(contains(announced.body, "--max-body"));

  const std::string chunk = "800\r\n" + std::string(0x800, ' ') + "\r\n";
  EXPECT_EQ(
      proxy.post({.headers = {{"Transfer-Encoding", "chunked"}}, .body = chunk + chunk + chunk}).outcome(),
      "413 too-large");
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Limits, LetTheGatewaysLargestBodyThrough) {
  proxy.start({{"deadline", "1m"}, {"settle", "1m"}});
  const Order order = of_size("PO-1", 10U << 20U);
  EXPECT_EQ(proxy.post(order).outcome(), "201");
  EXPECT_TRUE(legacy.calls().at(0).body == order.body);
}

TEST_F(Limits, OnHeadersAreAboveTheGateways) {
  proxy.start();
  EXPECT_EQ(proxy.post({.reference = "PO-1", .headers = {{"X-Token", std::string(12'000, 't')}}}).outcome(),
            "201");
  EXPECT_EQ(proxy.post({.reference = "PO-2", .headers = {{"X-Token", std::string(40'000, 't')}}}).outcome(),
            "431 too-large");
  EXPECT_EQ(
      proxy.post({.reference = "PO-2", .headers = Headers(400, {"X-Many", std::string(100, 't')})}).outcome(),
      "431 too-large");
  EXPECT_EQ(proxy.post({.reference = "PO-2", .headers = Headers(200, {"X-Many", "t"})}).outcome(), "201");
  EXPECT_EQ(proxy.post({.reference = "PO-3", .headers = Headers(300, {"X-Many", "t"})}).outcome(),
            "431 too-large");
}

TEST_F(Limits, OnNestingAreNamed) {
  proxy.start();
  const auto nested = [](std::size_t depth) {
    return Order{.body = R"({"orderRef":"PO-1","lines":)" + std::string(depth, '[') +
                         std::string(depth, ']') + "}"};
  };
  const Reply refused = proxy.post(nested(500'000));
  EXPECT_EQ(refused.outcome(), "400 invalid-request");
  EXPECT_TRUE(contains(refused.body, "nest"));
  EXPECT_EQ(proxy.post(nested(50)).outcome(), "201");
}

TEST_F(Limits, OnTheTimeToSendARequestHoldForATrickleToo) {
  proxy.start({{"deadline", "1s"}});
  Connection trickle(proxy.port());
  trickle.send("POST /v2/order HTTP/1.1\r\nX-Slow: ");
  Reply reply;
  ASSERT_TRUE(eventually([&] {
    trickle.send("z");
    reply = trickle.receive(50ms);
    return reply.status != 0;
  }));
  EXPECT_EQ(reply.outcome(), "408 request-timeout");
  EXPECT_TRUE(trickle.closes());
}

TEST_F(Limits, OnIdlingAreApartFromTheDeadline) {
  proxy.reloadable({"idle-timeout"}).start({{"deadline", "200ms"}});
  Connection consumer(proxy.port());
  EXPECT_FALSE(consumer.closes(600ms));
  proxy.reload({{"idle-timeout", "1s"}});
  consumer.send(Request{"GET", "/healthz"});
  EXPECT_EQ(consumer.receive().status, 200);
  EXPECT_TRUE(consumer.closes());
}

TEST_F(Limits, OnTheLegacysAnswerLeaveNoGhost) {
  proxy.set(kShortWindow).start({{"max-answer", "1KiB"}});
  legacy.script("POST", "PO-1", {.body = std::string(2000, ' ') + "{}"});
  const Reply reply = proxy.insist({"PO-1"});
  EXPECT_EQ(reply.outcome(), "502 legacy-failed");
  EXPECT_TRUE(contains(reply.body, "--max-answer"));
  EXPECT_EQ(proxy.await("PO-1", "compensated"), "compensated");
  EXPECT_TRUE(legacy.orders().empty());
}

TEST_F(Limits, OnBufferedBytesTurnAwayLargeUploadsAndNotSmallOrders) {
  proxy.start({{"max-body", "1MiB"}, {"max-buffered", "1MiB"}, {"deadline", "1m"}, {"settle", "1m"}});
  Connection first = stall(of_size("first", 700'000));
  Connection second = stall(of_size("second", 700'000));
  Reply refused;
  ASSERT_TRUE(eventually([&] {
    refused = first.receive(0ms);
    if (refused.status == 0) refused = second.receive(0ms);
    return refused.status != 0;
  }));
  EXPECT_EQ(refused.outcome(), "503 not-sent");
  EXPECT_TRUE(contains(refused.body, "--max-buffered"));
  EXPECT_EQ(proxy.post({"small"}).outcome(), "201");

  first.hang_up();
  second.hang_up();
  for (const char* reference : {"a", "b", "c"})
    EXPECT_EQ(proxy.persist(of_size(reference, 900'000)).outcome(), "201");
}

TEST_F(Limits, OnBufferedBytesKeepAnEighthFromLargeOrdersWhoseCallsHang) {
  proxy.start({{"max-body", "512KiB"}, {"max-buffered", "1MiB"}, {"deadline", "1m"}, {"settle", "1m"}});
  std::vector<Connection> waiting;
  for (const char* reference : {"a", "b"}) {
    legacy.script("POST", reference, {.before = kHeld});
    waiting.push_back(proxy.begin(of_size(reference, 440'000)));
    ASSERT_TRUE(arrives("POST", reference));
  }
  EXPECT_EQ(proxy.post(of_size("large", 100'000)).outcome(), "503 not-sent");
  EXPECT_EQ(proxy.post(of_size("small", 30'000)).outcome(), "201");
}

TEST_F(Limits, OnBufferedBytesCountHeaders) {
  proxy.start({{"max-body", "40KiB"}, {"max-buffered", "40KiB"}, {"deadline", "1m"}, {"settle", "1m"}});
  const Headers large{{"X-Token", std::string(25'000, 't')}};
  legacy.script("POST", "PO-1", {.before = kHeld});
  const Connection waiting = proxy.begin({.reference = "PO-1", .headers = large});
  ASSERT_TRUE(arrives("POST", "PO-1"));
  EXPECT_TRUE(contains(proxy.post({.reference = "PO-2", .headers = large}).body, "--max-buffered"));
  EXPECT_EQ(proxy.post({"PO-2"}).outcome(), "201");
}

TEST_F(Limits, OnConnectionsAreNamedAndLiftAgain) {
  proxy.start({{"max-connections", "10"}});
  std::vector<Connection> busy;
  for (int n = 0; n < 10; ++n) {
    legacy.script("POST", std::to_string(n), {.after = kHeld});
    busy.push_back(proxy.get_through({std::to_string(n)}));
  }
  const Reply refused = proxy.post({"PO-1"});
  EXPECT_EQ(refused.outcome(), "503 not-sent");
  EXPECT_TRUE(contains(refused.body, "--max-connections"));
  // A connection over the limit has only a moment to show that it is a probe.
  EXPECT_TRUE(eventually([&] { return proxy.get("/healthz").status == 200; }));
  legacy.release();
  for (Connection& consumer : busy) EXPECT_EQ(consumer.receive().outcome(), "201");
  EXPECT_EQ(proxy.persist({"PO-1"}).outcome(), "201");
}

TEST_F(Limits, OnConnectionsCloseTheOldestSilentOneForANewOne) {
  proxy.start({{"max-connections", "10"}});
  legacy.script("POST", "PO-1", {.after = kHeld});
  Connection busy = proxy.get_through({"PO-1"});
  std::vector<Connection> silent = connect(100);
  EXPECT_EQ(proxy.get("/readyz").status, 200);
  EXPECT_EQ(proxy.post({"PO-2"}).outcome(), "201");

  EXPECT_TRUE(silent.front().closes());
  silent.back().send(Order{"PO-3"}.request());
  EXPECT_EQ(silent.back().receive().outcome(), "201");
  legacy.release();
  EXPECT_EQ(busy.receive().outcome(), "201");
}

TEST_F(Limits, AThousandStalledUploadsDelayNobody) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);

  proxy.start({{"deadline", "5m"}, {"settle", "5m"}});
  std::vector<Connection> stalled;
  std::generate_n(std::back_inserter(stalled), 1000, [&] { return stall(of_size("stalled", 4000)); });
  for (int i = 0; i < 20; ++i) ASSERT_EQ(proxy.post({std::to_string(i)}).outcome(), "201");
  EXPECT_FALSE(spins());

  stalled.front().send("}");
  EXPECT_EQ(stalled.front().receive().outcome(), "201");
}

TEST_F(Limits, ConsumersCannotTakeTheDescriptorsThatOrdersNeed) {
  proxy.wrapper = {"prlimit", "--nofile=128"};
  proxy.start();
  const Connection early = stall({"PO-1"});
  std::vector<Connection> crowd;
  std::generate_n(std::back_inserter(crowd), 300, [&] { return stall({"crowd"}); });
  EXPECT_FALSE(spins());
  early.send("}");
  EXPECT_TRUE(arrives("POST", "PO-1"));

  crowd.clear();
  EXPECT_EQ(proxy.persist({"PO-2"}).outcome(), "201");
}

TEST_F(Limits, RunningOutOfDescriptorsNeitherSpinsNorCrashes) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "UndefinedBehaviorSanitizer opens a pipe to check a virtual call, and fails if it cannot";
#endif
  proxy.start();
  Connection early(proxy.port());
  early.send(Request{"GET", "/healthz"});
  ASSERT_EQ(early.receive().status, 200);

  proxy.process().limit(RLIMIT_NOFILE, 3);
  const std::vector<Connection> crowd = connect(20);
  EXPECT_FALSE(spins());
  early.send(Order{"PO-1"}.request());
  EXPECT_EQ(early.receive().outcome(), "503 not-sent");

  proxy.process().limit(RLIMIT_NOFILE, std::nullopt);
  EXPECT_EQ(proxy.persist({"PO-1"}).outcome(), "201");
}

}  // namespace
}  // namespace order_proxy::test
