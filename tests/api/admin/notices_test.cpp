// What the overview says is wrong, and when it stops saying so.
#include "console_rig.hpp"
#include "support/postgresql.hpp"

namespace order_proxy::test {
namespace {

using Notices = Console;

TEST_F(Notices, OrdersThatAreRefusedBeforeAnAttemptAreCounted) {
  proxy.start({{"lookup-url", lookup_url()}});
  ASSERT_EQ(proxy.post({"PO-0"}).status, 201);
  legacy.go_down();
  // A third failure would make an outage, whose notice takes the place of this one.
  for (const char* reference : {"PO-1", "PO-2"}) ASSERT_EQ(proxy.post({reference}).outcome(), "503 not-sent");
  open();
  EXPECT_TRUE(browser.shows("#attention", "2 requests turned away"));
  EXPECT_TRUE(browser.shows("#attention", "the lookup failed"));
  EXPECT_TRUE(browser.shows(".figures", "Turned away\n2"));
  EXPECT_TRUE(contains(proxy.ledger({"stats"}).out, "2 requests turned away"));

  legacy.come_up();
  ASSERT_EQ(proxy.persist({"PO-1"}).status, 201);
  EXPECT_TRUE(browser.shows("h1", "Nothing needs attention"));
}

TEST_F(Notices, AConsumerWhoseOrdersFailIsNamedUntilItStops) {
  proxy.unset("hold-blind-deletes").start({{"breaker-failures", "2"}, {"consumer-header", "X-Consumer"}});
  const auto post = [&](const std::string& consumer, const std::string& reference) {
    return proxy.post({.reference = reference, .headers = {{"X-Consumer", consumer}}});
  };
  legacy.otherwise([](const Call& call) {
    return Fault{.refuse = call.method == "POST" && call.reference.starts_with("BAD") ? 500 : 0};
  });
  for (const char* reference : {"BAD-1", "BAD-2"}) ASSERT_EQ(post("initech", reference).status, 502);
  ASSERT_EQ(post("initech", "BAD-3").outcome(), "503 not-sent");
  open();
  ASSERT_TRUE(browser.shows("#attention li a", "initech"));

  ASSERT_EQ(post("acme", "PO-1").status, 201);
  EXPECT_TRUE(browser.shows("h1", "Nothing needs attention"));
}

TEST_F(Notices, KeysThatCannotBeFetchedAreNamed) {
  proxy.launch({{"jwt-keys", legacy.url() + "/jwks"}, {"jwt-issuer", "none"}, {"jwt-audience", "none"}});
  ASSERT_TRUE(has_logged("jwt_keys_failed"));
  open();
  EXPECT_TRUE(browser.shows("#attention", "Token keys failing"));
  EXPECT_TRUE(browser.shows("#attention", "it answered"));
}

TEST_F(Notices, OneReplicaShowsWhatAnotherTurnsAway) {
  const Postgresql database;
  Proxy other(legacy);
  for (Proxy* replica : {&proxy, &other}) {
    database.serve(*replica);
    replica->start({{"breaker-failures", "2"}});
  }
  legacy.go_down();
  for (const char* reference : {"A", "B", "C"}) ASSERT_EQ(other.post({reference}).outcome(), "503 not-sent");
  open();
  EXPECT_TRUE(browser.shows("#attention", "3 requests turned away"));
  EXPECT_TRUE(browser.shows("#attention", "breaker"));
  EXPECT_EQ(get("/api/status").json()["open_breakers"], 0);

  legacy.come_up();
  ASSERT_EQ(proxy.post({"A"}).status, 201);
  EXPECT_TRUE(browser.shows("h1", "Nothing needs attention"));
  proxy.stop();
}

class Receivers : public Console {
 protected:
  void start_with_30_orders(int status) {
    inbox.answer({.refuse = status});
    proxy.environment["ORDER_PROXY_HOOK_SECRET"] = kSecret;
    proxy.start({{"consumer-header", "X-Api-Key"},
                 {"client-key-header", "none"},
                 {"webhook-retries", "1h"},
                 {"config", proxy.folder().write("proxy.toml", inbox.table(kAcme))}});
    for (int n = 1; n <= 30; ++n) ASSERT_EQ(proxy.post({"PO-" + std::to_string(n)}).status, 201);
    open();
  }

