#include "console_rig.hpp"

namespace order_proxy::test {
namespace {

TEST_F(Console, AStuckOrderIsFoundAndResolvedByKeyboard) {
  proxy.start();
  open();
  ASSERT_TRUE(browser.shows("h1", "Nothing needs attention"));
  make_stuck({"PO-1"});
  make_stuck({"PO-2"});
  ASSERT_TRUE(browser.shows("h1", "2 stuck orders need attention"));

  ASSERT_TRUE(browser.tab_to("#attention a[href$='PO-1']"));
  browser.press(kEnter);
  ASSERT_TRUE(browser.shows(".resolve", "--hold-blind-deletes"));
  ASSERT_TRUE(browser.tab_to("[value=retry]"));
  browser.press(" " + kTab + "not made through v1" + kEnter);
  EXPECT_TRUE(browser.shows("h1", "compensated"));
  EXPECT_TRUE(browser.shows(".events", "retry: not made through v1"));
  EXPECT_EQ(legacy.id_of("PO-1"), std::nullopt);

  browser.press("/po-2" + kEnter);
  ASSERT_TRUE(browser.shows("h1", "PO-2"));
  ASSERT_TRUE(browser.tab_to("[value=retry]"));
  browser.press(kArrowDown + kArrowDown + kTab + ".." + kTab + "it is wanted");
  // What was typed outlives a refresh.
  const std::string fetches = "performance.getEntriesByType('resource').length";
  const Json before = browser.evaluate(fetches);
  ASSERT_TRUE(eventually([&] { return browser.evaluate(fetches) != before; }));
  browser.press(kEnter);
  ASSERT_TRUE(browser.shows(".resolve [role=alert]", "the legacy's id"));
  browser.click("[name=legacy_id]");
  browser.press("77" + kEnter);
  EXPECT_TRUE(browser.shows("h1", "confirmed"));
  EXPECT_EQ(proxy.status("PO-2").json()["legacy_id"], "..77");
}

TEST_F(Console, ALateOrderIsDrawnInTheOrderOfItsEvents) {
  proxy.start({{"claim-window", "100ms"}});
  ASSERT_EQ(proxy.post({"PO-1"}).status, 201);
  make_late("PO-2");
  // The chart marks the deadline that is in force.
  proxy.reload(kRoomyDeadline);
  open();
  ASSERT_TRUE(browser.shows("#outcomes", "Not placed 1"));
  EXPECT_TRUE(browser.shows(".figures", "50.0%"));
  EXPECT_TRUE(browser.shows("#latency .deadline", "deadline 3"));
  EXPECT_GT(browser.count("#latency .call"), 0);

  browser.click("td a[href$='PO-2']");
  ASSERT_TRUE(browser.shows(".timeline", "late 201 after"));
  const Words marks{".bar.call", ".timeline .deadline", ".lane:nth-child(1) .answer",
                    ".lane:nth-child(2) .bar", ".lane:nth-child(2) .answer"};
  EXPECT_TRUE(browser.shows(".lane:nth-child(2)", "DELETE\n204"));
  for (std::size_t n = 1; n < marks.size(); ++n)
    EXPECT_LE(left_of(marks[n - 1]), left_of(marks[n])) << marks[n];
  EXPECT_LT(left_of(marks[0]) + 100, left_of(marks[1]));

  browser.resize(360, 700);
  for (const auto& [page, ready] : Headers{{"order?reference=PO-2", ".events"},
                                           {"", "#outcomes"},
                                           {"orders", "table"},
                                           {"batches", ".empty"}}) {
    open(page);
    ASSERT_TRUE(eventually([&] { return browser.count(ready) > 0; }));
    EXPECT_EQ(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true) << page;
  }
}

TEST_F(Console, ARecoveryIsDrawnAndItsOpenPostIsNotCountedAsUnsettled) {
  proxy.unset("hold-blind-deletes").start({{"lookup-url", lookup_url()}, {"atomic-create", ""}});
  legacy.script("POST", "PO-1", {.status = 502});
  ASSERT_EQ(proxy.persist({"PO-1"}).status, 200);
  open("order?reference=PO-1");
  ASSERT_TRUE(browser.shows(".timeline", "recovered the order"));
  EXPECT_EQ(browser.count(".bar[title='may still land']"), 1);
  EXPECT_TRUE(browser.shows(".events", "it may have taken effect, or may still"));
  EXPECT_EQ(browser.count("summary"), 0);
  EXPECT_EQ(get("/api/status").json()["ledger"]["active"], 0);
  EXPECT_EQ(get("/api/status").json()["ledger"]["oldest_active"], nullptr);
  EXPECT_TRUE(contains(get("/metrics").body, "recovered_orders_total 1"));
  EXPECT_TRUE(contains(proxy.ledger({"stats"}).out, "recovered                    1"));
}

TEST_F(Console, MarkupStaysText) {
  const std::string markup = R"(<img src=x onerror="document.title='ran'">&amp;#?%41)";
  proxy.start({{"consumer-header", "X-Consumer"}});
  legacy.script("POST", markup, {.status = 500});
  ASSERT_EQ(proxy
                .post({.reference = markup,
                       .headers = {{"Batch-Id", "<b>night</b>"}, {"X-Consumer", "<u>acme</u>"}}})
                .status,
            502);
  const auto expect_only_text = [&] { EXPECT_EQ(browser.count("main img, main u, main bdi *"), 0); };

  open();
  ASSERT_TRUE(browser.shows("#attention", markup));
  ASSERT_TRUE(browser.shows("table", "<b>night</b>"));
  expect_only_text();
  browser.press("/" + markup + kEnter);
  ASSERT_TRUE(browser.shows("h1.title", markup));
  EXPECT_TRUE(browser.shows(".facts", "<u>acme</u>"));
  browser.click("[value=gone]");
  browser.press(kTab + markup + kEnter);
  ASSERT_TRUE(browser.shows(".events", "gone: " + markup));
  expect_only_text();
  EXPECT_EQ(browser.evaluate("document.title"), markup + " · order-proxy");

  // Were a script ever to try, the browser would refuse.
  EXPECT_THROW(browser.evaluate("document.body.innerHTML = $", markup), std::runtime_error);
  EXPECT_TRUE(contains(browser.complaints(), "TrustedHTML"));
}

TEST_F(Console, OrdersAreFilteredAndPaged) {
  proxy.start();
  for (int n = 1; n <= 52; ++n) {
    ASSERT_EQ(proxy
                  .post({.reference = "PO-" + std::to_string(n),
                         .headers = {{"Batch-Id", n == 52 ? "day" : "night"}}})
                  .status,
              201);
  }
  open("orders");
  browser.click("[name=batch]");
  browser.press("night" + kEnter);
  ASSERT_TRUE(browser.shows("tbody tr:first-child", "PO-51"));
  browser.click("[rel=next]");
  ASSERT_TRUE(browser.shows("tbody tr:first-child", "PO-1\t"));
  EXPECT_EQ(browser.count("tbody tr"), 1);
  EXPECT_TRUE(browser.shows(".totals", "51 orders"));
  browser.click("[rel=prev]");
  ASSERT_TRUE(browser.shows("tbody tr:first-child", "PO-51"));
  EXPECT_EQ(browser.count("[rel=prev]"), 0);

  browser.press("/night" + kEnter);
  ASSERT_TRUE(browser.shows(".figures", "Orders\n51"));
  browser.press("/" + *legacy.id_of("PO-7") + kEnter);
  EXPECT_TRUE(browser.shows("h1.title", "PO-7"));
  browser.press("/\"nothing é" + kEnter);
  EXPECT_TRUE(browser.shows(".empty", "No order has"));
  open("orders?since=tuesday");
  EXPECT_TRUE(browser.shows("main .error", "since needs a time"));
  EXPECT_EQ(browser.text("#failure"), "");
  open("orders?since=2025-03-31 06:00:00 UTC");
  EXPECT_TRUE(browser.shows(".totals", "52 orders"));
}

TEST_F(Console, AFailedWebhookIsSentAgain) {
  Inbox inbox;
  start_with_failing_webhooks(inbox);
  ASSERT_EQ(proxy.post({"PO-1"}).status, 201);
  ASSERT_TRUE(webhooks_fail(1));
  open();
  ASSERT_TRUE(browser.shows("#attention", "1 failed webhook"));
  browser.click("#attention a[href$=webhooks]");
  browser.click("[aria-label=Webhooks] .reference");
  ASSERT_TRUE(browser.shows(".webhooks", "answered 500"));

  inbox.answer({.refuse = 204});
  ASSERT_TRUE(browser.tab_to(".webhooks button"));
  browser.press(kEnter);
  EXPECT_TRUE(browser.shows(".webhooks .badge", "delivered"));
  EXPECT_EQ(inbox.count(), 3);
  EXPECT_EQ(browser.evaluate("document.activeElement.innerText"), "Send again");
}

TEST_F(Console, AsksForTheTokenAndSaysWhenTheServiceIsGone) {
  proxy.environment = {{"ORDER_PROXY_ADMIN_TOKEN", kToken}};
  proxy.start();
  open();
  ASSERT_TRUE(browser.shows("dialog[open]", "needs the admin token"));
  browser.press("guess" + kEnter);
  ASSERT_TRUE(browser.shows("dialog[open]", "That token is wrong"));
  browser.press(kToken + kEnter);
  ASSERT_TRUE(browser.shows("main", "No order has come yet"));
  EXPECT_EQ(browser.count("dialog[open]"), 0);

  proxy.stop();
  EXPECT_TRUE(browser.shows("#failure", "the proxy does not answer"));
  proxy.start();
  EXPECT_TRUE(eventually([&] { return browser.text("#failure").empty(); }));
}

}  // namespace
}  // namespace order_proxy::test
