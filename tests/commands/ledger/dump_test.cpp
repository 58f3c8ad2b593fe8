#include <algorithm>

#include "support/operator.hpp"

namespace order_proxy::test {
namespace {

using namespace std::string_literals;

class Dumps : public Operator {
 protected:
  Strings findings(const std::string& csv, Words filter = {}) const {
    filter.insert(filter.begin(), {"reconcile", "-", "--format", "jsonl"});
    const Output output = proxy.ledger(filter, csv);
    Strings found;
    for (const Json& line : Json::parse_lines(output.out)) {
      found.push_back(line["finding"].text() + " " + line["reference"].text() + " " +
                      line["legacy_id"].text());
    }
    EXPECT_EQ(output.status, found.empty() ? 0 : 1) << output;
    std::ranges::sort(found);
    return found;
  }
};

TEST_F(Dumps, AreReadAsSpreadsheetsSaveThem) {
  ledger({"import", "-"}, "reference\n");
  for (const char* csv : {
           "reference,legacy_id\n\"A,1\",7\nB 2,\n",
           "\xEF\xBB\xBFreference,legacy_id\r\n\"A,1\",7\r\nB 2,",
           "reference,legacy_id\r\"A,1\",7\rB 2\r",
           "sep=;\nLegacy ID;Total;REFERENCE\n7;1,50;A,1\n;;\n\n;2;B 2\n",
           "Orders, by reference\t\t\n\nReference\tlegacy-id\tNote\nA,1\t7\t\"two\nlines\"\n B 2 \t\t\n",
           "reference,legacy_id\n\"A,1\",7\nreference,legacy_id\n\"A,1\",7\nB 2,,,\n",
       }) {
    EXPECT_EQ(findings(csv), (Strings{"ghost A,1 7", "ghost B 2 null"})) << csv;
  }
  EXPECT_EQ(findings("reference\n007\n1.10\n'2.0\n"),
            (Strings{"ghost 007 null", "ghost 1.10 null", "ghost 2.0 null"}));
  EXPECT_EQ(findings("reference\n'Total\nTOTAL-1\nKÖLN\n"),
            (Strings{"ghost KÖLN null", "ghost TOTAL-1 null", "ghost Total null"}));
}

TEST_F(Dumps, ThatAreAmbiguousImportNothing) {
  ledger({"import", "-"}, "reference\n");
  for (const auto& [csv, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "no column named reference"},
           {"PO-1,7\n", "no column named reference"},
           {"reference,Reference\nA,B\n", "line 1: 2 columns are named reference"},
           {"reference\nPO-1\nA,B\n", "line 3: it has 2 cells"},
           {"reference,legacy_id\nPO-1,1\n,2\n", "line 3: it has no reference"},
           {"reference\r\nPO-1\r\n1.23457E+11\r\n", "line 3: the reference '1.23457E+11' has lost digits"},
           {"reference,legacy_id\nPO-1,1001.0\n", "the legacy_id '1001.0' may be a whole number"},
           {"reference\nPO-1\nM\xFCller\n", "is not UTF-8"},
           {"\xFF\xFEr\0e\0f\0"s, "not UTF-8"},
           {"reference,note\nPO-1,\"open\nPO-2,x\n", "after line 1 is never closed"},
           {"reference\nPO-1\n\"PO\n2\"\n", "control character"},
           {"reference\nPO-1\nTotal\n", "line 3: the reference 'Total' looks like a footer"},
           {"```csv\nreference,legacy_id\nPO-1,1\n```\nAnything else?\n",
            "line 4: the reference '```' looks like"},
           {"reference,legacy_id\nPO-1,1\nTOTAL:,1\n", "line 3: the reference 'TOTAL:' looks like a footer"},
           {"reference\nPO-1\n(1 row)\n\n", "line 3: the last row does not look like an order"},
           {"reference,legacy_id,net\nPO-1,1,5\nPO-2,2,5\nSumme,,10\n", "line 4: the last row"},
           {"shop,reference,net\nA,PO-1,5\nB,PO-2,5\nTotal,2,\n", "line 4: the last row"},
           {"reference,legacy_id\nPO-1,1\nPO-2,2\nPO-", "fewer cells than any other row"},
       }) {
    EXPECT_TRUE(ends(proxy.ledger({"import", "-"}, csv), 2, cause));
  }
  EXPECT_TRUE(ends(proxy.ledger({"import", "nowhere.csv"}), 2, "nowhere.csv: cannot read it"));
  EXPECT_EQ(listed(), Strings{});
}

TEST_F(Dumps, CanBeImportedTwiceWhileOrdersAreServed) {
  proxy.start();
  place({"PO-0"});
  std::string csv = dump() + "/odd,1\npo-1,2\n";
  for (int n = 1; n <= 1500; ++n) csv += "PO-" + std::to_string(n) + ",\n";
  Process importing(
      {{built("order-proxy"), "ledger", "import", "-", "--ledger", proxy.ledger_location()}, {}, csv});
  for (int n = 0; n < 20; ++n) place({"NEW-" + std::to_string(n)});
  const Output first = importing.wait();
  EXPECT_TRUE(ends(first, 0, "Imported 1501 references"));
  EXPECT_TRUE(contains(first.err, "Passing over '/odd'"));
  EXPECT_TRUE(contains(ledger({"import", "-"}, csv), "Imported 0 references"));
  EXPECT_EQ(stats()["orders"], 21);
}

TEST_F(Dumps, ThatAreLongShowProgressAndAreReadToTheEndBeforeAnythingIsWritten) {
  ledger({"import", "-"}, "reference\n");
  std::string csv = "reference\n";
  for (int n = 0; n < 110'000; ++n) csv += "PO-" + std::to_string(n % 5000) + "\n";
  EXPECT_TRUE(ends(proxy.ledger({"import", "-"}, csv + "a,b\n"), 2, "line 110002"));
  EXPECT_EQ(listed(), Strings{});

  const Output output = proxy.ledger({"import", "-"}, csv);
  EXPECT_TRUE(ends(output, 0, "Imported 5000 references"));
  EXPECT_TRUE(contains(output.err, "Read 100000 lines"));
  EXPECT_TRUE(contains(output.err, " of 110000 rows."));
}

TEST_F(Dumps, ShowGhostsAndMissingAndUnsettledOrders) {
  proxy.start({{"hold-blind-deletes", ""}});
  place({.reference = "PO-1", .headers = {{"Batch-Id", "monday"}}});
  place({"PO-2"});
  place({"PO-3"});
  place({"PO-4"});
  EXPECT_EQ(proxy.cancel("PO-4").status, 204);
  EXPECT_EQ(findings(dump()), Strings{});
  EXPECT_EQ(findings("reference\npo-1\nPO-2\nPO-3\n"), Strings{});
  EXPECT_EQ(findings("reference\nPO-1\nPO-2\nPO-3\nPO-3\n"),
            (Strings{"duplicate PO-3 null", "ghost PO-3 null"}));
  make_stuck({"PO-5"});

  const std::string csv = "reference,legacy_id\nPO-1,1001\nPO-3,9\nPO-4,1004\nPO-5,1005\nOLD-1,5\n";
  EXPECT_EQ(findings(csv), (Strings{"ghost OLD-1 5", "ghost PO-3 9", "ghost PO-4 1004", "missing PO-2 1002",
                                    "missing PO-3 1003", "unsettled PO-5 null"}));
  EXPECT_TRUE(ends(proxy.ledger({"reconcile", "-", "--reference", "PO-3"}, csv), 1, "do not remove it"));
  EXPECT_EQ(findings(csv, {"--batch", "monday"}), Strings{});
  EXPECT_TRUE(ends(proxy.ledger({"reconcile", "-", "--batch", "mondya"}, csv), 1, "nothing was compared"));

  ledger({"import", "-"}, "reference,legacy_id\nOLD-1,5\nOLD-2,6\nPO-4,1004\n");
  EXPECT_EQ(findings(csv, {"--reference", "OLD-1"}), Strings{});
  EXPECT_EQ(findings(csv, {"--reference", "OLD-2"}), Strings{"missing OLD-2 6"});
  EXPECT_EQ(findings(csv, {"--reference", "PO-4"}), Strings{"ghost PO-4 1004"});
}

}  // namespace
}  // namespace order_proxy::test
