// What `init` finds, and what it refuses.
#include <csignal>

#include "fixture.hpp"

namespace order_proxy::test {
namespace {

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
      expect_settings({R"(reference-characters = "-_ '\"&+#%?:,;|\\ë")",
                       R"(Warning: A reference with "." is out)", R"(Warning: A reference with "/" is out)"});
  EXPECT_TRUE(
      ends(check(toml, {"--reference-characters", "-_."}), 1, "Take it out of --reference-characters"));
  EXPECT_TRUE(ends(check(toml, {"--reference-characters", "any"}), 1, R"(with "/" is out of reach)"));
}

TEST_F(Init, MeasuresWhereAReferenceIsCutAndCheckHoldsSettingsToIt) {
  start({"query", "location", "stores-30"});
  const std::string toml = expect_settings({"reference-length = 30\n"});
  EXPECT_TRUE(ends(check(without(toml, "reference-length =")), 1, "Set --reference-length 30"));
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
      {"lookup-url = \"" + path, R"(settle = "1m")", "max-in-flight = 4\n",
       R"(headers = { "If-Match" = "*" })"},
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

TEST_F(Init, WritesAcceptsDuplicatesAndGoesOn) {
  start({"query", "duplicates", "stores-30", "reuses-ids"});
  const std::string toml =
      expect_settings({"\naccepts-duplicates = true\n", "the proxy alone", "reference-length = 30\n",
                       "Warning: The legacy gives a deleted order's id", "# atomic-create"});
  EXPECT_TRUE(ends(check(without(toml, "accepts-duplicates =")), 1, "Set --accepts-duplicates."));
  EXPECT_EQ(state()["left"].dump(), "[]");
}

TEST_F(Init, NamesALegacyThatOverwrites) {
  start({"query", "overwrites"});
  expect_settings({"\naccepts-duplicates = true\n", "The legacy overwrites an order"});
}

TEST_F(Init, FindsTheTotalOfASearchByPart) {
  start({"query", "substring", "total"});
  const std::string toml = expect_settings({"\ntotal = \"/total_count\"\n"});
  EXPECT_TRUE(ends(check(without(toml, "total =")), 1, R"(Set total = "/total_count" in [lookup].)"));
}

TEST_F(Init, FindsTheTotalOfAListWithNoFilter) {
  start({"total"});
  expect_settings({"\ntotal = \"/total_count\"\n", "Warning: The lookup lists other orders too"});
}

TEST_F(Init, TakesNoCountForATotalThatMayCountOnePage) {
  start({"page-count"});
  expect_failure(R"(total = "unpaged")", 0);
  expect_settings({R"(total = "unpaged")"}, given("[lookup]\ntotal = 'unpaged'"));
}

TEST_F(Init, SkipsTheRecordsOfASoftDelete) {
  start({"query", "soft-delete"});
  const std::string toml = expect_settings({"skip = [\n", R"(  { "/status" = "cancelled" },)"});
  EXPECT_TRUE(ends(check(without(toml, R"({ "/status")")), 1, "to skip in [lookup]"));
}

TEST_F(Init, LearnsADeleteThatAnswers202AndIsDone) {
  start({"query", "delete-202"});
  expect_settings({R"({ status = 202, means = "deleted" })"});
}

TEST_F(Init, OnlyAsksAboutA202WhereALateDeleteCouldHitANewOrder) {
  start({"by-reference", "delete-202"});
  const std::string toml = expect_settings({"Warning: Each DELETE answered 202"});
  EXPECT_EQ(toml.find("\n[delete]"), std::string::npos);
}

TEST_F(Init, WaitsForASlowDeleteAndDoesNotCallItDone) {
  start({"query", "delete-202", "slow-delete", "six-digits"});
  sample = R"({"orderRef": "po-123456"})";
  canaries = {"po-000001", "po-000002"};
  const std::string toml = expect_settings({});
  EXPECT_EQ(toml.find("202"), std::string::npos);
  EXPECT_TRUE(
      ends(check(toml + "[delete]\nanswers = [{ status = 202, means = 'deleted' }]"), 1, "not done yet"));
}

TEST_F(Init, FindsAnIdInAListOfResults) {
  start({"query", "result-list"});
  expect_settings({R"(legacy-id = "/result/0")", R"(lookup-id = "/id")"});
}

TEST_F(Init, SaysThatTwoEqualIdsAreNone) {
  start({"query"});
  expect_failure("Both test orders have 1 at --legacy-id", 2, {"--legacy-id", "/customerId"});
}

TEST_F(Init, RefusesReusedIdsWithoutALookup) {
  start({"reuses-ids"});
  expect_failure("gives a deleted order's id to the next order", 0, {"--no-lookup"});
}

TEST_F(Init, SaysThatASessionWillRotate) {
  start({"query"});
  header = "Cookie: session=4711";
  expect_settings({"Warning: This credential will rotate", "--consumer-header", "[credential]"});
}

TEST_F(Init, NamesItsTestOrderWhenItIsInterrupted) {
  start({"query", "hangs"});
  Process running({words_of("init", {"--yes", "--legacy-url", url(), "--reference", "/orderRef"})});
  ASSERT_TRUE(eventually([&] { return state()["posted"].items().size() == 3; }));
  running.signal(SIGINT);
  ASSERT_TRUE(eventually([&] { return !running.running(); }));
  EXPECT_TRUE(contains(running.err(), "The test order " + state()["posted"].items().back().text()));
  EXPECT_EQ(state()["left"].dump(), "[]");
}

TEST_F(Init, RefusesALegacyThatCannotDelete) {
  start({"query", "cannot-delete"});
  expect_failure("cannot delete", 2);
}

TEST_F(Init, RefusesALegacyThatOnlySaysThatItDeletes) {
  start({"query", "pretends-to-delete"});
  expect_failure("cannot delete", 2, {"--deadline", "4s"});
}

TEST_F(Init, RefusesALegacyThatKeepsTheReferencesOfDeletedOrders) {
  start({"query", "keeps-references"});
  expect_failure("cannot be placed again", 0);
}

TEST_F(Init, SendsNoDeleteToAUrlThatShowsOtherOrdersToo) {
  start({"query", "lists-everywhere"});
  expect_failure("no DELETE was sent", 2);
}

TEST_F(Init, SendsNoDeleteWithAFilterThatTheLegacyIgnores) {
  start({"query"});
  expect_failure("shows other orders too", 2, {"--delete-url", url() + "?reff={reference}"});
}

TEST_F(Init, SendsNoDeleteWithAFilterThatNoGetCanTry) {
  start({"by-reference", "no-list"});
  expect_failure("leads to the test order alone", 2, {"--delete-url", url() + "?reff={reference}"});
}

TEST_F(Init, CancelsByNoIdThatItHasOnlyGuessed) {
  start({"query", "lines"});
  Words more = given("[delete]\nmethod = 'POST'");
  more.insert(more.end(), {"--delete-url", url() + "/{id}/cancel"});
  expect_failure("Give --legacy-id", 2, more);
  for (const char* flag : {"--legacy-id", "--lookup-id"}) {
    Words named = more;
    named.insert(named.end(), {flag, "/order_id"});
    EXPECT_TRUE(ends(init(named), 0, R"(legacy-id = "/order_id")"));
    EXPECT_EQ(state()["left"].items().size(), 2);
  }
}

TEST_F(Init, CancelsByNoShortNumberThatMayBeAnId) {
  start({"query", "crowded"});
  canaries = {"7", "8"};
  Words more = given("[delete]\nmethod = 'POST'");
  more.insert(more.end(), {"--delete-url", url() + "/{reference}/cancel", "--lookup-url",
                           url() + "?orderRef={reference}"});
  expect_failure("may be another order's id", 2, more);
}

TEST_F(Init, LeavesAnOrderAloneThatHasTheChosenReference) {
  start({"query", "duplicates"});
  expect_failure("in use", 0, {"--canary", "REAL-1"});
}

TEST_F(Init, AsksFirst) {
  start({"query", "cannot-delete"});
  EXPECT_TRUE(ends(init({}, "\n"), 1, "Nothing was sent"));
  EXPECT_EQ(state()["posted"].dump(), "[]");
}

TEST_F(Init, WritesSettingsWithoutADeleteIfAsked) {
  start({"query", "cannot-delete"});
  const Output output = init({"--no-delete", "--atomic-create"});
  EXPECT_TRUE(ends(output, 0, "\nno-delete = true\n"));
  EXPECT_TRUE(contains(output.err, "They stay there."));
  for (const Json& order : state()["left"].items())
    EXPECT_TRUE(contains(output.err, "The test order " + order.text()));
}

}  // namespace
}  // namespace order_proxy::test
