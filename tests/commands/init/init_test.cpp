// `init` and `check` against legacies with the habits of real ones. tests/frameworks has the real ones.
#include "support/operator.hpp"

namespace order_proxy::test {
namespace {

class Init : public testing::Test {
 protected:
  void start(const Words& habits) {
    Words words{"python3", in_checkout("tests/commands/init/habits.py"), std::to_string(port.number())};
    words.insert(words.end(), habits.begin(), habits.end());
    legacy.emplace(Command{words});
    ASSERT_TRUE(eventually([&] { return !state().missing(); })) << legacy->err();
  }

  Json state() const { return call(port.number(), {.target = "/state"}).json(); }
  std::string url() const { return "http://" + port.address() + "/orders"; }

  Output command(const std::string& name, const Words& more, const std::string& input = "y\n") const {
    Words words{built("order-proxy"), name,
                "--sample",           folder.write("order.json", R"({"orderRef": "PO-1"})"),
                "--header",           "X-Api-Key: a"};
    words.insert(words.end(), more.begin(), more.end());
    return run({words, {}, input}, 2min);
  }

  Output init(Words more = {}, const std::string& input = "y\n") const {
    more.insert(more.end(), {"--legacy-url", url(), "--reference", "/orderRef"});
    Output output = command("init", more, input);
    EXPECT_EQ(state()["orders"].items().at(0), "REAL-1") << "an order was deleted that is no canary";
    EXPECT_EQ(state()["unseen"].dump(), "[]") << "a DELETE went where no GET had just shown the canary";
    return output;
  }

  Output check(const std::string& toml, Words more = {}) const {
    more.insert(more.end(), {"--config", folder.write("order-proxy.toml", toml)});
    return command("check", more);
  }

  /// Expects that `init` writes these lines, that `check` agrees, and that no canary is left.
  std::string expect_settings(const Words& lines, const Words& more = {}) const {
    const Output output = init(more);
    EXPECT_EQ(output.status, 0) << output;
    for (const std::string& line : lines) EXPECT_TRUE(contains(output.out, line));
    EXPECT_EQ(output.out.find("\natomic-create"), std::string::npos);
    EXPECT_TRUE(ends(check(output.out), 0, "The settings fit"));
    EXPECT_EQ(state()["orders"].dump(), R"(["REAL-1"])");
    return output.out;
  }

  /// Expects that `init` fails in these words, prints no settings, and names each canary that is left.
  void expect_failure(std::string_view words, std::size_t canaries_left, const Words& more = {}) const {
    const Output output = init(more);
    EXPECT_TRUE(ends(output, 1, words));
    EXPECT_EQ(output.out, "");
    const std::vector<Json> orders = state()["orders"].items();
    EXPECT_EQ(orders.size(), 1 + canaries_left);
    for (std::size_t n = 1; n < orders.size(); ++n)
      EXPECT_TRUE(contains(output.err, "The order " + orders[n].text()));
  }

  static std::string without(std::string toml, const std::string& setting) {
    return toml.insert(toml.find("\n" + setting + " =") + 1, "#");
  }

