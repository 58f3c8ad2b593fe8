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
  EXPECT_EQ(repeat.outcome(), "409 reference-in-use");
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
  EXPECT_TRUE(ends(proxy.ledger({"resolve", "PO-0", "--gone", "--reason", "x"}), 1, "is confirmed"));
  EXPECT_TRUE(ends(proxy.ledger({"resolve", "PO-9", "--gone", "--reason", "x"}), 1, "No stuck order"));
  EXPECT_EQ(proxy.state("PO-1"), "stuck");
}

}  // namespace
}  // namespace order_proxy::test
