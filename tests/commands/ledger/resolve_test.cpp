#include "support/operator.hpp"

namespace order_proxy::test {
namespace {

class Resolving : public Operator {
 protected:
  Resolving() { proxy.set({{"hold-blind-deletes", ""}}); }
};

TEST_F(Resolving, AHeldDeleteGoesOutOnceItIsApproved) {
  proxy.start();
  make_stuck({"PO-1"});
  EXPECT_EQ(proxy.post({"PO-1"}).outcome(), "503 needs-attention");
  EXPECT_EQ(legacy.count("DELETE"), 0);
  EXPECT_TRUE(contains(ledger({"show", "PO-1"}), "resolve with --retry"));

  ledger({"resolve", "PO-1", "--retry", "--reason", "no v1 order, says Sales"});
  EXPECT_EQ(proxy.await("PO-1", "compensated"), "compensated");
  EXPECT_FALSE(legacy.id_of("PO-1"));
  EXPECT_TRUE(contains(ledger({"show", "PO-1"}), "retry: no v1 order, says Sales"));
  place({"PO-1"});
}

TEST_F(Resolving, ADeleteOfWhatWeSawCreatedIsNotHeld) {
  proxy.start();
  place({"PO-1"});
  EXPECT_EQ(proxy.cancel("PO-1").status, 204);
}

TEST_F(Resolving, TheIdOfAnotherOrderIsRefused) {
  proxy.start();
  place({"PO-1"});
  make_stuck({"PO-2"});
  EXPECT_TRUE(ends(proxy.ledger({"resolve", "PO-2", "--exists", *legacy.id_of("PO-1"), "--reason", "a typo"}),
                   1, "belongs to the order PO-1"));
  EXPECT_EQ(proxy.state("PO-2"), "stuck");
}

TEST_F(Resolving, AnOrderThatExistsIsAnsweredAsATombstone) {
  proxy.start();
  make_stuck({"PO-1"});
  EXPECT_TRUE(
      contains(ledger({"resolve", "po-1", "--exists", "77", "--reason", "shipped"}), "now confirmed"));
  const Reply repeat = proxy.post({"PO-1"});
  EXPECT_EQ(repeat.outcome(), "200");
  EXPECT_EQ(repeat.json()["legacy_id"], "77");
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Resolving, AnImportedOrderIsNeverDeleted) {
  proxy.unset("hold-blind-deletes");
  legacy.place(kAcme, "PO-1");
  EXPECT_TRUE(ends(proxy.ledger({"import", "-"}, dump()), 0, "Creating the ledger"));
  proxy.start();
  make_stuck({"PO-1"});
  EXPECT_TRUE(
      ends(proxy.ledger({"resolve", "PO-1", "--retry", "--reason", "why not"}), 1, "another order exists"));
  EXPECT_TRUE(contains(ledger({"resolve", "PO-1", "--gone", "--reason", "a duplicate"}), "now compensated"));
  EXPECT_EQ(legacy.count("DELETE"), 0);
}

TEST_F(Resolving, AVerdictThatIsRepeatedDoesNotPassToAnImport) {
  ledger({"import", "-"}, "reference,legacy_id\nPO-1,7\nPO-2,8\n");
  proxy.start();
  make_stuck({"PO-1"});
  ledger({"resolve", "PO-1", "--gone", "--reason", "not ours"});
  EXPECT_TRUE(
      ends(proxy.ledger({"resolve", "PO-1", "--gone", "--reason", "not ours"}), 2, "--state confirmed"));
  EXPECT_TRUE(contains(ledger({"resolve", "PO-1", "--gone", "--state", "confirmed", "--reason", "cancelled"}),
                       "now compensated"));
  EXPECT_TRUE(contains(ledger({"resolve", "PO-2", "--gone", "--reason", "cancelled"}), "now compensated"));
}

TEST_F(Resolving, AFilterTakesOnlyItsStuckOrders) {
  proxy.start();
  const Headers monday{{"Batch-Id", "monday"}};
  place({.reference = "PO-0", .headers = monday});
  make_stuck({.reference = "PO-1", .headers = monday});
  make_stuck({.reference = "PO-2", .headers = monday});
  make_stuck({"PO-3"});
  EXPECT_TRUE(ends(proxy.ledger({"resolve", "--batch", "monday", "--retry", "--reason", "checked"}), 0,
                   "2 resolved, 0 refused"));
  EXPECT_TRUE(eventually([&] { return listed({"--state", "compensated"}) == Strings{"PO-2", "PO-1"}; }));
  EXPECT_EQ(proxy.state("PO-0"), "confirmed");
  EXPECT_EQ(proxy.state("PO-3"), "stuck");
}

TEST_F(Resolving, OneReferenceOfTwoConsumersNeedsTheConsumer) {
  proxy.start({{"reference-scope", "consumer"}, {"client-key-header", "X-Api-Key"}});
  make_stuck({"PO-1", kAcme});
  make_stuck({"PO-1", kGlobex});
  EXPECT_TRUE(ends(proxy.ledger({"resolve", "PO-1", "--gone", "--reason", "x"}), 2, "--consumer"));
  ledger({"resolve", "PO-1", "--consumer", shown("PO-1")["consumer"].text(), "--gone", "--reason", "x"});
  EXPECT_EQ(proxy.state("PO-1", kAcme), "stuck");
  EXPECT_EQ(proxy.state("PO-1", kGlobex), "compensated");
}

TEST_F(Resolving, AConfirmedOrImportedOrderThatIsGoneCanBePlacedAgain) {
  ledger({"import", "-", "--operator", "migration"}, "reference,legacy_id\nOLD-1,7\n");
  proxy.unset("hold-blind-deletes").start();
  place({"PO-1"});
  ASSERT_EQ(call(legacy.port(), {"DELETE", "/v1/service/order/PO-1", {{"X-Api-Key", kAcme}}}).status, 204);
  for (const char* reference : {"PO-1", "OLD-1"}) {
    EXPECT_TRUE(
        contains(ledger({"resolve", reference, "--gone", "--reason", "removed by hand"}), "now compensated"));
    // No other order is known any more, so even a blind DELETE may go out.
    legacy.script("POST", reference, {.status = 500});
    EXPECT_EQ(proxy.persist({reference}).outcome(), "201");
    EXPECT_TRUE(legacy.id_of(reference));
  }
  const std::string login = run({{"id", "-un"}}).out;
  EXPECT_EQ(sqlite("SELECT operator FROM audit_events WHERE reference = 'OLD-1' AND what IN ('imported', "
                   "'resolved') ORDER BY number"),
            "migration\n" + login);
  EXPECT_TRUE(contains(ledger({"verify"}), "no flaw"));
  EXPECT_TRUE(contains(ledger({"reconcile", "-"}, dump()), "0 ghosts, 0 missing"));
}

class CheckedVerdicts : public Resolving {
 protected:
  CheckedVerdicts() { proxy.start({{"lookup-url", lookup_url()}}); }

