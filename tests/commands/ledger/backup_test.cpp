#include <algorithm>
#include <filesystem>

#include "support/operator.hpp"

namespace order_proxy::test {
namespace {

namespace fs = std::filesystem;

class Backups : public Operator {
 protected:
  std::string file(const std::string& name) const { return proxy.folder() / name; }

  // Those that start so, by name.
  Strings files(const std::string& start) const {
    Strings names;
    for (const auto& entry : fs::directory_iterator(proxy.folder().path())) {
      if (entry.path().filename().string().starts_with(start)) names.push_back(entry.path().filename());
    }
    std::ranges::sort(names);
    return names;
  }

  // A restored ledger is served only after --settle.
  void start_restored() {
    proxy.reloadable().start({{"deadline", "1s"}, {"settle", "1s"}});
    proxy.reload(kPatient);
  }

  void expect_replay(const std::string& reference) const {
    EXPECT_EQ(proxy.post({reference}).header("Idempotent-Replayed"), "true");
  }

  const std::string old_key = std::string(64, 'a');
  const std::string new_key = std::string(64, 'b');
};

TEST_F(Backups, ARestoredLedgerDeletesNothingThatItHasForgotten) {
  proxy.start();
  place({"PO-1"});
  legacy.script("POST", "PO-2", {.after = kHeld});
  Connection waiting = proxy.begin({"PO-2"});
  ASSERT_TRUE(arrives("POST", "PO-2"));
  EXPECT_TRUE(contains(ledger({"backup", "backup.db"}), "orders.db.key"));
  legacy.release();
  EXPECT_EQ(proxy.persist({"PO-2"}).status, 201);
  place({"PO-3"});
  EXPECT_TRUE(ends(proxy.ledger({"restore", "backup.db"}), 2, "is serving it"));
  proxy.kill();

  const std::string backup = read_file(file("backup.db"));
  EXPECT_TRUE(contains(ledger({"restore", "backup.db"}), "Resolve the 1 order"));
  EXPECT_EQ(read_file(file("backup.db")), backup);
  // What the killed service had only in its log is kept too.
  EXPECT_EQ(
      sqlite("SELECT count(*) FROM orders WHERE state = 'confirmed'", files("orders.db.replaced").at(0)),
      "3\n");

  // A DELETE that the ledger has forgotten could land on a new order.
  proxy.launch();
  ASSERT_TRUE(eventually([&] { return contains(proxy.get("/readyz").body, "restored"); }));
  EXPECT_EQ(proxy.post({"PO-5"}).outcome(), "503 not-sent");
  proxy.kill();

  start_restored();
  expect_replay("PO-1");
  EXPECT_EQ(shown("PO-2")["trouble"], "restored");
  ledger({"import", "-"}, "reference\n");
  EXPECT_TRUE(
      ends(proxy.ledger({"resolve", "PO-2", "--retry", "--reason", "hasty"}), 1, "`ledger import` first"));
  make_stuck({"PO-3"});
  EXPECT_EQ(shown("PO-3")["trouble"], "not_imported");
  EXPECT_EQ(legacy.count("DELETE"), 0);

  ledger({"import", "-"}, dump());
  legacy.script("POST", "PO-4", {.status = 500});
  EXPECT_EQ(proxy.post({"PO-4"}).status, 502);
  EXPECT_EQ(proxy.await("PO-4", "compensated"), "compensated");
  EXPECT_TRUE(contains(ledger({"verify"}), "no flaw"));
}

TEST_F(Backups, ALedgerThatIsMadeAnewBesideItsKeyDeletesNothingBlindly) {
  proxy.start();
  place({"PO-1"});
  proxy.stop();
  fs::remove(file("orders.db"));
  EXPECT_TRUE(ends(proxy.refusal(), 2, "a ledger may have been lost"));
  EXPECT_TRUE(contains(ledger({"import", "-"}, "reference\n"), "still awaits an import"));
  proxy.start();
  make_stuck({"PO-1"});
  EXPECT_EQ(shown("PO-1")["trouble"], "not_imported");
  EXPECT_EQ(legacy.count("DELETE"), 0);
}

TEST_F(Backups, ConsumersKeepTheirIdsWhileOrdersRelyOnThem) {
  proxy.start({{"reference-scope", "consumer"}, {"client-key-header", "X-Api-Key"}});
  place({"PO-1"});
  proxy.stop();
  EXPECT_TRUE(
      ends(proxy.refusal({{"consumer-header", "X-Consumer"}}), 2, "with --client-key-header x-api-key"));
  proxy.start({{"consumer-header", "X-Consumer"}, {"reference-scope", "global"}});
}

TEST_F(Backups, NoOtherSpellingOfAFileGetsASecondServicePastItsLock) {
  proxy.start();
  EXPECT_TRUE(ends(proxy.refusal({{"ledger", "file:orders.db"}}), 2, "without 'file:'"));
  EXPECT_TRUE(ends(proxy.refusal({{"ledger", ":memory:"}}), 2, "plain path"));
  EXPECT_TRUE(ends(proxy.refusal({{"ledger", "./orders.db"}}), 2, "is serving it"));
}

TEST_F(Backups, CommandsFindTheLedgerInTheSettingsFile) {
  fill(100);
  proxy.folder().write("proxy.toml", "ledger = '" + proxy.ledger_location() + "'\n");
  const Output output =
      run({{built("order-proxy"), "ledger", "verify"}, {{"ORDER_PROXY_CONFIG", file("proxy.toml")}}});
  EXPECT_TRUE(ends(output, 0, "Read 100 orders"));
}

TEST_F(Backups, ABackupReplacesNothingAndIsNotServed) {
  fill(100);
  EXPECT_EQ(fs::status(file("orders.db")).permissions() & fs::perms::others_all, fs::perms::none);
  ledger({"backup", "backup.db"});
  EXPECT_EQ(files("backup"), Strings{"backup.db"});
  EXPECT_EQ(fs::status(file("backup.db")).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_TRUE(ends(proxy.ledger({"backup", "backup.db"}), 2, "exists already"));
  EXPECT_TRUE(ends(run({{built("order-proxy"), "ledger", "verify", "--ledger", file("backup.db")}}), 0,
                   "not checked"));
  fs::rename(file("backup.db"), file("orders.db"));
  fs::remove(file("orders.db-wal"));
  EXPECT_TRUE(ends(proxy.refusal(), 2, "it is a backup"));
  ledger({"restore", "orders.db"});
  EXPECT_EQ(listed({"--trouble", "restored"}).size(), 30);
}

TEST_F(Backups, ABadBackupLeavesTheLedgerAlone) {
  fill(300);
  ledger({"backup", "backup.db"});
  const std::string before = read_file(file("orders.db"));
  const std::string whole = read_file(file("backup.db"));
  proxy.folder().write("cut.db", whole.substr(0, whole.size() / 2));
  proxy.folder().write("text.db", std::string(5000, 'x'));
  proxy.folder().write("other.key", old_key);
  EXPECT_TRUE(ends(proxy.ledger({"restore", "backup.db", "--backup-key", "other.key"}), 2, "does not open"));
  sqlite("DELETE FROM events WHERE number = 2", "backup.db");
  for (const char* name : {"cut.db", "text.db", "none.db", "backup.db"}) {
    EXPECT_TRUE(ends(proxy.ledger({"restore", name}), 2, name));
  }
  EXPECT_EQ(read_file(file("orders.db")), before);
  EXPECT_EQ(files("orders.db."), Strings{"orders.db.key"});
}

TEST_F(Backups, ARestoreMendsADamagedOrHalfRestoredLedger) {
  fill(100);
  ledger({"backup", "backup.db"});
  proxy.folder().write("orders.db", "damaged");
  proxy.folder().write("orders.db.restored", "");
  EXPECT_TRUE(ends(proxy.refusal(), 2, "a restore of it was interrupted"));
  ledger({"restore", "backup.db"});
  EXPECT_EQ(read_file(file(files("orders.db.replaced").at(0))), "damaged");
  EXPECT_TRUE(contains(ledger({"verify"}), "Read 100 orders, and found no flaw"));
}

TEST_F(Backups, ARestoreWaitsForOtherUsersOfTheLedger) {
  fill(100);
  ledger({"backup", "backup.db"});
  const Output output = run({{"sqlite3", file("orders.db"), "SELECT count(*) FROM orders",
                              ".shell " + built("order-proxy") + " ledger restore backup.db"},
                             {},
                             "",
                             proxy.folder().path()});
  EXPECT_TRUE(contains(output.err, "open: end that first"));
}

TEST_F(Backups, VerifyNamesEachKindOfDamage) {
  fill(100);
  const std::string sound = read_file(file("orders.db"));
  const std::string first = " WHERE id = (SELECT min(id) FROM orders WHERE state = 'confirmed')";
  for (const auto& [damage, words] : std::vector<std::pair<std::string, std::string>>{
           {"UPDATE orders SET answer = randomblob(80)" + first, "sealed answer"},
           {"UPDATE orders SET answer = NULL" + first, "has its answer"},
           {"UPDATE orders SET state = 'rejected'" + first, "not that of its last event"},
           {"UPDATE orders SET reference = 'other'" + first, "not under its fence"},
           {"UPDATE orders SET active = NULL", "would not find it"},
           {"UPDATE orders SET fence_id = (SELECT max(id) FROM fences), reference = 'one' WHERE state = "
            "'queued'",
            "two unsettled"},
           {"DELETE FROM orders" + first, "its events are not"},
           {"DELETE FROM events WHERE number = 1", "events have been removed"},
           {"DELETE FROM filed_keys", "a key that is not filed"},
           {"UPDATE filed_keys SET key = randomblob(16)", "under a key that it does not have"},
           {"INSERT INTO filed_keys SELECT key, consumer, 'refund', order_id FROM filed_keys",
            "under a key that it does not have"},
           {"INSERT INTO facts VALUES ('unfiled_from', '1'); DELETE FROM filed_keys; UPDATE bindings SET key "
            "= 'k'",
            "a key that another order has too"},
           {"DELETE FROM filed_legacy_ids", "a legacy id that is not filed"},
           {"UPDATE orders SET legacy_id = NULL" + first, "under a legacy id that it does not have"},
           {"DELETE FROM backlogs", "backlog does not count"},
           {"DELETE FROM counters", "statistics"},
           {"UPDATE facts SET value = randomblob(104)", "does not open the ledger"},
           {"PRAGMA writable_schema = ON; "
            "UPDATE sqlite_schema SET sql = replace(sql, '(batch)', '(reference)') WHERE name = "
            "'orders_by_batch'",
            "file is damaged"},
       }) {
    proxy.folder().write("orders.db", sound);
    // A newer shell guards the schema unless it is told not to.
    ASSERT_EQ(run({{"sqlite3", file("orders.db"), ".dbconfig defensive off", damage}}).status, 0) << damage;
    EXPECT_TRUE(ends(proxy.ledger({"verify"}), 1, words)) << damage;
  }
}

TEST_F(Backups, ARekeyKeepsAnswersAndOutlivesARestore) {
  proxy.start();
  place({"PO-1"});
  ledger({"backup", "backup.db"});
  const std::string first_key = read_file(file("orders.db.key"));
  ledger({"rekey"});
  const std::string second_key = read_file(file("orders.db.key"));
  EXPECT_NE(second_key, first_key);
  place({"PO-2"});
  proxy.stop();
  proxy.start();
  expect_replay("PO-2");
  proxy.stop();

  EXPECT_TRUE(ends(proxy.ledger({"restore", "backup.db"}), 2, "--backup-key"));
  ledger({"restore", "backup.db", "--backup-key", files("orders.db.key.until").at(0)});
  EXPECT_EQ(read_file(file("orders.db.key")), second_key);
  start_restored();
  expect_replay("PO-1");
}

TEST_F(Backups, AnInterruptedRekeyIsFinishedByTheNext) {
  fill(10);
  ledger({"rekey"});
  fs::rename(file("orders.db.key"), file("orders.db.key.next"));
  fs::rename(file(files("orders.db.key.until").at(0)), file("orders.db.key"));
  EXPECT_TRUE(ends(proxy.refusal(), 2, "ledger rekey"));
  EXPECT_TRUE(contains(ledger({"rekey"}), "interrupted"));
  EXPECT_TRUE(contains(ledger({"verify"}), "no flaw"));
}

TEST_F(Backups, AKeyFromTheEnvironmentIsChangedOnlyForAGivenOne) {
  proxy.environment["ORDER_PROXY_SEAL_KEY"] = old_key;
  fill(10);
  EXPECT_TRUE(ends(proxy.ledger({"rekey"}), 2, "ORDER_PROXY_NEW_SEAL_KEY"));
  proxy.environment["ORDER_PROXY_NEW_SEAL_KEY"] = new_key;
  ledger({"rekey"});
  EXPECT_TRUE(ends(proxy.ledger({"backup", "backup.db"}), 1, "does not open it"));
  proxy.environment["ORDER_PROXY_SEAL_KEY"] = new_key;
  EXPECT_TRUE(contains(ledger({"verify"}), "no flaw"));
  EXPECT_EQ(files("orders.db.key"), Strings{});
  proxy.start();
}

TEST_F(Backups, AnInterruptedRestoreIsNotServedUntilItIsFinished) {
  fill(10);
  sqlite("INSERT INTO facts VALUES ('lost_commits', 'yes')");
  EXPECT_TRUE(ends(proxy.refusal(), 2, "ledger restore --in-place"));
  ledger({"restore", "--in-place"});
  proxy.start({{"deadline", "500ms"}, {"settle", "500ms"}});
}

}  // namespace
}  // namespace order_proxy::test
