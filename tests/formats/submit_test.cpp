// `order-proxy submit` with a folder, a resource or a spreadsheet.
#include <algorithm>

#include "fixture.hpp"
#include "support/docs.hpp"

namespace order_proxy::test {
namespace {

class Submitting : public FormatsRig {
 protected:
  Output submit(const std::string& input, const Words& more = {}) const {
    Words words{built("order-proxy"),
                "submit",
                input,
                "--url",
                proxy.url(),
                "--results",
                results_path,
                "--header",
                std::string("X-Api-Key: ") + kAcme};
    words.insert(words.end(), more.begin(), more.end());
    return run({words});
  }
  std::string outcomes() const {
    std::string all;
    for (const Json& result : Json::parse_lines(read_file(results_path)))
      all += result["file"].text() + ":" + result["outcome"].text() + " ";
    return all;
  }
  Output convert(const std::string& csv) const {
    orders.write("orders.csv", csv);
    const std::string page = read_file(in_checkout("docs/recipes.md"));
    const std::size_t start = page.find("mlr --icsv");
    return run({.words = {"sh"},
                .input = page.substr(start, page.find("```", start) - start),
                .folder = orders.path()});
  }

  TempFolder orders;
  std::string results_path = orders / "results.jsonl";
};

TEST_F(Submitting, AFolderOfXmlToAResourceGoesOnAfterACorrection) {
  start(
      "[resource.refund]\nformat = 'xml'\nreference = ['/r/@store', '/r/number']\n"
      "delete-url = '" +
      legacy.url() + "/by-id/{id}'");
  orders.write("a.xml", "<r store='B'><number>1</number></r>");
  orders.write("b.xml", in_utf16("<r store='K\xF6ln'>\r\n<number>1</number>\r\n</r>\r\n"));
  orders.write("c.xml", "<r store='B'><number>3</r>");
  orders.write("a.xml~", "<r store='B'><number>4</number></r>");
  orders.write(".DS_Store", "x");
  const Words words{"--resource", "refund", "--async"};
  const Output first = submit(orders.path(), words);
  EXPECT_EQ(first.status, 1) << first;
  EXPECT_TRUE(contains(first.err, "c.xml: invalid: the body is not XML"));
  EXPECT_EQ(outcomes(), "a.xml:placed b.xml:placed c.xml:invalid ");
  EXPECT_TRUE(contains(read_file(results_path), R"("reference":"Köln/1")"));

  orders.write("a.xml", "\xEF\xBB\xBF<r store=\"B\">\r\n  <number>1</number>\r\n</r>\r\n");
  orders.write("c.xml", "<r store='B'><number>3</number></r>");
  EXPECT_EQ(submit(orders.path(), words).status, 0);
  EXPECT_EQ(legacy.count("POST"), 3);
  EXPECT_EQ(legacy.calls("POST").at(0).header("Content-Type"), "application/xml");
  EXPECT_TRUE(contains(submit(orders.path(), {"--resource", "invoice"}).err, "another --resource"));
}

TEST_F(Submitting, AFormLosesWhatItsEditorAdded) {
  start(kForm);
  orders.write("1.txt", "\xEF\xBB\xBForder[ref]=PO-1&note=a+b\r\n");
  orders.write("2.txt", "order[ref]=PO-2\norder[ref]=PO-3\n");
  EXPECT_EQ(submit(orders.path()).status, 1);
  EXPECT_EQ(outcomes(), "1.txt:placed 2.txt:invalid ");
  ASSERT_EQ(legacy.count("POST"), 1);
  EXPECT_EQ(legacy.calls("POST")[0].body, "order[ref]=PO-1&note=a+b");
  EXPECT_EQ(legacy.calls("POST")[0].header("Content-Type"), kFormType);
}

TEST_F(Submitting, AnotherKindOfFileGetsOneMessage) {
  for (const auto& [name, bytes, advice] : {
           std::tuple{"orders.txt", "\xEF\xBB\xBFMarch\r\norder;sku\r\n1;A\r\n", "Orders from a spreadsheet"},
           {"ORDERS.CSV", "order\n1\n2\n", "Orders from a spreadsheet"},
           {"orders.xlsx", "PK\x03\x04\x14\n{\n", "Orders from a spreadsheet"},
           {"order.xml", "<order>\n<ref>1</ref>\n</order>\n", "name a folder"},
           {"forms", "ref=1&n=1\nref=2&n=1\n", "name a folder"},
       }) {
    const Output output = submit(orders.write(name, bytes));
    EXPECT_EQ(output.status, 2) << output;
    EXPECT_TRUE(contains(output.err, advice));
    EXPECT_EQ(std::ranges::count(output.err + output.out, '\n'), 1) << output;
  }
  EXPECT_TRUE(contains(read_file(in_checkout("docs/recipes.md")), "## Orders from a spreadsheet\n"));
}

TEST_F(Submitting, TheRecipeTurnsRowsIntoOrders) {
  const Output converted =
      convert("\xEF\xBB\xBF" + code_block("docs/recipes.md", "csv") + ",,,,\r\n123,1e5,0x1F,1,5\r\n");
  ASSERT_EQ(converted.status, 0) << converted;
  proxy.start();
  EXPECT_EQ(submit(orders / "orders.jsonl", {"--concurrency", "1"}).status, 0);
  const std::vector<Call> posts = legacy.calls("POST");
  ASSERT_EQ(posts.size(), 3);
  EXPECT_EQ(posts[0].body,
            R"({"orderRef": "000123", "customer": "Müller, Zoë", "lines": [{"sku": "0042", "quantity": 2, )"
            R"("price": 19.95}, {"sku": "B-7", "quantity": 1, "price": 3.1}]})");
  EXPECT_EQ(
      posts[2].body,
      R"({"orderRef": "123", "customer": "1e5", "lines": [{"sku": "0x1F", "quantity": 1, "price": 5}]})");
}

TEST_F(Submitting, TheRecipeStopsAtACellThatItWouldMisread) {
  for (const std::string row :
       {"1,Acme,A,010,5", "1,Acme,A,1,\"1,50\"", ",Acme,A,1,5", "1.23457E+11,Acme,A,1,5", "7,Globex,A,1,5"}) {
    const Output output = convert("order,customer,sku,quantity,price\n7,Acme,A,1,5\n" + row + "\n");
    EXPECT_NE(output.status, 0) << row;
    EXPECT_TRUE(contains(output.err, "NR=2"));
    EXPECT_EQ(read_file(orders / "orders.jsonl"), "");
  }
}

}  // namespace
}  // namespace order_proxy::test
