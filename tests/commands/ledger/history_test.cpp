// A ledger that does not know all that the legacy has: a new one, a snapshot, or a restored backup.
#include <csignal>
#include <filesystem>

#include "support/operator.hpp"

namespace order_proxy::test {
namespace {

class MissingHistory : public Operator {
 protected:
  void back_up_and_restore(int orders) {
    proxy.start();
    for (int n = 1; n <= orders; ++n) place({"PO-" + std::to_string(n)});
    ledger({"backup", "backup.db"});
    proxy.stop();
    ledger({"restore", "backup.db"});
  }

  bool awaits_import() const { return !sqlite("SELECT 1 FROM resources WHERE awaits_import = 1").empty(); }
};

TEST_F(MissingHistory, ANewLedgerHoldsBlindDeletesUntilItsFirstImport) {
  proxy.imports_at_start = false;
  proxy.start();
  EXPECT_TRUE(has_logged("the ledger is new"));
  make_stuck({"PO-1"});
  EXPECT_EQ(shown("PO-1")["trouble"], "not_imported");

  ledger({"import", "-"}, "reference\n");
  legacy.script("POST", "PO-2", {.status = 500});
  EXPECT_EQ(proxy.post({"PO-2"}).status, 502);
  EXPECT_EQ(proxy.await("PO-2", "compensated"), "compensated");
  proxy.stop();
  proxy.start();
  EXPECT_FALSE(awaits_import());
}

TEST_F(MissingHistory, ANewLedgerWithALookupNeedsNoImport) {
  proxy.start({{"lookup-url", lookup_url()}});
  EXPECT_FALSE(awaits_import());
}

TEST_F(MissingHistory, ASnapshotDeletesNothingThatWasConfirmedAfterIt) {
  proxy.start(kShortWindow);
  legacy.script("POST", "PO-1", {.after = kHeld});
  Connection waiting = proxy.get_through({"PO-1"});
  sqlite(".backup " + proxy.folder() / "snapshot");
  legacy.release();
  ASSERT_EQ(proxy.persist({"PO-1"}).status, 201);
  proxy.stop();

  std::filesystem::remove(proxy.folder() / "orders.db-wal");
  std::filesystem::rename(proxy.folder() / "snapshot", proxy.ledger_location());
  sqlite("UPDATE facts SET value = CAST(value AS INTEGER) - 3600000 WHERE name = 'tended_at'");
  const TempFolder memory_of_another_host;
  proxy.environment["RUNTIME_DIRECTORY"] = memory_of_another_host.path();
  proxy.start();
  EXPECT_TRUE(has_logged("nobody has tended the ledger for"));
  EXPECT_EQ(proxy.await("PO-1", "stuck"), "stuck");
  EXPECT_EQ(shown("PO-1")["trouble"], "restored");
  EXPECT_EQ(legacy.count("DELETE"), 0);

  EXPECT_TRUE(contains(ledger({"import", "-"}, "reference\n"), "still awaits an import"));
  ledger({"import", "-"}, dump());
  EXPECT_FALSE(awaits_import());
}

TEST_F(MissingHistory, AnIdleServiceTendsItsLedgerAndNoticesItsOwnPause) {
  proxy.start({{"longest-outage", "2s"}});
  const auto last_beat = [&] { return sqlite("SELECT value FROM facts WHERE name = 'tended_at'"); };
  const std::string first = last_beat();
  EXPECT_TRUE(eventually([&] { return last_beat() != first; }));
  proxy.process().signal(SIGSTOP);
  std::this_thread::sleep_for(2100ms);
  proxy.process().signal(SIGCONT);
  EXPECT_TRUE(has_logged("history_may_be_missing"));
}

TEST_F(MissingHistory, ALongButCleanStopWantsNoImport) {
  proxy.start();
  proxy.stop();
  sqlite("UPDATE facts SET value = '1' WHERE name = 'tended_at'");
  proxy.start();
  EXPECT_TRUE(has_logged("history_may_be_missing"));
  EXPECT_FALSE(awaits_import());
}

TEST_F(MissingHistory, TheFirstImportAfterARestoreSticksTheOrdersThatAreGone) {
  back_up_and_restore(3);
  EXPECT_TRUE(contains(ledger({"import", "-"}, "reference,legacy_id\nPO-1,1001\nPO-3,2000\n"),
                       "Made 2 orders stuck"));
  EXPECT_EQ(listed({"--trouble", "missing"}), (Strings{"PO-3", "PO-2"}));
  EXPECT_TRUE(contains(ledger({"verify"}), "no flaw"));

  // Later dumps may be partial.
  ledger({"import", "-"}, "reference\nV1-1\n");
  proxy.reloadable().start({{"deadline", "1s"}, {"settle", "1s"}});
  proxy.reload(kPatient);
  EXPECT_EQ(proxy.post({"PO-1"}).outcome(), "201");
  EXPECT_EQ(proxy.post({"PO-2"}).outcome(), "503 needs-attention");
}

TEST_F(MissingHistory, ADumpThatLacksManyChangesNothingUnlessItIsForced) {
  back_up_and_restore(12);
  const std::string partial = "reference\nPO-1\nV1-1\n";
  const std::string before = sqlite(".dump");
  EXPECT_TRUE(ends(proxy.ledger({"import", "-"}, partial), 2, "the dump lacks 11 orders"));
  EXPECT_EQ(sqlite(".dump"), before);
  EXPECT_TRUE(contains(ledger({"import", "-", "--force"}, partial), "Made 11 orders stuck"));
  EXPECT_FALSE(awaits_import());
}

}  // namespace
}  // namespace order_proxy::test