  Inbox inbox;
};

TEST_F(Receivers, OneThatFailsIsNoticedWhileItsWebhooksStillHaveTries) {
  start_with_30_orders(500);
  EXPECT_TRUE(browser.shows("#attention", "30 webhooks waiting"));
  EXPECT_TRUE(browser.shows("#attention", "answered 500"));
  EXPECT_TRUE(contains(get("/metrics").body, "order_proxy_failing_receivers 1"));
}

TEST_F(Receivers, OneThatSaid410IsTriedAgainWhenAskedTo) {
  start_with_30_orders(410);
  ASSERT_TRUE(browser.shows("#attention", "30 webhooks waiting"));
  browser.click("#attention a[href*=webhooks]");
  ASSERT_TRUE(browser.shows("table", "not tried until"));
  EXPECT_FALSE(contains(browser.text("table"), "next try"));

  inbox.answer({.refuse = 204});
  browser.click("[aria-label=Webhooks] button");
  EXPECT_TRUE(browser.shows(".outcome", "30 webhooks will be sent again"));
  EXPECT_TRUE(eventually(
      [&] { return get("/api/webhooks?delivery=delivered").json()["webhooks"].items().size() == 30; }));
  open();
  EXPECT_TRUE(browser.shows("h1", "Nothing needs attention"));
}

TEST_F(Notices, APauseSaysWhoAndWhy) {
  proxy.start();
  open();
  browser.click("#pause summary");
  browser.press(kTab + "the legacy is upgraded" + kEnter);
  ASSERT_TRUE(browser.shows("#attention", "local stopped calls to the legacy"));
  EXPECT_TRUE(browser.shows("#attention", "the legacy is upgraded"));
  EXPECT_TRUE(contains(get("/metrics").body, "order_proxy_paused 1"));
  browser.click("[value=Resume]");
  EXPECT_TRUE(browser.shows("h1", "Nothing needs attention"));
}

TEST_F(Notices, AgesDoNotUseTheBrowsersClock) {
  proxy.start();
  legacy.script("POST", "PO-1", {.after = kHeld});
  const Connection waiting = proxy.begin({"PO-1"});
  ASSERT_TRUE(arrives("POST", "PO-1"));
  open("orders");
  browser.evaluate("void (Date.now = () => new Date().getTime() + 86_400_000)");
  open();
  EXPECT_TRUE(browser.shows("#attention", "1 under way"));
  EXPECT_EQ(browser.text("h1"), "Nothing needs attention");
  EXPECT_TRUE(browser.shows(".figures", "Orders\n1"));
}

using Figures = Console;

TEST_F(Figures, APurgeCountsAlthoughTheOrderIsPlacedAgain) {
  proxy.unset("hold-blind-deletes").start();
  for (const char* reference : {"PO-1", "PO-2"}) {
    legacy.script("POST", reference, {.status = 500});
    ASSERT_EQ(proxy.persist({reference}).status, 201);
  }
  open();
  EXPECT_TRUE(browser.shows(".figures", "Removed\n2"));
}

TEST_F(Figures, AnAnswerJustWithinTheDeadlineIsDrawnInTime) {
  proxy.start();
  legacy.script("POST", "PO-1", {.after = 3200ms});
  ASSERT_EQ(proxy.post({"PO-1"}).status, 201);
  proxy.reload({{"deadline", "4s"}});
  open();
  ASSERT_TRUE(browser.shows("#latency .deadline", "deadline 4"));
  EXPECT_EQ(browser.count("#latency .column .call"), 1);
  EXPECT_EQ(browser.count("#latency .column .late"), 0);
}

}  // namespace
}  // namespace order_proxy::test