  TempFolder folder;
  ReservedPort port;
  std::optional<Process> legacy;
};

TEST_F(Init, FindsAnODataFilterAndParentheses) {
  start({"odata"});
  expect_settings({"?$filter=orderRef eq '{reference}'\"", R"(lookup-items = "/value")", "/orders({id})\"",
                   R"(legacy-id = "/ID")", "\n# atomic-create = true\n"});
}

TEST_F(Init, FindsAJsonWhereAndTheIdAmongOthers) {
  start({"parse"});
  expect_settings({R"(?where={\"orderRef\":\"{reference}\"}")", R"(legacy-id = "/objectId")"});
}

TEST_F(Init, FindsPostgRestsFilterThoughTheAnswerIsEmpty) {
  start({"postgrest"});
  expect_settings({"delete-url = \"" + url() + "?orderRef=eq.{reference}\"", R"(legacy-id = "none")",
                   R"(lookup-id = "/id")"});
}

TEST_F(Init, FindsTheFieldsOfJsonApi) {
  start({"jsonapi"});
  expect_settings({"?filter[orderRef]={reference}\"", R"(lookup-reference = "/attributes/orderRef")",
                   R"(legacy-id = "/data/id")", R"(lookup-id = "/id")"});
}

TEST_F(Init, FindsAnIdInLocation) {
  start({"query", "location"});
  expect_settings({"/orders/{id}\"", R"(lookup-items = "/")"});
}

TEST_F(Init, DescribesRefusalsThatComeWithA200) {
  start({"query", "always-200"});
  expect_settings(
      {R"(legacy-id = "/order/id")",
       R"({ status = 200, contains = "Already Exists", body = { "/success" = false }, means = "duplicate" })",
       R"({ status = 200, body = { "/success" = false }, means = "rejected" })"});
}

TEST_F(Init, MeasuresWhatAPathCanAddressAndCheckHoldsSettingsToIt) {
  start({"by-reference", "cuts-at-dots", "refuses-slashes"});
  const std::string toml =
      expect_settings({R"(reference-characters = "-_ '&+#%?:,ë")", R"(Warning: A reference with "." is out)",
                       R"(Warning: A reference with "/" is out)"});
  EXPECT_TRUE(
      ends(check(toml, {"--reference-characters", "-_."}), 1, "Take it out of --reference-characters"));
  EXPECT_TRUE(ends(check(toml, {"--reference-characters", "any"}), 1, R"(with "/" is out of reach)"));
}

TEST_F(Init, MeasuresWhereAReferenceIsCutAndCheckHoldsSettingsToIt) {
  start({"query", "location", "stores-30"});
  const std::string toml = expect_settings({"reference-length = 30\n"});
  EXPECT_TRUE(ends(check(without(toml, "reference-length")), 1, "Set --reference-length 30"));
}

TEST_F(Init, RulesOutAtomicCreateWhereDuplicatesCanRace) {
  start({"query", "racy"});
  const std::string toml = expect_settings({"--atomic-create must stay"});
  EXPECT_EQ(toml.find("# atomic-create"), std::string::npos);
  EXPECT_TRUE(ends(check(toml, {"--atomic-create"}), 1, "Take --atomic-create away"));
}

TEST_F(Init, FindsReferencesThatAreApartByConsumer) {
  start({"query", "per-client"});
  expect_settings({R"(reference-scope = "consumer")", R"(client-key-header = "X-Api-Key,Authorization")"},
                  {"--second-header", "X-Api-Key: b"});
}

TEST_F(Init, FindsReferencesThatConsumersShare) {
  start({"query"});
  const Words second{"--second-header", "X-Api-Key: b"};
  const std::string toml = expect_settings({}, second);
  EXPECT_EQ(toml.find("reference-scope"), std::string::npos);
  EXPECT_TRUE(ends(check("reference-scope = 'consumer'\nclient-key-header = 'X-Api-Key'\n" + toml, second), 1,
                   "share their references"));
}

TEST_F(Init, WarnsOfIdsThatAreGivenOutAgain) {
  start({"query", "reuses-ids"});
  expect_settings({"Warning: The legacy gives a deleted order's id to the next"});
}

TEST_F(Init, WarnsOfATokenThatRotatesAndDoesNotVouchForIt) {
  start({"query", "per-client"});
  // Its claims are {"iat":1,"exp":3601}.
  const Words headers{"--header",
                      "Authorization: Bearer eyJhbGciOiJSUzI1NiJ9.eyJpYXQiOjEsImV4cCI6MzYwMX0.c2ln",
                      "--second-header", "X-Api-Key: b"};
  const std::string toml = expect_settings({"Warning: This credential will rotate"}, headers);
  EXPECT_EQ(toml.find("client-key-header"), std::string::npos);
}

TEST_F(Init, KeepsWhatItIsGiven) {
  start({"query", "by-reference"});
  const std::string path = url() + "/{reference}";
  const std::string file =
      folder.write("given.toml", "max-in-flight = 4\n[delete]\nheaders = { If-Match = '*' }");
  expect_settings(
      {"lookup-url = \"" + path, R"(settle = "1m")", "max-in-flight = 4\n", R"(headers."If-Match" = "*")"},
      {"--lookup-url", path, "--settle", "1m", "--config", file, "--canary", "A-1", "--canary", "A-2"});
}

TEST_F(Init, RefusesALegacyThatIgnoresTheFilter) {
  start({});
  expect_failure("ignores the filter", 0);
}

TEST_F(Init, RefusesASearchThatMatchesPartOfAReference) {
  start({"query", "substring"});
  expect_failure("exact match", 0);
}

TEST_F(Init, RefusesALegacyThatAcceptsDuplicates) {
  start({"query", "duplicates"});
  expect_failure("accepts duplicates", 0);
}

TEST_F(Init, RefusesALegacyThatCannotDelete) {
  start({"query", "cannot-delete"});
  expect_failure("cannot delete", 2);
}

TEST_F(Init, RefusesALegacyThatOnlySaysThatItDeletes) {
  start({"query", "pretends-to-delete"});
  expect_failure("cannot delete", 2);
}

TEST_F(Init, RefusesALegacyThatKeepsTheReferencesOfDeletedOrders) {
  start({"query", "keeps-references"});
  expect_failure("cannot be placed again", 0);
}

TEST_F(Init, SendsNoDeleteToAUrlThatShowsOtherOrdersToo) {
  start({"query", "lists-everywhere"});
  expect_failure("no DELETE was sent", 2);
}

TEST_F(Init, LeavesAnOrderAloneThatHasTheChosenReference) {
  start({"query", "duplicates"});
  expect_failure("in use", 0, {"--canary", "REAL-1"});
}

TEST_F(Init, AsksFirst) {
  start({"query", "cannot-delete"});
  EXPECT_TRUE(ends(init({}, "\n"), 1, "Nothing was sent"));
  EXPECT_EQ(state()["orders"].items().size(), 1);
}

TEST_F(Init, WritesSettingsWithoutADeleteIfAsked) {
  start({"query", "cannot-delete"});
  const Output output = init({"--no-delete", "--atomic-create"});
  EXPECT_TRUE(ends(output, 0, "\nno-delete = true\n"));
  EXPECT_TRUE(contains(output.err, "may still be at the legacy"));
}

}  // namespace
}  // namespace order_proxy::test
