// A ledger on its way from SQLite to PostgreSQL, to a backup, and back in time.
#include <filesystem>

#include "cluster.hpp"

namespace order_proxy::test {
namespace {

// A restored ledger is served only after --settle.
const Settings kSoonServed{{"deadline", "1s"}, {"settle", "1s"}};

class Moving : public Cluster {
 protected:
  Moving() { single.environment = Postgresql::environment(); }

  // Leaves PO-1 confirmed, and PO-2 with a POST that took effect and was never answered.
  void leave_orders(Proxy& proxy) {
    proxy.start({{"drain", "0s"}});
    confirmed = proxy.persist({"PO-1", kAcme, "key-1"});
    legacy.script("POST", "PO-2", {.lose = Loss::silence});
    const Connection waiting = proxy.get_through({"PO-2"});
    ASSERT_TRUE(eventually([&] { return legacy.id_of("PO-2").has_value(); }));
    proxy.stop();
  }

  void create_database(const std::string& name) const {
    server.sql("CREATE DATABASE " + name + " OWNER orders");
  }

  Proxy single{legacy};
  Reply confirmed;
  const std::string file = single.ledger_location();
  const std::string backup = single.folder() / "backup.db";
};

TEST_F(Moving, ACopyCarriesOnWhereTheFileLeftOff) {
  leave_orders(single.set(kShortWindow));
  EXPECT_TRUE(contains(output_of(a, {"copy", file}), "Copied 2 orders"));
  for (const Words& question : {Words{"list", "--format", "jsonl"}, {"show", "PO-1"}, {"verify"}}) {
    EXPECT_EQ(output_of(a, question), output_of(single, question));
  }

  a.start(kShortWindow);
  EXPECT_EQ(a.insist({"PO-1", kAcme, "key-1"}).body, confirmed.body);
  EXPECT_EQ(a.insist({"PO-3", kAcme, "key-1"}).outcome(), "422 key-reused");
  EXPECT_EQ(a.await("PO-2", "compensated"), "compensated");
  EXPECT_EQ(legacy.orders().size(), 1);
}

TEST_F(Moving, ACopyOpensWithTheKeyFromTheKeyFile) {
  single.environment.clear();
  leave_orders(single);
  EXPECT_TRUE(contains(a.ledger({"copy", file}).err, "sealed with another key"));
  a.environment.erase("ORDER_PROXY_SEAL_KEY");
  EXPECT_TRUE(contains(output_of(a, {"copy", file}), file + ".key"));

  a.environment["ORDER_PROXY_SEAL_KEY"] = read_file(file + ".key");
  a.start();
  EXPECT_EQ(a.post({"PO-1"}).body, confirmed.body);
}

TEST_F(Moving, TheOldFileIsNeitherServedNorCopiedElsewhere) {
  leave_orders(single);
  output_of(a, {"copy", file});
  EXPECT_TRUE(contains(single.refusal().err, "has been copied to " + server.url()));
  create_database("other");
  EXPECT_TRUE(
      contains(b.set({{"ledger", server.url("other")}}).ledger({"copy", file}).err, "has been copied to"));

  // As if the copy's commit had been lost.
  server.sql("DROP DATABASE orders WITH (FORCE)", "other");
  server.sql("CREATE DATABASE orders OWNER orders", "other");
  output_of(a, {"copy", file});
  a.start();
  EXPECT_EQ(a.post({"PO-1"}).body, confirmed.body);
}

TEST_F(Moving, ARefusedCopyLeavesTheFileFitToServe) {
  single.start();
  EXPECT_TRUE(contains(a.ledger({"copy", file}).err, "another order-proxy is serving it"));
  EXPECT_EQ(single.post({"PO-1"}).outcome(), "201");
  single.stop();
  const std::string copy = built("order-proxy") + " ledger copy " + file + " --ledger " + server.url();
  EXPECT_TRUE(contains(
      run({{"sqlite3", file, "SELECT count(*) FROM orders", ".shell " + copy}, Postgresql::environment()})
          .err,
      "open: end that first"));
  EXPECT_TRUE(contains(a.ledger({"copy", backup}).err, "no such file"));
  EXPECT_FALSE(std::filesystem::exists(backup));
  output_of(single, {"backup", backup});
  EXPECT_TRUE(contains(a.ledger({"copy", backup}).err, "it is a backup"));
  a.start();
  EXPECT_TRUE(contains(a.ledger({"copy", file}).err, "holds a ledger already"));

  single.start();
  EXPECT_EQ(single.state("PO-1"), "confirmed");
}

TEST_F(Moving, ACopyThatReadsBackDifferentlyIsNotKept) {
  leave_orders(single);
  server.sql(
      "CREATE FUNCTION garble() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.attempts = 9; RETURN NEW; "
      "END';"
      "CREATE FUNCTION plant() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN "
      "CREATE OR REPLACE TRIGGER garble BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION garble(); END';"
      "CREATE EVENT TRIGGER plant ON ddl_command_end WHEN TAG IN ('CREATE VIEW') EXECUTE FUNCTION plant()");
  EXPECT_TRUE(contains(a.ledger({"copy", file}).err, "the table orders differs"));
  EXPECT_EQ(server.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"), "");
  single.start();
}

TEST_F(Moving, ABackupIsRestoredToAnEmptyDatabaseOrToAFile) {
  leave_orders(a);
  output_of(a, {"backup", backup});
  EXPECT_TRUE(contains(a.ledger({"restore", backup}).err, "holds a ledger already"));
  create_database("other");
  b.set({{"ledger", server.url("other")}});

  for (Proxy* restored : {&b, &single}) {
    EXPECT_TRUE(contains(output_of(*restored, {"restore", backup}), "Resolve the 1 order"));
    output_of(*restored, {"verify"});
    restored->start(kSoonServed);
    EXPECT_EQ(restored->insist({"PO-1"}).body, confirmed.body);
    EXPECT_EQ(restored->state("PO-2"), "stuck");
  }
}

TEST_F(Moving, ABackupUnderLoadIsOneSnapshot) {
  for (Proxy* replica : replicas) replica->start();
  Consumers consumers(replicas);
  ASSERT_TRUE(consumers.place(100));
  output_of(a, {"backup", backup});
  EXPECT_TRUE(contains(output_of(a, {"verify"}), "no flaw"));
  consumers.stop();
  EXPECT_TRUE(contains(output_of(single.set({{"ledger", backup}}), {"verify"}), "no flaw"));
}

TEST_F(Moving, AReplicaThatIsDrainingStillReportsLostCommits) {
  a.start();
  server.crash();
  server.save();
  server.start();
  legacy.script("POST", "PO-1", {.after = kHeld});
  ASSERT_EQ(a.persist({"PO-0"}).outcome(), "201");
  const Connection waiting = a.get_through({"PO-1"});
  a.process().signal(SIGTERM);
  ASSERT_TRUE(eventually([&] { return contains(a.log(), "draining"); }));

  server.crash();
  server.go_back();
  server.start();
  EXPECT_TRUE(eventually(
      [&] { return server.sql("SELECT count(*) FROM facts WHERE name = 'lost_commits'") == "1"; }));
}

TEST_F(Moving, AFailoverThatLosesAConfirmationStopsEveryReplicaUntilTheLedgerIsRestored) {
  a.start({{"deadline", "1m"}, {"settle", "1m"}, {"drain", "0s"}});
  legacy.script("POST", "PO-1", {.after = kHeld});
  Connection waiting = a.begin({"PO-1"});
  ASSERT_TRUE(arrives("POST", "PO-1"));
  server.crash();
  server.save();
  server.start();
  legacy.release();
  ASSERT_EQ(waiting.receive().outcome(), "201");

  server.crash();
  server.go_back();
  server.start();
  ASSERT_TRUE(eventually(
      [&] { return server.sql("SELECT count(*) FROM facts WHERE name = 'lost_commits'") == "1"; }));
  b.launch();
  EXPECT_TRUE(eventually([&] { return contains(b.log(), "the database has lost commits"); }));
  EXPECT_EQ(a.post({"PO-2"}).outcome(), "503 not-sent");
  EXPECT_EQ(b.post({"PO-2"}).outcome(), "503 not-sent");

  EXPECT_TRUE(contains(output_of(b, {"restore", "--in-place"}), "Resolve the 1 order"));
  for (Proxy* replica : {&a, &b}) {
    EXPECT_EQ(replica->post({"PO-3"}).outcome(), "503 not-sent");
    EXPECT_EQ(replica->get("/readyz").status, 503);
  }
  a.stop();
  a.reloadable().start(kSoonServed);
  a.reload(kPatient);
  EXPECT_EQ(a.state("PO-1"), "stuck");
  EXPECT_EQ(a.post({"PO-3"}).outcome(), "201");
  EXPECT_EQ(legacy.count("DELETE"), 0);
}

TEST_F(Moving, AFileFromASnapshotIsRestoredInPlaceWhileItIsNotServed) {
  leave_orders(single);
  EXPECT_TRUE(contains(output_of(single, {"restore", "--in-place"}), "Resolve the 1 order"));
  single.start(kSoonServed);
  EXPECT_EQ(single.state("PO-2"), "stuck");
  EXPECT_TRUE(contains(single.ledger({"restore", "--in-place"}).err, "is serving it"));
  EXPECT_TRUE(contains(single.ledger({"restore"}).err, "either a backup FILE or --in-place"));
}

}  // namespace
}  // namespace order_proxy::test
