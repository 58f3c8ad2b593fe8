#include "described.hpp"
#include "support/docs.hpp"

namespace order_proxy {
namespace {

const std::string kLookup = "lookup-url = 'http://legacy/orders?r={reference}'\n";

// Unsettled orders carry the route through an upgrade. These are the values that release 0.1.0 computes.
TEST(LegacySettings, KeepTheReleasedRoute) {
  EXPECT_EQ(described("").policy.route, "9bb52d7d37e8");
  EXPECT_EQ(described("delete-url = 'http://legacy/o/{id}?hard=1'").policy.route, "7b27f6ac5465");
  EXPECT_EQ(described("[delete]\nheaders = { If-Match = '*' }").policy.route, described("").policy.route);
  EXPECT_NE(described("[delete]\nmethod = 'POST'").policy.route, described("").policy.route);
}

TEST(LegacySettings, TellThePolicyWhereTheReferenceAndTheIdStand) {
  const Policy search = described(kLookup + "delete-url = 'http://legacy/o/{id}?r={reference}'").policy;
  EXPECT_TRUE(search.has_lookup && search.deletes_by_id && !search.looks_up_by_path &&
              !search.deletes_by_path);
  const Policy paths = described("lookup-url = 'http://legacy/o/{reference}'").policy;
  EXPECT_TRUE(paths.looks_up_by_path && paths.deletes_by_path && !paths.deletes_by_id);
  EXPECT_TRUE(described("delete-url = 'http://legacy/cancel'\n[delete]\nbody = '{id}'").policy.deletes_by_id);
  EXPECT_EQ(described("reference-characters = 'any'").policy.reference_characters, std::nullopt);
}

TEST(LegacySettings, OfTheLookupFollowThoseOfThePost) {
  const Dialect dialect = described(kLookup + "legacy-id = '/key'").dialect;
  EXPECT_EQ(dialect.lookup_id.value().text, "/key");
  EXPECT_EQ(dialect.lookup_reference.at(0).text, "/orderRef");
}

TEST(LegacySettings, LeaveASlowResolverTimeToConnect) {
  EXPECT_EQ(described("").connect_timeout, std::chrono::seconds{10});
  EXPECT_EQ(described("deadline = '6s'").connect_timeout, std::chrono::seconds{3});
}

TEST(LegacySettings, InTheManualAreAccepted) {
  EXPECT_EQ(described(test::code_block("docs/legacy.md", "toml")).dialect.create_answers.size(), 3);
}

TEST(LegacySettings, ThatAreWrongAreNamed) {
  const auto answer = [](const std::string& entry) { return "[create]\nanswers = [{ " + entry + " }]"; };
  const std::vector<std::pair<std::string, std::string>> cases{
      {answer("status = 200, means = 'found'"), "line 2: an answer of [create] cannot mean 'found'"},
      {answer("status = 200"), "has no meaning"},
      {answer("means = 'created'"), "needs status, contains or body"},
      {answer("status = '200', means = 'created'"), "from 200 to 599"},
      {answer("status = [], means = 'created'"), "from 200 to 599"},
      {answer("contains = '', means = 'created'"), "contains in an answer of [create] must be some text"},
      {answer("body = { success = false }, means = 'rejected'"), "JSON Pointers"},
      {answer("body = { '/a' = 1.5 }, means = 'rejected'"), "a whole number"},
      {answer("code = 200, means = 'created'"), "has 'code', but takes only body, contains, means, status"},
      {"[lookup]\nsettle = '1m'", "belong above the first table"},
      {"lookup = 'http://legacy'", "[lookup] must be a table"},
      {"[create]\nkey-header = 'authorization'", "would replace the credential"},
      {"[delete]\nmethod = 'GET'", "not 'GET'"},
      {"[delete]\nbody = '{ref}'", "has {ref}"},
      {"[delete]\nheaders = { Content-Length = '0' }", "sets itself"},
      {"[delete]\nheaders = { A = \"b\\r\\nC: d\" }", "control character"},
      {"[delete]\nheaders = { A = '{id}' }", "no placeholder"},
      {"delete-url = 'http://legacy/cancel'", "must hold {reference} or {id}"},
      {"delete-url = 'http://legacy/{{id}}'", "one pair of braces"},
      {"delete-url = 'http://legacy/{id}/{reference'", "without its partner"},
      {"delete-url = 'http://{id}.legacy/'", "in its host"},
      {"delete-url = 'http://me@legacy/{id}'", "cannot hold a user"},
      {"delete-url = 'http://legacy/{id}'\nlegacy-id = 'none'", "--legacy-id is none"},
      {"lookup-url = 'http://legacy/{id}'", "no placeholder but {reference}"},
      {"reference-length = 256", "from 1 to 255"},
      {"atomic-create = true", "needs --lookup-url"},
      {kLookup + "atomic-create = true\nhold-blind-deletes = true", "contradict"},
      {kLookup + "no-delete = true", "needs --atomic-create"}};
  for (const auto& [toml, words] : cases) EXPECT_TRUE(is_refused(toml, words)) << toml;
}

TEST(LegacySettings, InTheTablesChangeOnlyWithARestart) {
  EXPECT_THROW(check_reloadable(configured(""), configured("[delete]\nmethod = 'POST'")), std::runtime_error);
  EXPECT_NO_THROW(check_reloadable(configured(""), configured("reference-characters = '-_.'")));
}

}  // namespace
}  // namespace order_proxy
