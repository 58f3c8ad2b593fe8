#include <fstream>

#include <sys/stat.h>

#include "fixture.hpp"

namespace order_proxy::test {
namespace {

using Submit = SubmitRig;

TEST_F(Submit, PlacesEveryOrderThroughEveryKindOfFailure) {
  proxy.start({{"deadline", "1s"}, {"settle", "2s"}});
  legacy.script("POST", "PO-1", {.after = 1300ms});
  legacy.script("POST", "PO-2", {.status = 500});
  legacy.script("POST", "PO-3", {.lose = Loss::answer});
  legacy.script("POST", "PO-4", {.refuse = 429});
  legacy.script("POST", "PO-5", {.refuse = 425});

  const Output output = run(command(orders(40), {"--batch-id", "night 1"}), 2min);
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_TRUE(contains(output.out, ": 40 placed\n"));
  EXPECT_FALSE(contains(output.err, "\x1B"));
  expect_placed(40);
  EXPECT_EQ(legacy.calls("POST", "PO-4").at(0).header("Batch-Id"), "night 1");
}

TEST_F(Submit, HonoursRetryAfter) {
  proxy.start();
  legacy.script("POST", "PO-1", {.refuse = 429, .headers = {{"Retry-After", "2"}}});
  EXPECT_EQ(submit(orders(1)).status, 0);
  const auto throttled = legacy.calls("POST");
  EXPECT_GE(throttled.at(1).at - throttled.at(0).at, 2s);
}

TEST_F(Submit, ReportsBadLinesAndRejectionsAndGoesOn) {
  proxy.start();
  legacy.script("POST", "PO-2", {.refuse = 422, .body = "no \x1B[31mstock\n"});
  legacy.script("POST", "PO-3", {.body = "{\n\"id\": 123456789012345678901234567890\n}"});
  const Output output = submit(order(1) + "\n{oops\n" + order(2) + "{}\n" + order(3));

  EXPECT_EQ(output.status, 1) << output;
  EXPECT_EQ(outcomes(), "placed invalid rejected rejected placed");
  EXPECT_TRUE(contains(output.err, "line 3 (order 2): invalid"));
  EXPECT_TRUE(contains(output.err, "line 5 (order 4): rejected: 400 the reference at /orderRef is missing"));
  EXPECT_FALSE(contains(output.err, "\x1B"));
  EXPECT_EQ(results().at(2)["answer"], "no \x1B[31mstock\n");
  EXPECT_TRUE(contains(read_file(results_path), "123456789012345678901234567890"));
}

TEST_F(Submit, GivesTheLegacyEachElementOfAnArrayAsItIsWritten) {
  proxy.start();
  const std::string element =
      "{ \"orderRef\" : \"PO-2\",\r\n  \"note\": \"],\\\"\\u00e9\", \"price\": 1.10 }";
  EXPECT_EQ(submit("\xEF\xBB\xBF[" + order(1) + ",\r\n" + element + "\r\n]\r\n").status, 0);
  expect_placed(2);
  EXPECT_EQ(legacy.calls("POST", "PO-2").at(0).body, element);
}

TEST_F(Submit, SendsFromAPipeBeforeItEnds) {
  proxy.start();
  Command piped = command("");
  const std::string fifo = folder / "fifo";
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  piped.words[2] = "-";
  piped.words.insert(piped.words.begin(), {"sh", "-c", R"(exec "$@" <"$0")", fifo});
  Process process(piped);
  std::ofstream pipe(fifo);
  pipe << order(1) << std::flush;
  ASSERT_TRUE(has_results("placed", 1));
  pipe << order(2);
  pipe.close();
  EXPECT_EQ(process.wait().status, 0);
  expect_placed(2);
}

TEST_F(Submit, KeepsToItsConcurrency) {
  proxy.start({{"deadline", "1m"}, {"settle", "1m"}});
  legacy.otherwise([](const Call&) { return Fault{.after = kHeld}; });
  Process process(command(orders(10), {"--concurrency", "3"}));
  ASSERT_TRUE(arrives("POST", "", 3));
  EXPECT_TRUE(throughout(300ms, [&] { return legacy.count() == 3; }));
  legacy.otherwise(nullptr);
  legacy.release();
  EXPECT_EQ(process.wait().status, 0);
}

TEST_F(Submit, GivesUpOnAProxyThatIsDownAndAccountsForEveryOrder) {
  const Output output = submit(orders(300), {"--patience", "500ms"});
  EXPECT_EQ(output.status, 3) << output;
  EXPECT_TRUE(contains(output.out, "300 unresolved"));
  EXPECT_EQ(results().size(), 300U);

  proxy.start();
  EXPECT_EQ(submit(orders(300)).status, 0);
  expect_placed(300);
}

TEST_F(Submit, NamesAWrongOptionAndQuotesNoHeader) {
  for (const auto& [words, message] : std::vector<std::pair<Words, std::string>>{
           {{"--header", "hunter2"}, "not of the form 'Name: value'"},
           {{"--header", "@nowhere"}, "cannot read nowhere"},
           {{"--header", "idempotency-key: hunter2"}, "each order gets its own"},
           {{"--concurrency", "0"}, "--concurrency"},
           {{"--patience", "10"}, "--patience"},
           {{"--batch-id", "a\r\nb"}, "--batch-id"}}) {
    const Output output = submit(orders(1), words);
    EXPECT_EQ(output.status, 2);
    EXPECT_TRUE(contains(output.err, message));
    EXPECT_FALSE(contains(output.err, "hunter2"));
  }
}

}  // namespace
}  // namespace order_proxy::test
