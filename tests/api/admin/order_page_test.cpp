// What the page of an order, and `ledger show`, say has happened to it.
#include "console_rig.hpp"

namespace order_proxy::test {
namespace {

class OrderPage : public Console {
 protected:
  // The page and the command begin with these words.
  void expect_summary(const std::string& reference, const std::string& words) const {
    open("order?reference=" + reference);
    EXPECT_TRUE(browser.shows(".summary", words));
    const Output shown = proxy.ledger({"show", reference});
    EXPECT_TRUE(contains(shown.out + shown.err, words));
  }
};

TEST_F(OrderPage, OverlappingPostsKeepTheirOwnAnswers) {
  proxy.unset("hold-blind-deletes")
      .start({{"lookup-url", lookup_url()}, {"atomic-create", ""}, {"deadline", "1s"}});
  // The first POST is answered while the second is still open.
  legacy.script("POST", "PO-1", {.before = kHeld});
  legacy.script("POST", "PO-1", {.refuse = 500, .lose = Loss::silence});
  ASSERT_EQ(proxy.insist({.reference = "PO-1", .headers = {{"Prefer", "respond-async"}}}).status, 202);
  ASSERT_TRUE(arrives("POST", "PO-1", 2));
  legacy.release();
  ASSERT_EQ(proxy.await("PO-1", "confirmed"), "confirmed");
  open("order?reference=PO-1");
  EXPECT_TRUE(browser.shows(".lane:nth-child(1)", "late 201 after"));
  EXPECT_TRUE(browser.shows(".lane:nth-child(2)", "waiting for an answer"));
}

TEST_F(OrderPage, ItBeginsWithWhetherTheOrderExistsAndWhatItsConsumerWasTold) {
  proxy.start({{"claim-window", "0s"}});
  ASSERT_EQ(proxy.post({"PLACED"}).status, 201);
  expect_summary("PLACED", "The order exists at the legacy, with the id " + legacy.id_of("PLACED").value() +
                               ". Its consumer was told that it is placed.");
  legacy.script("POST", "REFUSED", {.refuse = 422});
  ASSERT_EQ(proxy.post({"REFUSED"}).status, 422);
  expect_summary("REFUSED",
                 "does not exist: the legacy refused it. Its consumer got that refusal, which the legacy "
                 "gave with 422.");
  make_stuck({"STUCK"});
  expect_summary(
      "STUCK",
      "may exist, and is stuck until that is cleared up. Its consumer was not told that it is placed");
  make_late("LATE");
  expect_summary("LATE", "does not exist: it was removed. Its consumer got no outcome within the deadline");
  ASSERT_EQ(proxy.cancel("PLACED").status, 204);
  expect_summary("PLACED",
                 "it was removed. Its consumer was told that it is placed, and has asked to cancel it.");

  ASSERT_EQ(proxy.ledger({"pause", "--reason", "an upgrade"}).status, 0);
  ASSERT_EQ(proxy.post({.reference = "QUEUED", .headers = {{"Prefer", "respond-async"}}}).status, 202);
  expect_summary("QUEUED",
                 "Its consumer was told 202, and learns the outcome when it asks. A pause holds it");
  ASSERT_EQ(proxy.post({"UNSENT"}).status, 503);
  expect_summary("UNSENT", "The order was never sent to the legacy. Its consumer was told 503 not-sent");
}

TEST_F(OrderPage, ItsEventsAreInPlainWords) {
  proxy.unset("hold-blind-deletes").start({{"lookup-url", lookup_url()}});
  legacy.script("POST", "PO-1", {.refuse = 429});
  legacy.script("POST", "PO-1", {.status = 500});
  ASSERT_EQ(proxy.persist({"PO-1"}).status, 201);
  open("order?reference=PO-1");
  ASSERT_TRUE(browser.shows(".events", "the legacy did nothing, and asks for another try"));
  EXPECT_TRUE(browser.shows(".events", "created, with the id 1002, which the lookup is to check"));
  EXPECT_TRUE(browser.shows(".events", "The order is removed"));
  for (const std::string& text : {browser.text("main"), proxy.ledger({"show", "PO-1"}).out}) {
    for (const char* word : {"accepted", "(later)", "wait is over", "was open", "blind", "urged", "gone"})
      EXPECT_FALSE(contains(text, word));
  }
}

TEST_F(OrderPage, NothingIsCalledRemovedThatNoDeleteRemoved) {
  proxy.start();
  make_stuck({"PO-1"});
  ASSERT_EQ(proxy.ledger({"resolve", "PO-1", "--gone", "--reason", "looked"}).status, 0);
  expect_summary("PO-1", "An operator says that the order does not exist.");
  EXPECT_TRUE(browser.shows(".events", "no DELETE is known to have removed it"));
  EXPECT_FALSE(contains(browser.text("main"), "blind "));
  open();
  EXPECT_TRUE(browser.shows(".figures", "Removed\n0"));
}

TEST_F(OrderPage, ARestoredOrderThatIsSaidToBeGoneIsNotCalledRemoved) {
  proxy.start({{"settle", "2s"}, {"deadline", "1s"}});
  ASSERT_EQ(proxy.ledger({"pause", "--reason", "a backup"}).status, 0);
  ASSERT_EQ(proxy.insist({.reference = "PO-1", .headers = {{"Prefer", "respond-async"}}}).status, 202);
  const std::string backup = proxy.folder() / "backup.db";
  ASSERT_EQ(proxy.ledger({"backup", backup}).status, 0);
  proxy.stop();
  ASSERT_EQ(proxy.ledger({"restore", backup}).status, 0);
  proxy.start();
  ASSERT_TRUE(eventually(
      [&] { return proxy.ledger({"resolve", "PO-1", "--gone", "--reason", "looked"}).status == 0; }));
  ASSERT_TRUE(eventually([&] { return contains(proxy.ledger({"show", "PO-1"}).out, "no DELETE is known"); }));
  EXPECT_EQ(get("/api/stats").json()["purged"], 0);
}

TEST_F(OrderPage, AConsumerThatHungUpIsNotSaidToHaveBeenTold) {
  proxy.unset("hold-blind-deletes")
      .start({{"lookup-url", lookup_url()}, {"atomic-create", ""}, {"no-delete", ""}});
  ASSERT_EQ(proxy.post({"HEARD"}).status, 201);
  expect_summary("HEARD", "Its consumer was told that it is placed.");
  legacy.script("POST", "UNHEARD", {.after = kHeld});
  proxy.get_through({"UNHEARD"}).hang_up();
  EXPECT_TRUE(throughout(500ms, [&] { return proxy.state("UNHEARD") == "pending"; }));
  legacy.release();
  ASSERT_EQ(proxy.await("UNHEARD", "confirmed"), "confirmed");
  expect_summary("UNHEARD", "Its consumer had no answer at first, and a repeat is told that it is placed.");
}

TEST_F(OrderPage, ADuplicateThatTheLedgerKnowsIsNotSaidToBeRefusedByTheLegacy) {
  proxy.start({{"lookup-url", lookup_url()}, {"accepts-duplicates", ""}});
  ASSERT_EQ(proxy.ledger({"pause", "--reason", "an import"}).status, 0);
  ASSERT_EQ(proxy.post({.reference = "PO-1", .headers = {{"Prefer", "respond-async"}}}).status, 202);
  ASSERT_EQ(proxy.ledger({"import", "-"}, "reference\nPO-1\n").status, 0);
  ASSERT_EQ(proxy.ledger({"resume"}).status, 0);
  ASSERT_EQ(proxy.await("PO-1", "rejected"), "rejected");
  EXPECT_TRUE(
      contains(proxy.ledger({"show", "PO-1"}).out, "not placed: the legacy has another with its reference."));
}

TEST_F(OrderPage, AnErasureOfErrorTextsAloneIsCountedAndRecorded) {
  proxy.unset("hold-blind-deletes").start();
  legacy.script("POST", "PO-1", {.refuse = 500, .body = "ORA-01653"});
  ASSERT_EQ(proxy.post({"PO-1"}).status, 502);
  ASSERT_EQ(proxy.await("PO-1", "compensated"), "compensated");
  const Words erase{"erase", "--reference", "PO-1", "--reason", "asked for", "--operator", "privacy"};
  EXPECT_TRUE(contains(proxy.ledger(erase).out, "Erased 1 answer"));
  EXPECT_TRUE(contains(proxy.ledger(erase).out, "Erased 0 answers"));
  EXPECT_TRUE(contains(proxy.ledger({"show", "PO-1"}).out, "erased by privacy; asked for"));
}

TEST_F(OrderPage, ALookupTellsTheIdThatItFound) {
  proxy.start({{"lookup-url", lookup_url()}});
  ASSERT_EQ(proxy.post({"PO-1"}).status, 201);
  legacy.script("GET", "PO-1", {});
  legacy.script("GET", "PO-1", {.refuse = 200, .body = R"({"id":777,"orderRef":"PO-1"})"});
  proxy.cancel("PO-1");
  ASSERT_EQ(proxy.await("PO-1", "stuck"), "stuck");
  open("order?reference=PO-1");
  EXPECT_TRUE(browser.shows(".events", "it shows the id 777"));
  EXPECT_TRUE(browser.shows(".resolve", "so none is sent now"));
  EXPECT_TRUE(
      contains(proxy.ledger({"show", "PO-1"}).out, "an order has this reference; it shows the id 777"));
}

TEST_F(OrderPage, TheLegacysErrorTextIsForWhoeverHasTheKeyUntilItIsErased) {
  const std::string key(64, 'a');
  proxy.environment["ORDER_PROXY_SEAL_KEY"] = key;
  proxy.unset("hold-blind-deletes").start();
  legacy.script("POST", "PO-1", {.refuse = 500, .body = "ORA-01653\x1b[2J"});
  ASSERT_EQ(proxy.persist({"PO-1"}).status, 201);
  open("order?reference=PO-1");
  EXPECT_TRUE(browser.shows("main", "The POST got 500"));
  EXPECT_TRUE(browser.shows("main", "ledger show --unseal"));
  EXPECT_FALSE(contains(get("/api/timelines?reference=PO-1").body + proxy.log(), "ORA-"));
  EXPECT_FALSE(contains(proxy.ledger({"show", "PO-1"}).out, "ORA-"));
  EXPECT_TRUE(contains(proxy.ledger({"show", "PO-1", "--unseal"}).out, "the legacy said: ORA-01653\\"));

  proxy.environment["ORDER_PROXY_SEAL_KEY"] = std::string(64, 'b');
  EXPECT_TRUE(contains(proxy.ledger({"show", "PO-1", "--unseal"}).err, "key"));
  proxy.environment["ORDER_PROXY_SEAL_KEY"] = key;
  ASSERT_EQ(proxy.ledger({"erase", "--reference", "PO-1", "--reason", "asked for"}).status, 0);
  EXPECT_FALSE(contains(proxy.ledger({"show", "PO-1", "--unseal"}).out, "ORA-"));
}

TEST_F(OrderPage, TheQueryParametersThatKeepADeleteFromItAreNamed) {
  proxy.unset("hold-blind-deletes").start({{"harmless-query", "page"}});
  make_stuck({.reference = "PO-1", .target = "/v2/order?page=1&company=hush-value&hush-token=="});
  const std::string shown = proxy.ledger({"show", "PO-1"}).out;
  EXPECT_TRUE(contains(shown, "--harmless-query does not name: company, one that is not shown\n"));
  EXPECT_FALSE(contains(shown, "hush-"));
  open("order?reference=PO-1");
  EXPECT_TRUE(browser.shows(".events", "does not name: company"));
}

}  // namespace
}  // namespace order_proxy::test
