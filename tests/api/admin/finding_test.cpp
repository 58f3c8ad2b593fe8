// Finding orders and acting on many, also on a phone, behind a proxy and with several resources.
#include <fmt/format.h>

#include "console_rig.hpp"

namespace order_proxy::test {
namespace {

class Finding : public Console {
 protected:
  void say_all_are_gone() const {
    open("orders");
    browser.click("#resolve-many summary");
    browser.click("[value=gone]");
    browser.press(kTab + "looked" + kEnter);
  }
};

TEST_F(Finding, ASearchListsEveryKindOfMatchAndJumpsOnlyToASingleOne) {
  proxy.start({{"consumer-header", "X-Consumer"}});
  const auto place = [&](const std::string& reference, const std::string& id) {
    legacy.script("POST", reference, {.body = R"({"id":)" + id + "}"});
    ASSERT_EQ(proxy
                  .post({.reference = reference,
                         .headers = {{"X-Consumer", "Müller GmbH"}, {"Batch-Id", "Nightly-North"}}})
                  .status,
              201);
  };
  place("PO-1234", "5");
  place("PO-1264", "1234");
  for (int n = 10; n < 22; ++n) place(fmt::format("1234-{}", n), std::to_string(n));

  search("1234");
  ASSERT_TRUE(browser.shows("h2", "By legacy id (1)"));
  EXPECT_TRUE(browser.shows("h2", "References that hold it (13)"));
  browser.click(".heading a[href*=part]");
  EXPECT_TRUE(browser.shows("tbody", "PO-1234"));
  search("po-1234");
  EXPECT_TRUE(browser.shows("h1.title", "PO-1234"));
  search("ly-NOR");
  EXPECT_TRUE(browser.shows("h1", "Nightly-North"));
  EXPECT_TRUE(contains(proxy.ledger({"batches", "--part", "ly-NOR"}).out, "Nightly-North"));
  search("ÜLLER g");
  EXPECT_TRUE(browser.shows(".totals", "14 orders"));
  search("h");
  EXPECT_TRUE(browser.shows("h2", "Batches (1)\nConsumers (1)"));
}

TEST_F(Finding, ABulkVerdictWithSlowLookupsShowsItsProgressAndEveryRefusal) {
  proxy.start({{"lookup-url", lookup_url()}});
  for (int n = 1; n <= 25; ++n) make_stuck({fmt::format("EXISTS-{}", n)});
  for (const char* reference : {"GONE-1", "GONE-2", "GONE-3"}) {
    make_stuck({reference});
    legacy.script("GET", reference, {.before = 1700ms, .refuse = 404});
  }
  say_all_are_gone();
  EXPECT_TRUE(browser.shows(".outcome", " resolved, 0 refused. 2"));
  EXPECT_TRUE(browser.shows(".outcome", "3 resolved, 25 refused."));
  EXPECT_TRUE(browser.shows(".outcome", "the lookup still finds the order"));
  EXPECT_EQ(browser.count(".outcome .reference"), 25);
  EXPECT_EQ(get("/api/counts?state=stuck").json()["orders"], 25);
}

TEST_F(Finding, AVerdictOnManyComesInPartsAndGivesUpAfterThreeFailedLookups) {
  proxy.start({{"lookup-url", lookup_url()}});
  for (int n = 1; n <= 6; ++n) make_stuck({fmt::format("PO-{}", n)});
  legacy.script("GET", "PO-6", {.before = 2100ms, .refuse = 404});
  const Json part =
      ask({"POST", "/api/resolve?state=stuck", kJson, R"({"verdict":"gone","reason":"looked"})"}).json();
  EXPECT_EQ(part["orders"].items().size(), 1);
  EXPECT_EQ(get("/api/orders?before=" + part["next"].text()).json()["orders"].items().size(), 5);

  const int lookups = legacy.count("GET");
  legacy.otherwise([](const Call&) { return Fault{.before = 900ms, .refuse = 503}; });
  say_all_are_gone();
  EXPECT_TRUE(browser.shows(".outcome", "0 resolved, 5 refused."));
  EXPECT_TRUE(browser.shows(".outcome", "the lookup keeps failing"));
  EXPECT_EQ(legacy.count("GET"), lookups + 3);
}

TEST_F(Finding, WebhooksOpensOnThoseThatThereAreAndCountsThemByConsumer) {
  Inbox inbox;
  inbox.answer({.refuse = 500});
  proxy.environment["ORDER_PROXY_HOOK_SECRET"] = kSecret;
  proxy.start({{"consumer-header", "X-Consumer"},
               {"webhook-retries", "1h"},
               {"config", proxy.folder().write("proxy.toml", inbox.table("acme") + inbox.table("globex"))}});
  for (const auto& [reference, consumer] : Headers{{"A-1", "acme"}, {"A-2", "acme"}, {"G-1", "globex"}})
    ASSERT_EQ(proxy.post({.reference = reference, .headers = {{"X-Consumer", consumer}}}).status, 201);
  open("webhooks");
  ASSERT_TRUE(browser.shows("tbody", "G-1"));
  EXPECT_EQ(browser.text(".tabs a"), "failed 0\nwaiting 3\nAll consumers 3\nacme 2\nglobex 1");
  browser.click(".tabs a[href*=globex]");
  ASSERT_TRUE(browser.shows(".tabs [aria-current=true]", "waiting 1\nglobex 1"));
  EXPECT_EQ(browser.count("tbody tr"), 1);
}

TEST_F(Finding, ATypedTimeOutlivesAClickOnAStateAndAnAgeBecomesATime) {
  proxy.start();
  ASSERT_EQ(proxy.post({"PO-1"}).status, 201);
  open("orders");
  browser.click("[name=since]");
  browser.press("12h");
  browser.click(".states .good");
  ASSERT_TRUE(browser.shows(".states [aria-current=true]", "confirmed 1"));
  const std::string since = browser.evaluate("new URLSearchParams(location.hash).get('since')").text();
  EXPECT_EQ(browser.evaluate("Math.round((Date.now() - Date.parse($)) / 3600000)", since), 12);
  EXPECT_EQ(browser.evaluate("document.querySelector('[name=since]').value"), since);
}

TEST_F(Finding, BehindNginxWithItsDefaultsTheConsoleWorksOrSaysWhyNot) {
  proxy.start();
  make_stuck({"PO-1"});
  const ReservedPort port;
  const TempFolder folder;
  const std::string config = folder.write("nginx.conf", fmt::format(R"(
    daemon off; master_process off; pid nginx.pid; events {{}}
    http {{
      access_log off;
      client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; scgi_temp_path t; uwsgi_temp_path t;
      server {{
        listen {0};
        location /console {{ proxy_pass http://127.0.0.1:{1}/; }}
        location = /only/ {{ proxy_pass http://127.0.0.1:{1}/; }}
      }}
    }})",
                                                                    port.address(), proxy.admin_port()));
  const Process nginx({{"/usr/sbin/nginx", "-e", "stderr", "-p", folder.path(), "-c", config}});
  ASSERT_TRUE(eventually([&] { return call(port.number(), {}).status != 0; })) << nginx.err();

  browser.open("http://" + port.address() + "/console#/order?reference=PO-1");
  browser.click("[value=gone]");
  browser.press(kTab + "looked" + kEnter);
  EXPECT_TRUE(browser.shows(".resolve .error", "behind a proxy, set ORDER_PROXY_ADMIN_TOKEN"));
  browser.open("http://" + port.address() + "/only/");
  EXPECT_TRUE(browser.shows("main", "scripts have not run"));
  std::ignore = browser.complaints();  // About the files that nginx has not passed on.
}

TEST_F(Finding, RowsGoWithTheTokenThatShowedThem) {
  proxy.environment = {{"ORDER_PROXY_ADMIN_TOKEN", kToken}};
  proxy.start();
  ASSERT_EQ(proxy.post({"PO-1"}).status, 201);
  open("order?reference=PO-1");
  ASSERT_TRUE(browser.shows("dialog[open]", "needs the admin token"));
  browser.press(kToken + kEnter);
  ASSERT_TRUE(browser.shows("main", "PO-1"));

  proxy.stop();
  proxy.environment = {{"ORDER_PROXY_ADMIN_TOKEN", "another-token"}};
  proxy.start();
  ASSERT_TRUE(browser.shows("dialog[open]", "That token is wrong"));
  EXPECT_FALSE(contains(browser.evaluate("document.documentElement.textContent").text(), "PO-1"));
  browser.press("another-token" + kEnter);
  EXPECT_TRUE(browser.shows("main", "PO-1"));
}

TEST_F(Finding, OnAPhoneNoTableOverflowsOrBreaksAWord) {
  Inbox inbox;
  start_with_failing_webhooks(inbox);
  const std::string reference = "WAREHOUSE_NORTH_0000004711";
  make_stuck({.reference = reference, .headers = {{"Batch-Id", "nightly_export_20250331"}}});
  ASSERT_EQ(proxy.post({"CONFIRMED_0000004712"}).status, 201);
  ASSERT_TRUE(eventually([&] { return get("/api/status").json()["ledger"]["webhooks_failed"] != 0; }));
  browser.resize(340, 700);
  // A word that is broken has a box on each of its lines.
  const std::string broken_words = R"([...document.querySelectorAll("td, td *")]
      .flatMap((element) => [...element.childNodes].filter((node) => node instanceof Text))
      .flatMap((node) => [...node.data.matchAll(/\w+/g)].filter(({0: word, index}) => {
        const range = new Range();
        range.setStart(node, index);
        range.setEnd(node, index + word.length);
        return range.getClientRects().length > 1;
      })).join())";
  for (const std::string& page :
       Words{"", "orders", "batches", "webhooks", "search?text=00047", "order?reference=" + reference,
             std::string("batch?batch=nightly_export_20250331&consumer=") + kAcme}) {
    open(page);
    ASSERT_TRUE(eventually([&] { return browser.count(".page:not([aria-busy]) td") > 0; })) << page;
    EXPECT_EQ(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true) << page;
    EXPECT_EQ(browser.evaluate(broken_words), "") << page;
  }
}

TEST_F(Finding, WithOneResourceNoneIsNamed) {
  proxy.start();
  ASSERT_EQ(proxy.post({"PO-1"}).status, 201);
  open();
  ASSERT_TRUE(browser.shows("tbody", "PO-1"));
  EXPECT_EQ(browser.count(".resource, #resources a, a[href*=resource]"), 0);
}

TEST_F(Finding, SeveralResourcesAreNamedAndEachHasItsOwnHealth) {
  Legacy refunds;
  const std::string tables = "[resource.order]\n[resource.refund]\nlegacy-url = '" + refunds.url() + "'\n";
  proxy.imports_at_start = false;
  proxy.start({{"config", proxy.folder().write("proxy.toml", tables)}});
  ASSERT_EQ(proxy.post({"PO-1"}).status, 201);
  refunds.go_down();
  for (const char* reference : {"PO-1", "R-2", "R-3"})
    ASSERT_EQ(proxy.post({.reference = reference, .target = "/v2/refund"}).status, 503);
  open();
  ASSERT_TRUE(browser.shows("#attention", "refundThe legacy has been down"));
  EXPECT_EQ(browser.count("tbody .resource"), 4);

  browser.click("#resources a[href$=order]");
  ASSERT_TRUE(browser.shows(".figures", "Orders\n1"));
  EXPECT_FALSE(contains(browser.text("main"), "has been down"));
  browser.click("#pause summary");
  browser.press(kTab + "an upgrade" + kEnter);
  ASSERT_TRUE(browser.shows("#pause", "Resume for order"));
  EXPECT_EQ(get("/api/status").json()["ledger"]["resources"].items().at(1)["pause"], nullptr);
  browser.click("header a[href*=orders]");
  EXPECT_TRUE(browser.shows(".totals", "1 order"));

  open("search?text=po-1");
  browser.click("tbody a[href*=refund]");
  EXPECT_TRUE(browser.shows("h1.title", "not sent"));
  EXPECT_EQ(browser.count("article"), 1);
}

}  // namespace
}  // namespace order_proxy::test
