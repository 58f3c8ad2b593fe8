// An operator's work in the console: batches, searches, lists and verdicts.
#include <fmt/format.h>

#include "console_rig.hpp"
#include "support/certificates.hpp"

namespace order_proxy::test {
namespace {

class Operating : public Console {
 protected:
  void say_exists(const std::string& reference, const std::string& id) const {
    open("order?reference=" + reference);
    browser.click("[value=exists]");
    browser.press(kTab + id + kTab + "seen at the legacy" + kEnter);
  }
};

TEST_F(Operating, ABatchKeepsItsFailuresWhenItIsSentAgain) {
  proxy.start();
  const std::string name = "nightly-export-of-the-northern-warehouse-2025-03-31-run-";
  for (const char* reference : {"PO-2", "PO-3"}) legacy.script("POST", reference, {.refuse = 422});
  for (const char* run : {"1", "2"}) {
    for (const char* reference : {"PO-1", "PO-2", "PO-3"})
      proxy.post({.reference = reference, .headers = {{"Batch-Id", name + run}}});
  }
  open("batches");
  EXPECT_TRUE(browser.shows("tbody tr:nth-child(1)", "\t3\t3\t1\t0\t0"));
  EXPECT_TRUE(browser.shows("tbody tr:nth-child(2)", "\t3\t1\t0\t0\t2"));
  browser.click("tbody tr:nth-child(2) a");
  ASSERT_TRUE(browser.shows("h1", name + "1"));
  EXPECT_TRUE(browser.shows("tbody td:not(.prose)",
                            "PO-2\nrejected\n422\nconfirmed\nPO-3\nrejected\n422\nconfirmed"));

  open("orders");
  ASSERT_TRUE(browser.shows("tbody", name));
  EXPECT_EQ(
      browser.evaluate("[...document.querySelectorAll('td')].some((it) => it.scrollWidth > it.clientWidth)"),
      false);
}

TEST_F(Operating, TheIdOfAnotherOrderIsRefused) {
  proxy.start({{"reference-scope", "consumer"}, {"client-key-header", "X-Api-Key"}, {"claim-window", "0s"}});
  ASSERT_EQ(proxy.post({"PO-1", kGlobex}).status, 201);
  const std::string of_globex = legacy.id_of("PO-1").value();
  make_stuck({"PO-1"});
  say_exists("PO-1", of_globex);
  EXPECT_TRUE(browser.shows(".resolve .error", "belongs to the order PO-1 of the consumer"));

  // Its consumer has hung up, and its DELETE is refused, so it is stuck with an id.
  legacy.script("POST", "PO-2", {.after = kHeld});
  legacy.script("DELETE", "PO-2", {.refuse = 400});
  proxy.get_through({"PO-2"}).hang_up();
  ASSERT_TRUE(eventually([&] { return contains(get("/metrics").body, "waiting_requests 0"); }));
  legacy.release();
  ASSERT_EQ(proxy.await("PO-2", "stuck"), "stuck");
  make_stuck({"PO-3"});
  say_exists("PO-3", legacy.id_of("PO-2").value());
  EXPECT_TRUE(browser.shows(".resolve .error", "belongs to the order PO-2"));
  EXPECT_EQ(proxy.state("PO-3"), "stuck");
}

TEST_F(Operating, AVerdictOnAnOrderThatHasChangedIsRefused) {
  proxy.start();
  make_stuck({"PO-1"});
  open("order?reference=PO-1");
  browser.click("[value=exists]");
  browser.press(kTab + legacy.id_of("PO-1").value() + kTab + "seen");

  ASSERT_EQ(proxy.ledger({"resolve", "PO-1", "--retry", "--reason", "ours", "--operator", "day-desk"}).status,
            0);
  ASSERT_EQ(proxy.await("PO-1", "compensated"), "compensated");
  EXPECT_TRUE(browser.shows(".changed", "day-desk acted on it"));
  make_stuck({"PO-1"});
  browser.press(kEnter);
  EXPECT_TRUE(browser.shows(".resolve .error", "the order has changed since you looked"));
  EXPECT_EQ(proxy.state("PO-1"), "stuck");

  browser.click(".changed button");
  ASSERT_TRUE(eventually([&] { return browser.count(".changed") == 0; }));
  say_exists("PO-1", legacy.id_of("PO-1").value());
  EXPECT_TRUE(browser.shows("h1", "confirmed"));
}

TEST_F(Operating, TheFormOffersOnlyWhatWouldBeAcceptedAndShowsThatItIsBusy) {
  legacy.place(kAcme, "PO-1");
  ASSERT_EQ(proxy.ledger({"import", "-"}, "reference\nPO-1\n").status, 0);
  proxy.start();
  make_stuck({"PO-1"});
  open("order?reference=PO-1");
  ASSERT_TRUE(browser.shows(".resolve", "Not now: another order exists"));
  EXPECT_EQ(browser.count("[value=retry]:disabled"), 1);
  browser.click("section [value=gone]");
  proxy.process().signal(SIGSTOP);
  browser.press(kTab + "a duplicate" + kEnter);
  EXPECT_EQ(browser.count("form[aria-busy]"), 1);
  proxy.process().signal(SIGCONT);
  EXPECT_TRUE(browser.shows("h1", "compensated"));
}

TEST_F(Operating, ASearchFindsWhatWasMeant) {
  proxy.start(
      {{"reference-scope", "consumer"}, {"consumer-header", "X-Api-Key"}, {"client-key-header", "none"}});
  for (const Order& order :
       {Order{"ÄÖ-Müller-1"}, {"PO-77", kAcme, "\"quoted key\""}, {"PO-77", kGlobex, "schlüssel"}, {"PO-78"}})
    ASSERT_EQ(proxy.post(order).status, 201);

  search("äö-müller-1");
  EXPECT_TRUE(browser.shows("h1.title", "ÄÖ-Müller-1"));
  for (const auto& [key, consumer] :
       Headers{{"\"quoted key\"", kAcme}, {"schlüssel", kGlobex}, {"quoted key", kAcme}}) {
    search(key);
    EXPECT_TRUE(browser.shows("article:first-of-type .facts", consumer)) << key;
  }
  search("po-7");
  ASSERT_TRUE(browser.shows("h2", "References that hold it (3)"));
  EXPECT_EQ(browser.count("tbody tr"), 3);
  EXPECT_EQ(browser.evaluate("document.querySelector('#search input').value"), "po-7");
  search("muller");
  EXPECT_TRUE(browser.shows("h1.title", "ÄÖ-Müller-1"));
}

TEST_F(Operating, AListIsNarrowedToSeveralStatesAndDownloaded) {
  proxy.start();
  for (const char* reference : {"=A-1", "B-1"}) ASSERT_EQ(proxy.post({reference}).status, 201);
  legacy.script("POST", "=A-2", {.refuse = 422});
  ASSERT_EQ(proxy.post({"=A-2"}).status, 422);
  make_stuck({"=A-3"});
  open("orders?prefix==a");
  ASSERT_TRUE(browser.shows(".totals", "3 orders"));
  browser.click(".states .good");
  ASSERT_TRUE(browser.shows(".totals h2", "1 order"));
  browser.click(".states .bad");
  ASSERT_TRUE(browser.shows(".totals h2", "2 orders"));

  const TempFolder downloads;
  browser.download_to(downloads.path());
  browser.click(".totals button");
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(downloads / "orders.csv"); }));
  EXPECT_EQ(
      read_file(downloads / "orders.csv"),
      "\xEF\xBB\xBF" +
          proxy.ledger({"list", "--prefix", "=a", "--state", "confirmed,stuck", "--format", "spreadsheet"})
              .out);
}

