#include <filesystem>

#include "fixture.hpp"

namespace order_proxy::test {
namespace {

class Rerun : public SubmitRig {
 protected:
  Rerun() { proxy.start({{"deadline", "1m"}, {"settle", "1m"}}); }

  Output interrupt_with(int signal) {
    legacy.script("POST", "PO-2", {.after = kHeld});
    Process process(command(orders(5)));
    EXPECT_TRUE(has_results("placed", 4));
    EXPECT_TRUE(arrives("POST", "PO-2"));
    EXPECT_TRUE(contains(submit(orders(5)).err, "in use by another"));
    process.signal(signal);
    Output output = process.wait();
    legacy.release();
    return output;
  }
};

TEST_F(Rerun, AfterCtrlCFinishesTheBatch) {
  EXPECT_EQ(interrupt_with(SIGINT).status, 3);
  EXPECT_EQ(outcomes(), "placed unresolved placed placed placed");
  EXPECT_EQ(submit(orders(5)).status, 0);
  expect_placed(5);
  EXPECT_EQ(legacy.count(), 5);
}

TEST_F(Rerun, ThatIsInterruptedCountsTheEarlierResultsBeyondThatPoint) {
  ASSERT_EQ(submit("{oops\n" + order(2) + order(3)).status, 1);
  legacy.script("POST", "PO-1", {.after = kHeld});
  Process process(command(orders(3), {"--concurrency", "1"}));
  ASSERT_TRUE(arrives("POST", "PO-1"));
  process.signal(SIGINT);
  EXPECT_TRUE(contains(process.wait().out, "2 had a result from an earlier run"));
  legacy.release();
}

TEST_F(Rerun, AfterACrashThatToreTheLastLineFinishesTheBatch) {
  interrupt_with(SIGKILL);
  std::filesystem::resize_file(results_path, std::filesystem::file_size(results_path) - 30);
  EXPECT_EQ(submit(orders(5)).status, 0);
  expect_placed(5);
  EXPECT_EQ(legacy.count(), 5);
}

TEST_F(Rerun, AfterALineThatWasTornRightBehindItsAnswerFinishesTheBatch) {
  ASSERT_EQ(submit(orders(1)).status, 0);
  std::filesystem::resize_file(results_path, read_file(results_path).find('}') + 1);
  EXPECT_EQ(submit(orders(1)).status, 0);
  expect_placed(1);
}

TEST_F(Rerun, PlacesNoRejectedOrderEvenWithoutItsResults) {
  legacy.script("POST", "PO-2", {.refuse = 422});
  EXPECT_EQ(submit(orders(2)).status, 1);
  const std::string first = read_file(results_path);
  std::filesystem::remove(results_path);
  EXPECT_EQ(submit(orders(2)).status, 1);
  EXPECT_EQ(read_file(results_path), first);

  EXPECT_TRUE(contains(submit(orders(2), {"--batch-id", "second"}).err, "holds the results of the batch"));
  std::filesystem::remove(results_path);
  EXPECT_EQ(submit(orders(2), {"--batch-id", "second"}).status, 0);
  expect_placed(2);
}

TEST_F(Rerun, SendsCorrectedLinesAndNothingElse) {
  legacy.script("POST", "PO-2", {.refuse = 422});
  EXPECT_EQ(submit(order(1) + order(2, -1) + "{oops\n").status, 1);
  EXPECT_EQ(proxy.cancel("PO-1").status, 204);
  EXPECT_EQ(submit("\r\n{ \"quantity\": 1, \"orderRef\": \"PO-1\" }\r\n" + order(2) + order(3)).status, 0);
  EXPECT_EQ(outcomes(), "placed placed placed");
  EXPECT_EQ(results().at(0)["line"], 2);
  EXPECT_EQ(legacy.count("POST", "PO-1"), 1);
}

TEST_F(Rerun, WithTheRightCredentialSendsWhatWasUnauthorized) {
  const std::string right = std::exchange(credential, "X-Other: 1");
  EXPECT_EQ(submit(orders(2)).status, 1);
  credential = right;
  EXPECT_EQ(submit(orders(2)).status, 0);
  expect_placed(2);
}

TEST_F(Rerun, OfAnotherInputIsRefusedBeforeAnythingIsSent) {
  EXPECT_EQ(submit("{oops\n" + order(2)).status, 1);
  const std::string before = read_file(results_path);
  for (const std::string& input :
       {order(1) + order(3), order(1), order(1) + order(2, 5), order(1) + "{oops"}) {
    const Output output = submit(input);
    EXPECT_EQ(output.status, 2);
    EXPECT_TRUE(contains(output.err, "the input has changed"));
    EXPECT_TRUE(contains(output.err, "--batch-id " + results().at(1)["batch"].text() + "."));
  }
  EXPECT_EQ(read_file(results_path), before);
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Rerun, NeverOverwritesAFileThatHoldsNoResults) {
  for (const std::string& text :
       {orders(2), std::string(R"({"order":{"ref":"PO-1"}})"), std::string("notes")}) {
    folder.write("results.jsonl", text);
    EXPECT_TRUE(contains(submit(orders(2)).err, "is not a result of"));
    EXPECT_EQ(read_file(results_path), text);
  }
}

TEST_F(Rerun, IsToldHowToMendAFileOfAnotherKind) {
  EXPECT_EQ(submit("orderRef,quantity\n{\"orderRef\":\"caf\xE9\"}\n").status, 1);
  EXPECT_TRUE(contains(results().at(0)["detail"].text(), "must be JSON Lines"));
  EXPECT_TRUE(contains(results().at(1)["detail"].text(), "save the input as UTF-8"));
}

}  // namespace
}  // namespace order_proxy::test
