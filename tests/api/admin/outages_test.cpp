// Whether the overview tells that the legacy is down, while it is and afterwards.
#include "console_rig.hpp"
#include "support/postgresql.hpp"

namespace order_proxy::test {
namespace {

constexpr const char* kFailing = "Calls to the legacy are failing";

class Outages : public Console {
 protected:
  Outages() { proxy.unset("hold-blind-deletes").unset("breaker-failures"); }

  void fail(const std::string& method, const Fault& fault) {
    legacy.otherwise(
        [=](const Call& call) { return method.empty() || call.method == method ? fault : Fault{}; });
  }
  static void queue(const Proxy& replica, int orders) {
    for (int n = 1; n <= orders; ++n) {
      const Order order{.reference = "PO-" + std::to_string(n), .headers = {{"Prefer", "respond-async"}}};
      ASSERT_EQ(replica.insist(order).status, 202);
    }
  }
  [[nodiscard]] std::size_t present() const {
    return get("/api/status").json()["ledger"]["outages"].items().size();
  }
};

TEST_F(Outages, ALegacyThatNeverAnswersIsNoticedAndRemembered) {
  proxy.start({{"deadline", "2s"}, {"lookup-url", lookup_url()}});
  ASSERT_EQ(proxy.persist({"BEFORE"}).status, 201);
  fail("", {.before = kHeld});
  queue(proxy, 100);
  open();
  ASSERT_TRUE(browser.shows("h1", kFailing));
  EXPECT_TRUE(browser.shows("#attention", "Lookups are failing"));
  EXPECT_TRUE(browser.shows("#attention", "no answer within the deadline of 2s"));
  EXPECT_TRUE(has_logged("legacy_failing"));
  EXPECT_TRUE(browser.shows("#outages", "100 orders waited: 0 placed, 100 under way"));

  fail("", {});
  legacy.release();
  EXPECT_TRUE(browser.shows("#outages", "100 orders waited: all were placed"));
  EXPECT_TRUE(browser.shows("h1", "Nothing needs attention"));
  proxy.stop();
  const Json outages = Json::parse(proxy.ledger({"stats", "--format", "jsonl"}).out)["outages"];
  ASSERT_EQ(outages.items().size(), 1);
  const std::string summary = outages.items().front()["summary"].text();
  EXPECT_TRUE(contains(summary, "The legacy was down from "));
  EXPECT_TRUE(contains(browser.text("#outages"), summary));
  EXPECT_TRUE(contains(proxy.ledger({"stats"}).out, summary));
  EXPECT_FALSE(contains(proxy.ledger({"stats", "--until", "1h"}).out, "was down"));
}

TEST_F(Outages, A503ToEverythingIsNoticedWithoutALookupAndOutlivesARestart) {
  proxy.start();
  fail("", {.refuse = 503});
  queue(proxy, 10);
  open();
  ASSERT_TRUE(browser.shows("h1", kFailing));
  EXPECT_TRUE(browser.shows("#attention", "the legacy answered 503"));
  proxy.kill();
  proxy.start();
  EXPECT_EQ(present(), 1);
}

TEST_F(Outages, FailingPostsAreNoticedAlthoughTheLookupWorks) {
  proxy.start({{"lookup-url", lookup_url()}});
  fail("POST", {.refuse = 500});
  for (const char* reference : {"A", "B", "C"}) ASSERT_EQ(proxy.post({reference}).status, 502);
  open();
  ASSERT_TRUE(browser.shows("#attention", "POSTs are failing"));
  EXPECT_EQ(get("/api/status").json()["open_breakers"], 0);

  fail("", {});
  ASSERT_EQ(proxy.persist({"A"}).status, 201);
  EXPECT_TRUE(browser.shows("h1", "Nothing needs attention"));
  EXPECT_TRUE(browser.shows("#outages", "3 orders waited: 1 placed, 0 under way, 2 not placed"));
}

TEST_F(Outages, OneOrderThatKeepsFailingIsNoneButASecondMakesOne) {
  proxy.start({{"lookup-url", lookup_url()}});
  fail("POST", {.refuse = 500});
  ASSERT_TRUE(eventually([&] {
    proxy.post({"BAD"});
    return legacy.count("POST", "BAD") >= 3;
  }));
  EXPECT_TRUE(throughout(3s, [&] { return present() == 0; }));
  ASSERT_EQ(proxy.post({"OTHER"}).status, 502);
  EXPECT_TRUE(eventually([&] { return present() == 1; }));
}

TEST_F(Outages, ALimitOnTheRateIsNone) {
  proxy.start();
  fail("POST", {.refuse = 429});
  queue(proxy, 3);
  for (const char* reference : {"PO-1", "PO-2", "PO-3"}) ASSERT_TRUE(arrives("POST", reference));
  EXPECT_TRUE(throughout(3s, [&] { return present() == 0; }));
}

TEST_F(Outages, FailingDeletesAreToldApartFromALegacyThatIsDown) {
  proxy.start();
  ASSERT_EQ(proxy.post({"PO-1"}).status, 201);
  fail("DELETE", {.refuse = 500});
  Connection cancellation(proxy.port());
  cancellation.send(Request{"DELETE", "/v2/order/PO-1", {{"X-Api-Key", kAcme}}});
  open();
  ASSERT_TRUE(browser.shows("#attention", "The legacy has failed DELETEs since"));
  ASSERT_EQ(proxy.post({"PO-2"}).status, 201);
  EXPECT_TRUE(throughout(1500ms, [&] { return present() == 1; }));
}

TEST_F(Outages, ABatchThatWasTurnedAwayCountsAsHavingWaited) {
  proxy.start({{"lookup-url", lookup_url()}});
  const auto send_batch = [&](int status) {
    for (const char* reference : {"A", "B", "C", "D"})
      ASSERT_EQ(proxy.post({.reference = reference, .headers = {{"Batch-Id", "night"}}}).status, status);
  };
  legacy.go_down();
  send_batch(503);
  ASSERT_TRUE(eventually([&] { return present() == 1; }));
  legacy.come_up();
  send_batch(201);
  EXPECT_TRUE(
      eventually([&] { return contains(get("/api/stats").body, "4 orders waited: all were placed"); }));
}

TEST_F(Outages, TheSlowCallsOfABatchAreNone) {
  proxy.start({{"deadline", "2s"}});
  std::vector<Connection> slow;
  for (const char* reference : {"A", "B", "C", "D"}) {
    legacy.script("POST", reference, {.after = kHeld});
    slow.push_back(proxy.get_through({reference}));
  }
  ASSERT_EQ(proxy.persist({"QUICK"}).status, 201);
  ASSERT_EQ(proxy.await("D", "in_doubt"), "in_doubt");
  ASSERT_TRUE(eventually([&] { return present() == 0; }));
  EXPECT_TRUE(throughout(2s, [&] { return present() == 0; }));
}

TEST_F(Outages, TheLatencyCardShowsPostsThatAreNeverAnswered) {
  proxy.set({{"breaker-failures", "0"}}).start();
  for (const char* reference : {"A", "B"}) ASSERT_EQ(proxy.post({reference}).status, 201);
  legacy.go_down();
  ASSERT_EQ(proxy.post({"UNSENT"}).outcome(), "503 not-sent");
  legacy.come_up();
  fail("POST", {.lose = Loss::answer});
  for (const char* reference : {"C", "D"}) ASSERT_EQ(proxy.post({reference}).status, 502);
  proxy.reload(kShortDeadline);
  fail("POST", {.lose = Loss::silence});
  const Connection waiting = proxy.get_through({"STILL-OPEN"});
  open();
  EXPECT_TRUE(browser.shows("#latency", "3 of 5 POSTs got no answer"));
  EXPECT_TRUE(browser.shows("#latency", "Of 2 answers"));
  EXPECT_EQ(browser.count("#latency .column .bad"), 1);
  EXPECT_TRUE(contains(proxy.ledger({"stats"}).out, "3 of these got no answer from the legacy itself"));
}

TEST_F(Outages, TheNoticeOfAPauseGoesWithThePause) {
  proxy.start();
  ASSERT_EQ(proxy.ledger({"pause", "--reason", "an upgrade"}).status, 0);
  ASSERT_EQ(proxy.post({"PO-1"}).outcome(), "503 not-sent");
  open();
  ASSERT_TRUE(browser.shows(".figures", "Turned away\n1"));
  browser.click("[value=Resume]");
  EXPECT_TRUE(browser.shows("h1", "Nothing needs attention"));
}

TEST_F(Outages, OneReplicaShowsTheOutageOfAnotherAndEndsIt) {
  const Postgresql database;
  Proxy other(legacy);
  for (Proxy* replica : {&proxy, &other}) {
    database.serve(*replica);
    replica->start({{"lookup-url", lookup_url()}});
  }
  fail("", {.refuse = 500});
  for (const char* reference : {"A", "B", "C"}) ASSERT_EQ(other.post({reference}).outcome(), "503 not-sent");
  open();
  ASSERT_TRUE(browser.shows("h1", kFailing));
  EXPECT_TRUE(browser.shows("#attention", "3 calls have failed"));
  for (const char* reference : {"A", "B", "C"}) ASSERT_EQ(proxy.post({reference}).outcome(), "503 not-sent");
  EXPECT_TRUE(browser.shows("#attention", "6 calls have failed"));
  EXPECT_EQ(present(), 1);

  fail("", {});
  for (const char* reference : {"A", "B", "C"}) ASSERT_EQ(proxy.post({reference}).status, 201);
  EXPECT_TRUE(browser.shows("h1", "Nothing needs attention"));
  EXPECT_TRUE(browser.shows("#outages", "3 orders waited: all were placed"));
  EXPECT_EQ(call(other.admin_port(), {"GET", "/api/status"}).json()["ledger"]["outages"].dump(), "[]");
  proxy.stop();
}

TEST_F(Outages, OneThatADeadReplicaBeganIsEndedByAnother) {
  const Postgresql database;
  Proxy other(legacy);
  for (Proxy* replica : {&proxy, &other}) {
    database.serve(*replica);
    replica->start();
  }
  legacy.go_down();
  for (const char* reference : {"A", "B", "C"}) ASSERT_EQ(other.post({reference}).outcome(), "503 not-sent");
  ASSERT_TRUE(eventually([&] { return present() == 1; }));
  other.kill();
  legacy.come_up();
  ASSERT_EQ(proxy.post({"A"}).status, 201);
  EXPECT_TRUE(eventually([&] { return present() == 0; }));
  proxy.stop();
}

}  // namespace
}  // namespace order_proxy::test