TEST_F(Operating, OneVerdictTakesTheStuckOrdersThatWereCountedAndNoLaterOne) {
  proxy.start();
  for (int n = 1; n <= 25; ++n) make_stuck({"PO-" + std::to_string(n)});
  make_stuck({"OTHER"});
  open("orders?prefix=PO");
  browser.click("#resolve-many summary");
  ASSERT_TRUE(browser.shows("#resolve-many button", "Resolve 25 stuck orders"));
  make_stuck({"PO-late"});
  browser.click("[value=retry]");
  browser.press(kTab + "none came through v1" + kEnter);
  EXPECT_TRUE(browser.shows(".outcome", "25 resolved, 1 refused"));
  EXPECT_TRUE(browser.shows(".outcome", "the order has changed"));
  EXPECT_EQ(browser.text(".outcome .reference"), "PO-late");
  EXPECT_TRUE(eventually([&] { return legacy.orders().size() == 2; }));
}

TEST_F(Operating, TheConsoleWorksBehindNginxWithTlsAndBasicAuthentication) {
  proxy.environment = {{"ORDER_PROXY_ADMIN_TOKEN", kToken}};
  proxy.start();
  make_stuck({"PO-1"});
  const Authority authority;
  const KeyPair pair = authority.issue("console");
  const ReservedPort port;
  const TempFolder folder;
  const std::string config = folder.write(
      "nginx.conf", fmt::format(R"(
    daemon off; master_process off; pid nginx.pid; events {{}}
    http {{
      access_log off;
      client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; scgi_temp_path t; uwsgi_temp_path t;
      server {{
        listen {} ssl; ssl_certificate {}; ssl_certificate_key {};
        auth_basic operators; auth_basic_user_file {};
        location /order-proxy/ {{ proxy_pass http://127.0.0.1:{}/; }}
      }}
    }})",
                                port.address(), pair.certificate, pair.key,
                                folder.write("users", "desk:{PLAIN}password\n"), proxy.admin_port()));
  const Process nginx({{"/usr/sbin/nginx", "-e", "stderr", "-p", folder.path(), "-c", config}});
  ASSERT_TRUE(eventually([&] { return call(port.number(), {}).status == 400; })) << nginx.err();

  browser.open("https://desk:password@" + port.address() + "/order-proxy/#/order?reference=PO-1");
  ASSERT_TRUE(browser.shows("dialog[open]", "needs the admin token"));
  browser.press(kToken + kEnter);
  ASSERT_TRUE(browser.shows(".resolve", "Stuck: held"));
  browser.click("[value=gone]");
  browser.press(kTab + "looked" + kEnter);
  EXPECT_TRUE(browser.shows(".events", "Resolved by admin"));
}

}  // namespace
}  // namespace order_proxy::test