  Output resolve(Words words) const {
    words.insert(words.begin(), {"resolve", "--config", config, "--reason", "x"});
    return proxy.ledger(words);
  }

  const std::string config = proxy.folder().write(
      "serve.toml",
      "legacy-url = '" + legacy.url() + "'\nreference = '/orderRef'\nlookup-url = '" + lookup_url() + "'\n");
  const std::string key = "@" + proxy.folder().write("key", std::string("X-Api-Key: ") + kAcme);
};

TEST_F(CheckedVerdicts, AreRefusedIfTheLookupContradictsThem) {
  place({"PO-1"});
  legacy.script("POST", "PO-2", {.refuse = 500});
  proxy.post({"PO-2"});
  ASSERT_EQ(proxy.await("PO-2", "stuck"), "stuck");
  EXPECT_TRUE(ends(resolve({"PO-1", "--gone", "--header", key}), 1, "the lookup still finds the order"));
  EXPECT_TRUE(ends(resolve({"PO-2", "--exists", "7"}), 1, "the lookup finds no order"));
  EXPECT_TRUE(ends(resolve({"PO-2", "--gone"}), 0, "now compensated"));
  EXPECT_TRUE(contains(ledger({"show", "PO-2"}), "(checked against the legacy)"));
  EXPECT_TRUE(ends(resolve({"PO-1", "--gone", "--header", key, "--unchecked"}), 0, "now compensated"));
  EXPECT_TRUE(
      ends(proxy.ledger({"resolve", "PO-1", "--gone", "--reason", "x", "--header", key}), 2, "--config"));
}

TEST_F(CheckedVerdicts, AreRefusedIfTheyCannotBeChecked) {
  place({"PO-1"});
  place({"PO-2"});
  EXPECT_TRUE(
      ends(proxy.ledger({"resolve", "PO-1", "--gone", "--reason", "x"}), 1, "give the --config of serve"));
  EXPECT_TRUE(ends(resolve({"PO-1", "--gone"}), 1, "has no credential"));
  const std::string blind = "@" + proxy.folder().write("blind", std::string("X-Api-Key: ") + kGlobex);
  EXPECT_TRUE(ends(resolve({"PO-1", "--gone", "--header", blind}), 1, "also misses confirmed orders"));
  legacy.script("GET", "PO-1", {.refuse = 503});
  EXPECT_TRUE(
      ends(resolve({"PO-1", "--gone", "--header", key}), 1, "could not be checked: the legacy answered 503"));
  ledger({"pause", "--reason", "x"});
  EXPECT_TRUE(ends(resolve({"PO-1", "--gone", "--header", key}), 1, "paused"));
  EXPECT_EQ(proxy.state("PO-1"), "confirmed");
}

TEST_F(CheckedVerdicts, KeepTheHeadersThatMaySelectATenant) {
  make_stuck({.reference = "PO-1", .headers = {{"Content-Profile", "branch"}}});
  EXPECT_TRUE(ends(resolve({"PO-1", "--gone", "--header", key}), 1, "still finds the order"));
  EXPECT_EQ(legacy.calls("GET").back().header("Content-Profile"), "branch");
}

TEST_F(CheckedVerdicts, OnManyOrdersAreCheckedOneByOne) {
  for (const char* reference : {"PO-1", "PO-2", "PO-3"}) make_stuck({reference});
  legacy.script("GET", "PO-3", {.refuse = 503});
  const Output output = resolve({"--state", "stuck", "--gone"});
  EXPECT_TRUE(ends(output, 1, "0 resolved, 3 refused"));
  EXPECT_TRUE(contains(output.err, "PO-3 is not resolved: the verdict could not be checked"));
  EXPECT_TRUE(contains(output.err, "PO-1 is not resolved: the lookup still finds the order"));
}

TEST_F(CheckedVerdicts, CorrectOneThatWasNotChecked) {
  place({"PO-1"});
  EXPECT_TRUE(ends(resolve({"PO-1", "--gone", "--unchecked"}), 0, "now compensated"));
  EXPECT_TRUE(contains(ledger({"show", "PO-1"}), "(not checked against the legacy)"));
  EXPECT_TRUE(
      ends(resolve({"PO-1", "--exists", *legacy.id_of("PO-1"), "--header", key}), 0, "now confirmed"));
  EXPECT_EQ(proxy.post({"PO-1"}).json()["legacy_id"], *legacy.id_of("PO-1"));
  EXPECT_TRUE(contains(ledger({"verify"}), "no flaw"));
}

using Reconciling = Operator;

TEST_F(Reconciling, LiveLooksUpOneConsumersOrdersAtABoundedRate) {
  proxy.start();
  for (const char* reference : {"FINE", "REMOVED", "REPLACED", "FLAKY", "DOWN"}) place({reference});
  place({"OTHER", kGlobex});
  for (const std::string reference : {"REMOVED", "REPLACED"})
    ASSERT_EQ(
        call(legacy.port(), {"DELETE", "/v1/service/order/" + reference, {{"X-Api-Key", kAcme}}}).status,
        204);
  legacy.place(kAcme, "REPLACED");
  for (const char* reference : {"FLAKY", "DOWN", "DOWN", "DOWN"})
    legacy.script("GET", reference, {.refuse = 503});
  const std::string config = proxy.folder().write(
      "serve.toml",
      "legacy-url = '" + legacy.url() + "'\nreference = '/orderRef'\nlookup-url = '" + lookup_url() + "'\n");
  Words live{"reconcile", "--live", "--config", config, "--max-rate", "20/s", "--format", "jsonl"};
  EXPECT_TRUE(ends(proxy.ledger(live), 2, "client key"));
  live.insert(live.end(),
              {"--header", "@" + proxy.folder().write("key", std::string("X-Api-Key: ") + kAcme)});
  EXPECT_TRUE(ends(proxy.ledger(live), 2, "several consumers"));
  live.insert(live.end(), {"--consumer", shown("FINE")["consumer"].text()});

  const auto start = std::chrono::steady_clock::now();
  const Output output = proxy.ledger(live);
  EXPECT_GE(std::chrono::steady_clock::now() - start, 7 * 50ms);
  EXPECT_EQ(legacy.count("GET"), 8);
  Strings findings;
  for (const Json& one : Json::parse_lines(output.out))
    findings.push_back(one["reference"].text() + " " + one["finding"].text());
  EXPECT_EQ(findings, (Strings{"DOWN unchecked", "REPLACED missing", "REMOVED missing"}));
  EXPECT_TRUE(ends(output, 1, "5 orders in the ledger against the lookup: 1 unchecked, 2 missing"));

  legacy.script("GET", "DOWN", {.refuse = 401});
  EXPECT_TRUE(ends(proxy.ledger(live), 2, "refused the key"));
  legacy.go_down();
  EXPECT_TRUE(ends(proxy.ledger(live), 2, "keeps failing"));
}

TEST_F(Reconciling, ADumpsColumnsCanBeNamed) {
  const std::string dump = "Статус;НОМЕР;Order No.;reference\nopen;PO-1;7;something else\n";
  ledger({"import", "-", "--reference-column", "Номер", "--id-column", "order_no"}, dump);
  EXPECT_EQ(shown("PO-1")["legacy_id"], "7");
  EXPECT_TRUE(
      contains(ledger({"reconcile", "-", "--reference-column", "номер"}, dump), "0 ghosts, 0 missing"));
  EXPECT_TRUE(
      ends(proxy.ledger({"reconcile", "-", "--id-column", "number"}, dump), 2, "no column named number"));
  EXPECT_TRUE(ends(proxy.ledger({"reconcile"}), 2, "either a FILE or --live"));
}

TEST_F(Resolving, AnUnclearVerdictChangesNothing) {
  proxy.start();
  place({"PO-0"});
  make_stuck({"PO-1"});
  EXPECT_TRUE(ends(proxy.ledger({"resolve", "PO-1", "--gone"}), 2, "--reason"));
  EXPECT_TRUE(ends(proxy.ledger({"resolve", "PO-1", "--gone", "--reason", " "}), 2, "--reason"));
  EXPECT_TRUE(ends(proxy.ledger({"resolve", "PO-1", "--gone", "--retry", "--reason", "x"}), 2, "one of"));
  EXPECT_TRUE(ends(proxy.ledger({"resolve", "--gone", "--reason", "x"}), 2, "name a reference"));
  EXPECT_EQ(proxy.ledger({"resolve", "", "--state", "stuck", "--gone", "--reason", "x"}).status, 2);
  EXPECT_TRUE(ends(proxy.ledger({"resolve", "--state", "stuck", "--exists", "7", "--reason", "x"}), 2,
                   "needs a reference"));
  EXPECT_TRUE(ends(proxy.ledger({"resolve", "PO-0", "--retry", "--reason", "x"}), 1, "is confirmed"));
  EXPECT_TRUE(ends(proxy.ledger({"resolve", "PO-9", "--gone", "--reason", "x"}), 1, "No stuck order"));
  EXPECT_EQ(proxy.state("PO-1"), "stuck");
}

}  // namespace
}  // namespace order_proxy::test
