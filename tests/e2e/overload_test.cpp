// More orders than slots, and a legacy that is down.
#include <algorithm>
#include <atomic>

#include "support/rig.hpp"

namespace order_proxy::test {
namespace {

class Overload : public Rig {
 protected:
  // Orders whose answers stay to be received, named PREFIX0, PREFIX1 and so on.
  std::vector<Connection> flood(const std::string& prefix, int orders, const std::string& client = kAcme) {
    std::vector<Connection> waiting;
    waiting.reserve(orders);
    for (int i = 0; i < orders; ++i) waiting.push_back(proxy.begin({prefix + std::to_string(i), client}));
    return waiting;
  }

  void hold(const std::string& method, const std::string& client) {
    legacy.otherwise([=](const Call& call) {
      return Fault{.before = call.method == method && call.header("X-Api-Key") == client ? kHeld : 0ms};
    });
  }

  void hand_over(const std::string& prefix, int orders) {
    for (int i = 0; i < orders; ++i) {
      const Order order{.reference = prefix + std::to_string(i), .headers = {{"Prefer", "respond-async"}}};
      ASSERT_EQ(proxy.persist(order).status, 202);
    }
  }

  // Sends new orders until one is refused without a try.
  Reply trip_breaker(const std::string& client = kAcme) {
    for (int i = 0; i < 100; ++i) {
      Reply reply = proxy.post({"trip-" + std::to_string(i), client});
      if (contains(reply.body, "breaker")) return reply;
    }
    return {};
  }
};

TEST_F(Overload, AFloodDelaysAnotherConsumerByOneCall) {
  proxy.start({{"max-in-flight", "1"}, {"deadline", "1m"}, {"settle", "1m"}});
  hold("POST", kAcme);
  const auto backlog = flood("flood-", 50);
  ASSERT_TRUE(arrives("POST", ""));
  Connection other = proxy.begin({"other", kGlobex});
  // Two round trips through the ledger, after which the request above is in line.
  for (int i = 0; i < 2; ++i) ASSERT_EQ(proxy.status("other", kGlobex).status, 404);

  ASSERT_TRUE(eventually([&] {
    legacy.release();
    return other.receive(100ms).status == 201;
  }));
  const std::vector<Call> posts = legacy.calls();
  EXPECT_LE(std::ranges::find(posts, "other", &Call::reference) - posts.begin(), 2);
}

TEST_F(Overload, AConsumerWhoseCallsAllHangCannotHoldEverySlot) {
  proxy.start({{"max-in-flight", "8"}, {"deadline", "1m"}, {"settle", "1m"}});
  ASSERT_EQ(proxy.post({"no longer a stranger", kGlobex}).outcome(), "201");
  hold("POST", kAcme);
  const auto backlog = flood("hangs-", 30);
  ASSERT_TRUE(arrives("POST", "", 1 + 6));
  ASSERT_TRUE(throughout(300ms, [&] { return legacy.count() < 1 + 8; }));
  EXPECT_EQ(proxy.post({"other", kGlobex}).outcome(), "201");
}

TEST_F(Overload, AnOrderThatGetsNoSlotIsNeverSent) {
  proxy.reloadable().start({{"max-in-flight", "1"}, {"settle", "1m"}});
  hold("POST", kAcme);
  const auto holder = flood("hangs-", 1);
  ASSERT_TRUE(arrives("POST", ""));
  proxy.reload(kShortDeadline);
  // A service that is held up until the deadline blames its ledger.
  Reply refused;
  ASSERT_TRUE(eventually([&] {
    refused = proxy.post({"waits"});
    return !contains(refused.body, "the ledger");
  }));
  EXPECT_EQ(refused.outcome(), "503 not-sent");
  EXPECT_TRUE(contains(refused.body, "--max-in-flight"));
  legacy.release();
  EXPECT_TRUE(throughout(300ms, [&] { return legacy.count("POST") == 1; }));
}

TEST_F(Overload, DeletesDoNotStarveBehindPosts) {
  proxy.start({{"max-in-flight", "1"}, {"deadline", "1m"}, {"settle", "1m"}});
  hold("POST", kAcme);
  legacy.script("POST", "fails", {.before = kHeld, .status = 500});
  const Connection failing = proxy.begin({"fails"});
  ASSERT_TRUE(arrives("POST", "fails"));
  const auto backlog = flood("hangs-", 10);
  legacy.release("fails");

  EXPECT_EQ(proxy.await("fails", "compensated"), "compensated");
  EXPECT_TRUE(arrives("POST", "", 2));
}

TEST_F(Overload, DeletesDoNotStampede) {
  constexpr int kOrders = 12;
  proxy.start({{"max-deletes", "3"}, {"settle", "1m"}});
  // As strangers, the clients would have one share together.
  for (int i = 0; i < kOrders; ++i) proxy.post({"known-" + std::to_string(i), "client-" + std::to_string(i)});
  legacy.otherwise(
      [](const Call& call) { return call.method == "POST" ? Fault{.status = 500} : Fault{.before = kHeld}; });
  for (int i = 0; i < kOrders; ++i) proxy.post({std::to_string(i), "client-" + std::to_string(i)});
  ASSERT_TRUE(arrives("DELETE", "", 3));
  EXPECT_TRUE(throughout(300ms, [&] { return legacy.count("DELETE") == 3; }));

  EXPECT_TRUE(eventually([&] {
    legacy.release();
    return std::ssize(legacy.orders()) == kOrders;
  }));
  EXPECT_EQ(legacy.count("DELETE"), kOrders);
}

TEST_F(Overload, ALineAtALegacyWithOneWorkerIsCutShort) {
  proxy.start({{"deadline", "1s"}, {"settle", "12s"}});
  const auto late_calls = std::make_shared<std::atomic<int>>(0);
  legacy.otherwise([late_calls, calls = 0,
                    busy_until = std::chrono::steady_clock::time_point{}](const Call& call) mutable {
    busy_until = std::max(busy_until, call.at) + 150ms;
    const auto takes = std::chrono::ceil<std::chrono::milliseconds>(busy_until - call.at);
    *late_calls += ++calls > 30 && takes > 1s ? 1 : 0;
    return Fault{.before = takes};
  });
  hand_over("PO-", 60);
  ASSERT_TRUE(arrives("POST", "", 50));
  EXPECT_LT(*late_calls, 4) << "of the last 20";
}

// An open breaker stays so for one deadline, up to 5 s.
using Breaker = Overload;

TEST_F(Breaker, OpensForEveryoneWhileTheLegacyIsDownAndClosesAfterAProbe) {
  proxy.reloadable().start({{"deadline", "2s"}});
  legacy.go_down();
  const Reply refused = trip_breaker();
  EXPECT_EQ(refused.outcome(), "503 not-sent");
  EXPECT_TRUE(refused.header("Retry-After"));
  EXPECT_TRUE(eventually([&] { return bool(contains(proxy.post({"other", kGlobex}).body, "breaker")); }));

  legacy.come_up();
  EXPECT_EQ(proxy.persist({"probe"}).outcome(), "201");
  proxy.reload(kPatient);
  EXPECT_EQ(proxy.post({"other", kGlobex}).outcome(), "201");
}

TEST_F(Breaker, NeedsAMinimumVolume) {
  proxy.start({{"breaker-failures", "5"}, {"settle", "1m"}});
  legacy.otherwise([](const Call&) { return Fault{.refuse = 503}; });
  EXPECT_EQ(trip_breaker().outcome(), "503 not-sent");
  EXPECT_EQ(legacy.count("POST"), 5);
}

TEST_F(Breaker, LetsOneProbeThroughAtATime) {
  proxy.start({{"breaker-failures", "3"}, {"deadline", "3s"}});
  legacy.go_down();
  ASSERT_EQ(trip_breaker().status, 503);
  legacy.come_up();
  hold("POST", kAcme);
  std::vector<Connection> tries;
  ASSERT_TRUE(eventually([&] {
    tries.push_back(proxy.begin({"try-" + std::to_string(tries.size())}));
    return legacy.count() > 0;
  }));

  EXPECT_TRUE(contains(proxy.insist({"beside-the-probe"}).body, "breaker"));
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Breaker, StaysClosedAtTheEverydayShareOfTimeOuts) {
  proxy.start({{"deadline", "2s"}, {"settle", "5m"}, {"claim-window", "1m"}, {"drain", "0s"}});
  legacy.otherwise(
      [](const Call& call) { return Fault{.before = call.reference.starts_with("slow") ? kHeld : 0ms}; });
  std::vector<Connection> slow;
  for (int i = 0; i < 625; ++i) {
    if (i % 25 == 0) {
      slow.push_back(proxy.get_through({"slow-" + std::to_string(i)}));
    } else {
      ASSERT_EQ(proxy.persist({"quick-" + std::to_string(i)}).outcome(), "201");
    }
  }
  // The batch is over, so its last 25 outcomes are all time-outs.
  for (Connection& consumer : slow) ASSERT_EQ(consumer.receive().outcome(), "504 deadline-exceeded");
  EXPECT_EQ(proxy.persist({"next"}).outcome(), "201");
  proxy.stop();
  EXPECT_FALSE(contains(proxy.log(), "breaker_opened"));
}

TEST_F(Breaker, LetsGoodOrdersPastBadOnesInTheQueue) {
  proxy.start({{"breaker-failures", "5"}});
  legacy.otherwise([](const Call& call) {
    return Fault{.refuse = call.method == "POST" && call.reference.starts_with("bad") ? 500 : 0};
  });
  // At one probe in five seconds, these would take five minutes.
  hand_over("bad-", 60);
  hand_over("good-", 20);
  EXPECT_TRUE(eventually([&] { return legacy.orders().size() == 20; }));
  EXPECT_TRUE(has_logged("breaker_opened"));
}

TEST_F(Breaker, IsNotOpenedForOthersByOneConsumersBadOrders) {
  proxy.start();
  legacy.otherwise([](const Call& call) {
    return Fault{.refuse = call.method == "POST" && call.header("X-Api-Key") == kAcme ? 500 : 0};
  });
  ASSERT_EQ(trip_breaker(kAcme).outcome(), "503 not-sent");
  EXPECT_EQ(proxy.post({"other", kGlobex}).outcome(), "201");
}

}  // namespace
}  // namespace order_proxy::test
