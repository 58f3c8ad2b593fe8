#include "old_ledgers.hpp"

namespace order_proxy::test {
namespace {

const Words kResolve{"resolve", "STUCK", "--gone", "--reason", "looked"};

class OldSqlite : public OldLedger {
 protected:
  OldSqlite() : OldLedger(Database::sqlite) {}
};

class OldPostgresql : public OldLedger {
 protected:
  OldPostgresql() : OldLedger(Database::postgresql) {}
};

TEST_P(Upgrades, AreNotNeededToRead) {
  EXPECT_EQ(listed({"--state", "stuck"}), (Strings{"éa", "Éa", "STUCK"}));
  EXPECT_EQ(shown("koln")["legacy_id"], "id-7");
  EXPECT_EQ(stats()["orders"], 20);
  EXPECT_TRUE(
      contains(ledger({"consumer"}, "X-Api-Key: " + std::string(kAcme)), shown("STUCK")["consumer"].text()));
  EXPECT_TRUE(contains(ledger({"verify"}), "Read 21 orders, and found no flaw"));
  EXPECT_TRUE(ends(proxy.ledger({"reconcile", "-", "--reference", "CONFIRMED"}, "reference\nCONFIRMED\n"), 0,
                   "0 missing"));
  ledger({"webhooks"});
  EXPECT_EQ(format(), "1");
}

TEST_P(Upgrades, ComeWithTheRestoreOfAnOldBackup) {
  ledger({"backup", "backup.db"});
  EXPECT_EQ(sqlite("PRAGMA user_version", "backup.db"), "1\n");
  proxy.set({{"ledger", proxy.folder() / "backup.db"}});
  EXPECT_TRUE(contains(ledger({"verify"}), "no flaw"));

  if (server) server->sql("CREATE DATABASE fresh OWNER orders");
  proxy.set({{"ledger", server ? server->url("fresh") : location.where}});
  EXPECT_TRUE(contains(ledger({"restore", "backup.db"}), "Resolve the 10 orders"));
  EXPECT_TRUE(contains(ledger({"verify"}), "Read 21 orders, and found no flaw"));
  EXPECT_EQ(sqlite("PRAGMA user_version", "backup.db"), "1\n");
}

TEST_P(Upgrades, ComeWithARestoreInPlace) {
  EXPECT_TRUE(contains(ledger({"restore", "--in-place"}), "Resolve the 10 orders"));
  EXPECT_EQ(format(), "3");
}

TEST_F(OldSqlite, IsUpgradedByACommandOnlyWhileNobodyServesIt) {
  {
    // The earlier release takes the same lock.
    const db::ServiceLock serving(location);
    for (const Words& words : {kResolve, Words{"import", "-"}, Words{"restore", "--in-place"}})
      EXPECT_TRUE(ends(proxy.ledger(words, "reference\n"), 2, "serving it"));
    EXPECT_TRUE(ends(proxy.refusal(), 2, "serving it"));
    EXPECT_EQ(format(), "1");
  }
  ledger(kResolve);
  EXPECT_EQ(shown("STUCK")["state"], "compensated");
}

TEST_F(OldSqlite, CanBeCopiedToPostgresql) {
  server.emplace().serve(proxy);
  EXPECT_TRUE(contains(ledger({"copy", location.where}), "Copied 21 orders"));
  EXPECT_EQ(format(), "3");
  EXPECT_TRUE(contains(ledger({"verify"}), "no flaw"));
}

TEST_F(OldPostgresql, IsNotUpgradedByACommand) {
  EXPECT_TRUE(ends(proxy.ledger(kResolve), 2, "start `order-proxy serve` of this release"));
  EXPECT_EQ(format(), "1");
}

TEST_F(OldPostgresql, FailsTheStatementsOfTheEarlierReleaseOnceUpgraded) {
  const auto old_replica = db::open_any_format(location);
  const std::string_view load = "SELECT o.progress FROM orders o";
  old_replica->query(load);
  upgraded();
  EXPECT_THROW(old_replica->query(load), sql::Error);
  EXPECT_THROW(old_replica->query("SELECT total FROM tallies"), sql::Error);
}

TEST_F(OldPostgresql, IsUpgradedOrCreatedUnderAPublicationOfAllTables) {
  server->sql("CREATE DATABASE fresh OWNER orders");
  for (const char* database : {"orders", "fresh"}) {
    server->sql("CREATE PUBLICATION everything FOR ALL TABLES", database);
    proxy.start({{"ledger", server->url(database)}});
    EXPECT_EQ(proxy.post({std::string("PO-") + database}).outcome(), "201");
    proxy.stop();
    EXPECT_EQ(
        server->sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND NOT EXISTS (SELECT FROM "
                    "pg_index WHERE indrelid = tablename::regclass AND indisprimary)",
                    database),
        "");
  }
}

}  // namespace
}  // namespace order_proxy::test
