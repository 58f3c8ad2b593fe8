#include <algorithm>

#include "cluster.hpp"

namespace order_proxy::test {
namespace {

using Replicas = Cluster;

TEST_F(Replicas, StartTogetherAndReplayOneAnothersOrders) {
  for (Proxy* replica : replicas) replica->launch();
  ASSERT_TRUE(eventually([&] {
    return std::ranges::all_of(replicas,
                               [](Proxy* replica) { return replica->get("/readyz").status == 200; });
  }));
  const Reply first = a.post({"PO-1", kAcme, "key-1"});
  ASSERT_EQ(first.outcome(), "201");

  const Reply again = b.post({"PO-1", kAcme, "key-1"});
  EXPECT_EQ(again.body, first.body);
  EXPECT_EQ(again.header("Idempotent-Replayed"), "true");
  EXPECT_EQ(c.post({"PO-2", kAcme, "key-1"}).outcome(), "422 key-reused");
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Replicas, SendOnePostForRepeatsThatReachThemAllAtOnce) {
  for (Proxy* replica : replicas) replica->start({{"deadline", "20s"}, {"settle", "20s"}});
  legacy.script("POST", "PO-1", {.after = kHeld});
  std::array waiting{a.begin({"PO-1"}), b.begin({"PO-1"}), c.begin({"PO-1"})};
  ASSERT_TRUE(arrives("POST", "PO-1"));
  EXPECT_TRUE(throughout(300ms, [&] { return legacy.count() == 1; }));
  legacy.release();

  for (Connection& connection : waiting)
    EXPECT_EQ(connection.receive().json()["id"].text(), legacy.id_of("PO-1"));
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Replicas, LetARepeatClaimALateOrderThatAnotherSent) {
  a.start({{"deadline", "1s"}, {"settle", "1m"}, {"claim-window", "1m"}});
  b.start({{"deadline", "20s"}, {"settle", "1m"}, {"claim-window", "1m"}});
  legacy.otherwise([](const Call&) { return Fault{.after = kHeld}; });
  ASSERT_EQ(a.insist({"PO-1"}).outcome(), "504 deadline-exceeded");
  ASSERT_EQ(a.insist({"PO-2"}).outcome(), "504 deadline-exceeded");
  ASSERT_TRUE(arrives("POST", "PO-1") && arrives("POST", "PO-2"));
  Connection waiting = b.begin({"PO-1"});
  ASSERT_EQ(b.await("PO-2", "in_doubt"), "in_doubt");
  legacy.release();

  EXPECT_EQ(waiting.receive().json()["id"].text(), legacy.id_of("PO-1"));
  ASSERT_EQ(b.await("PO-2", "unclaimed"), "unclaimed");
  EXPECT_EQ(b.post({"PO-2"}).json()["id"].text(), legacy.id_of("PO-2"));
  EXPECT_EQ(a.state("PO-2"), "confirmed");
  EXPECT_EQ(legacy.count(), 2);
}

TEST_F(Replicas, WaitOutTheLongerOfTwoSettleWindows) {
  for (const auto& [sender, finisher, reference] : {std::tuple{"5s", "3s", "PO-1"}, {"3s", "5s", "PO-2"}}) {
    a.start({{"deadline", "3s"}, {"settle", sender}});
    legacy.script("POST", reference, {.lose = Loss::silence});
    const auto sent = std::chrono::steady_clock::now();
    const Connection waiting = a.get_through({reference});
    a.kill();
    b.start({{"deadline", "3s"}, {"settle", finisher}});

    ASSERT_EQ(b.await(reference, "compensated"), "compensated");
    EXPECT_GE(legacy.calls("DELETE", reference).at(0).at - sent, 5s);
    b.kill();
  }
}

TEST_F(Replicas, KeepTheStricterOfTwoReferenceScopes) {
  const Settings times{{"deadline", "1s"}, {"settle", "1m"}, {"client-key-header", "X-Api-Key"}};
  a.set(times).start({{"reference-scope", "global"}});
  b.set(times).start({{"reference-scope", "consumer"}});
  legacy.otherwise([](const Call&) { return Fault{.lose = Loss::silence}; });

  ASSERT_EQ(a.insist({"PO-1", kAcme}).outcome(), "504 deadline-exceeded");
  EXPECT_EQ(b.insist({"po-1", kGlobex}).outcome(), "503 order-busy");
  ASSERT_EQ(b.insist({"PO-2", kAcme}).outcome(), "504 deadline-exceeded");
  EXPECT_EQ(a.insist({"po-2", kGlobex}).outcome(), "503 order-busy");
  EXPECT_EQ(legacy.count(), 2);
}

TEST_F(Replicas, PlaceEachQueuedOrderOnce) {
  constexpr int kOrders = 60;
  for (Proxy* replica : replicas)
    replica->start({{"deadline", "20s"}, {"settle", "20s"}, {"max-in-flight", "4"}});
  legacy.otherwise([](const Call&) { return Fault{.after = 100ms}; });
  for (int n = 0; n < kOrders; ++n) {
    ASSERT_EQ(a.post({.reference = "PO-" + std::to_string(n), .headers = kAsync}).status, 202);
  }
  ASSERT_TRUE(settles());
  EXPECT_EQ(legacy.orders().size(), kOrders);
  EXPECT_EQ(legacy.count(), kOrders);
}

// It takes its text from outside, and one byte that the database refused would fail every order of a batch.
// The driver stores bytes that PostgreSQL's text cannot hold as characters from this very range.
TEST_F(Replicas, KeepALegacyIdThatLooksLikeAnEscapedByte) {
  a.start();
  legacy.script("POST", "PO-1", {.body = "{\"id\":\"a\U0010FF41b\"}"});
  EXPECT_EQ(a.post({"PO-1"}).outcome(), "201");
  EXPECT_EQ(a.status("PO-1").json()["legacy_id"].text(), "a\U0010FF41b");
}

}  // namespace
}  // namespace order_proxy::test
