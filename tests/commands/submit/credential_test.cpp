// A credential that expires during a run, and answers that are not the legacy's own.
#include <atomic>
#include <filesystem>

#include "fixture.hpp"
#include "support/operator.hpp"

namespace order_proxy::test {
namespace {

class SubmitCredential : public SubmitRig {
 protected:
  void take_only(const std::string& key) {
    legacy.otherwise(
        [key](const Call& call) { return Fault{.refuse = call.header("X-Api-Key") == key ? 0 : 401}; });
  }
};

TEST_F(SubmitCredential, IsReadAgainFromItsFileOnceThatChanges) {
  proxy.start();
  take_only("fresh");
  Process batch(command(orders(300), {"--concurrency", "8"}));
  ASSERT_TRUE(eventually([&] { return batch.err().find("waiting for another") != std::string::npos; }));
  EXPECT_LE(legacy.count(), 16);

  folder.write("key", "");
  ASSERT_TRUE(eventually([&] { return batch.err().find("holds no header") != std::string::npos; }));
  folder.write("key", "X-Api-Key: fresh\n");
  EXPECT_EQ(batch.wait().status, 0);
  expect_placed(300);
}

TEST_F(SubmitCredential, ThatNeverChangesLeavesOrdersUnresolved) {
  proxy.start();
  take_only("fresh");
  EXPECT_EQ(submit(orders(2), {"--patience", "2s"}).status, 3);
  EXPECT_EQ(outcomes(), "unresolved unresolved");
  EXPECT_LE(legacy.count(), 2);
}

TEST_F(SubmitCredential, HoldsUpNoOtherOrderIfJustOneIsRefused) {
  proxy.start();
  legacy.script("POST", "PO-1", {.refuse = 401});
  Process batch(command(orders(20), {"--concurrency", "2"}));
  EXPECT_TRUE(has_results("placed", 19));
}

TEST_F(SubmitCredential, ComesFromACommandThatIsRunAgain) {
  proxy.start();
  take_only("token-2");
  credential = "X-Other: 1";
  const std::string runs = folder / "runs";
  const Output output = submit(
      orders(50), {"--header-command", "echo >>" + runs + "; echo X-Api-Key: token-$(wc -l <" + runs + ")"});
  EXPECT_EQ(output.status, 0) << output;
  expect_placed(50);
  EXPECT_EQ(read_file(runs), "\n\n");
}

TEST_F(SubmitCredential, FromACommandThatFailsIsAnErrorThatShowsNoToken) {
  EXPECT_TRUE(
      ends(submit(orders(1), {"--header-command", "exit 7"}), 2, "--header-command: it ended with status 7"));
  EXPECT_TRUE(ends(submit(orders(1), {"--header-command", "cat"}), 2, "printed no header"));
  EXPECT_TRUE(ends(submit(orders(1), {"--header-command", "exec sleep 60", "--timeout", "100ms"}), 2,
                   "did not end within 100ms"));
  const Output bare = submit(orders(1), {"--header-command", "echo s3cret"});
  EXPECT_TRUE(ends(bare, 2, "not of the form 'Name: value'"));
  EXPECT_FALSE(contains(bare.err, "s3cret"));
}

using SubmitAnswers = SubmitRig;

TEST_F(SubmitAnswers, AreKeptInAFileThatOnlyItsOwnerReads) {
  proxy.start();
  ASSERT_EQ(submit(orders(1)).status, 0);
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(results_path).permissions(), perms::owner_read | perms::owner_write);
}

TEST_F(SubmitAnswers, ThatWereRecoveredArePlaced) {
  proxy.start({{"lookup-url", lookup_url()}, {"atomic-create", ""}});
  legacy.script("POST", "PO-1", {.lose = Loss::answer});
  EXPECT_EQ(submit(orders(1)).status, 0);
  expect_placed(1);
  EXPECT_EQ(results().at(0)["status"], 200);
}

TEST_F(SubmitAnswers, ForAnOrderThatAnOperatorConfirmedArePlaced) {
  proxy.start({{"hold-blind-deletes", ""}});
  legacy.script("POST", "PO-1", {.status = 500});
  proxy.post({"PO-1"});
  ASSERT_EQ(proxy.await("PO-1", "stuck"), "stuck");
  ASSERT_EQ(proxy.ledger({"resolve", "PO-1", "--exists", "1001", "--reason", "seen"}).status, 0);
  ASSERT_EQ(proxy.await("PO-1", "confirmed"), "confirmed");
  for (const Words& mode : {Words{}, Words{"--async"}}) {
    std::filesystem::remove(results_path);
    EXPECT_EQ(submit(orders(1), mode).status, 0);
    expect_placed(1);
  }
}

// The practice legacy stands in for a proxy whose ledger has stalled.
TEST_F(SubmitAnswers, ThatLeaveTheOutcomeUnknownAreRepeated) {
  std::atomic<int> calls = 0;
  legacy.otherwise([&](const Call& /*call*/) {
    return ++calls == 1 ? Fault{.refuse = 503, .body = R"({"code":"outcome-unknown"})"}
                        : Fault{.refuse = 201};
  });
  Command direct = command(orders(1), {"--async"});
  std::ranges::replace(direct.words, proxy.url(), "http://127.0.0.1:" + std::to_string(legacy.port()));
  EXPECT_EQ(run(direct).status, 0);
  EXPECT_EQ(calls, 2);
  EXPECT_EQ(outcomes(), "placed");
}

}  // namespace
}  // namespace order_proxy::test
