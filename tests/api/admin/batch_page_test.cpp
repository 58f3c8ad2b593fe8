// How a batch ended: its counts, its failures and their file.
#include <thread>

#include "console_rig.hpp"

namespace order_proxy::test {
namespace {

class BatchPage : public Console {
 protected:
  int send(Order order, const std::string& batch = "night") const {
    order.headers.emplace_back("Batch-Id", batch);
    return proxy.post(order).status;
  }
  void open_batch() const {
    open("batches?batch=night");
    browser.click("tbody a");
  }
};

TEST_F(BatchPage, TheFileHasEveryFailureWithItsStatusAndReason) {
  proxy.start({{"lookup-url", lookup_url()}});
  ASSERT_EQ(send({"FINE"}), 201);
  legacy.script("POST", "REJECTED", {.refuse = 422});
  ASSERT_EQ(send({"REJECTED"}), 422);
  make_stuck({.reference = "STUCK", .headers = {{"Batch-Id", "night"}}});
  legacy.go_down();
  for (int n = 1; n <= 60; ++n) ASSERT_EQ(send({"UNSENT-" + std::to_string(n)}), 503);
  legacy.come_up();
  ASSERT_EQ(send({"REJECTED"}, "morning"), 201);

  open_batch();
  ASSERT_TRUE(browser.shows(".figures", "Failed\n62"));
  const TempFolder downloads;
  browser.download_to(downloads.path());
  browser.click(".heading button");
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(downloads / "night-failures.csv"); }));
  const std::string file = read_file(downloads / "night-failures.csv");
  EXPECT_EQ(file,
            "\xEF\xBB\xBF" +
                proxy.ledger({"batches", "--batch", "night", "--failures", "--format", "spreadsheet"}).out);
  EXPECT_EQ(std::ranges::count(file, '\n'), 1 + 62);
  for (const char* cells : {R"("rejected","confirmed",422,"rejected","The POST got 422 after)",
                            R"("stuck","stuck",500,"failed","The POST got 500 after)", "Stuck; Nothing shows",
                            R"("not_sent",,503,"not-sent","the lookup failed)"})
    EXPECT_TRUE(contains(file, cells));

  const std::string consumer = get("/api/batches").json()["batches"].items().at(0)["consumer"].text();
  const std::string pages =
      "/api/batches/failures.csv?format=spreadsheet&limit=40&batch=night&consumer=" + consumer;
  const Reply first = get(pages);
  EXPECT_EQ("\xEF\xBB\xBF" + first.body + get(pages + "&skip=" + first.header("Next").value()).body, file);
}

TEST_F(BatchPage, RefusedOrdersFailAndAreNotTakenForOthers) {
  proxy.start({{"reference-length", "8"}});
  ASSERT_EQ(proxy.post({"TAKEN"}).status, 201);
  ASSERT_EQ(send({"TWICE"}), 201);
  for (const char* reference : {"TAKEN", "TWICE"})
    ASSERT_EQ(send({.reference = reference, .quantity = 2}), 409);
  ASSERT_EQ(send({"FAR-TOO-LONG"}), 400);
  ASSERT_EQ(send({.body = "{}"}), 400);
  open_batch();
  ASSERT_TRUE(browser.shows(".figures", "Confirmed\n20.0%"));
  for (const char* row : {"no reference\trejected\t400", "FAR-TOO-LONG\trejected\t400",
                          "TAKEN\trejected\t409", "TWICE\trejected\t409"})
    EXPECT_TRUE(browser.shows("tbody", row));
  EXPECT_EQ(browser.count("tbody .good"), 0);
}

TEST_F(BatchPage, AnOrderThatWasNeverSentHasAPageAndIsFound) {
  proxy.start({{"lookup-url", lookup_url()}});
  legacy.go_down();
  ASSERT_EQ(send({"PO-4711"}), 503);
  open_batch();
  browser.click("tbody .reference");
  EXPECT_TRUE(browser.shows(".summary", "never sent"));
  EXPECT_TRUE(browser.shows("#refusals", "the lookup failed"));
  search("o-471");
  EXPECT_TRUE(browser.shows("h1.title", "PO-4711"));

  legacy.come_up();
  ASSERT_EQ(send({"PO-4711"}, "morning"), 201);
  open_batch();
  EXPECT_TRUE(browser.shows("tbody .good", "confirmed"));
}

TEST_F(BatchPage, ARefusedOrderThatIsPlacedAtOnceIsNoFailureButEachExtraOrderIs) {
  proxy.start();
  ASSERT_EQ(send({.reference = "PO-1", .key = "first"}), 201);
  ASSERT_EQ(send({.reference = "PO-2", .key = "first"}), 422);
  std::this_thread::sleep_for(2ms);  // The ledger's times are whole milliseconds.
  ASSERT_EQ(send({.reference = "PO-2", .key = "second"}), 201);
  for (const int quantity : {2, 3, 3, 4}) ASSERT_EQ(send({.reference = "PO-1", .quantity = quantity}), 409);
  const auto batch = [&] { return get("/api/batches").json()["batches"].items().at(0); };
  EXPECT_TRUE(eventually([&] { return batch()["failed"] == 3; }));
  EXPECT_TRUE(throughout(300ms, [&] { return batch()["orders"] == 5; }));
}

using Spreadsheet = Console;

TEST_F(Spreadsheet, IsAskedForByTheConsoleWhilePlainCsvGuardsOnlyFormulas) {
  proxy.start();
  ASSERT_EQ(proxy.post({"000123"}).status, 201);
  ASSERT_EQ(proxy.post({"=1"}).status, 201);
  const std::string plain = get("/api/orders.csv").body;
  EXPECT_EQ(plain, proxy.ledger({"list", "--format", "csv"}).out);
  EXPECT_TRUE(contains(plain, "\n\"'=1\","));
  EXPECT_EQ(std::ranges::count(plain, '\''), 1);
  EXPECT_EQ(get("/api/orders.csv?format=xlsx").status, 400);

  open("orders");
  ASSERT_TRUE(browser.shows(".totals h2", "2 orders"));
  const TempFolder downloads;
  browser.download_to(downloads.path());
  browser.click(".totals button");
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(downloads / "orders.csv"); }));
  const std::string file = read_file(downloads / "orders.csv");
  EXPECT_EQ(file, "\xEF\xBB\xBF" + proxy.ledger({"list", "--format", "spreadsheet"}).out);
  for (const char* start : {"\n\"'000123\",", "\n\"'=1\","}) EXPECT_TRUE(contains(file, start));
}

TEST_F(Spreadsheet, WhatItWouldChangeAsANumberStaysTextAndCanBeReadBack) {
  proxy.start();
  const Words changed{"000123", "123456789012", "1E5", "3-4", "1.10"};
  for (const std::string& reference : changed) ASSERT_EQ(proxy.post({reference}).status, 201);
  legacy.script("POST", "4711", {.body = R"({"id":"90071992547409931"})"});
  ASSERT_EQ(proxy.post({"4711"}).status, 201);
  const std::string file = get("/api/orders.csv?format=spreadsheet").body;
  for (const std::string& reference : changed) EXPECT_TRUE(contains(file, "\n\"'" + reference + "\","));
  EXPECT_TRUE(contains(file, "\n\"4711\","));
  EXPECT_TRUE(contains(file, "\"'90071992547409931\""));
  EXPECT_TRUE(contains(proxy.ledger({"reconcile", "-"}, file).out, "0 ghosts, 0 missing"));
}

}  // namespace
}  // namespace order_proxy::test
