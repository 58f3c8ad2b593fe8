#include "core/protocol/reference.hpp"
#include "described.hpp"
#include "support/docs.hpp"

namespace order_proxy {
namespace {

const std::string kLookup = "lookup-url = 'http://legacy/orders?r={reference}'\n";

const std::string kTwoParts = "reference = ['/store', '/number']\n";
const std::string kByPost = "lookup-url = 'http://legacy/rpc'\n[lookup]\nmethod = 'POST'\n";

// Unsettled orders carry the route through an upgrade. These are the values that release 0.1.0 computes.
TEST(LegacySettings, KeepTheReleasedRoute) {
  EXPECT_EQ(described("").policy.route, "9bb52d7d37e8");
  EXPECT_EQ(described("delete-url = 'http://legacy/o/{id}?hard=1'").policy.route, "7b27f6ac5465");
  EXPECT_EQ(described("[delete]\nheaders = { If-Match = '*' }").policy.route, described("").policy.route);
  EXPECT_NE(described("[delete]\nmethod = 'POST'").policy.route, described("").policy.route);
}

TEST(LegacySettings, MakeAnotherRouteOfAnotherMethodOrBody) {
  const auto route = [](const std::string& toml) { return described(toml).policy.route; };
  EXPECT_EQ(route("[delete]\nmethod = 'POST'\nbody = '[{id}]'"), "a01bf56d1953");
  EXPECT_EQ(route(kLookup + "[lookup]\nmethod = 'GET'\ntotal = '/n'\nheaders = { A = 'b' }"), route(""));
  EXPECT_NE(route(kLookup + "[lookup]\nmethod = 'POST'"), route(""));
  EXPECT_NE(route(kByPost + "body = '[1, {reference}]'"), route(kByPost + "body = '[2, {reference}]'"));
  EXPECT_NE(route("[create]\nmethod = 'PUT'"), route(""));
}

TEST(LegacySettings, TellThePolicyWhatTheMethodsAndBodiesImply) {
  EXPECT_TRUE(described("[create]\nmethod = 'PUT'").policy.accepts_duplicates);
  EXPECT_TRUE(
      described(kLookup + "[delete]\nheaders = { If-Match = '{record:/etag}' }").policy.deletes_by_record);
  const auto deleting = [](const std::string& entries) {
    return described("delete-url = 'http://legacy/rpc'\n" + kByPost +
                     "body = '[{reference}]'\n[delete]\nmethod = 'POST'\n" + entries)
        .policy;
  };
  EXPECT_EQ(deleting("body = '[{id}]'").delete_url, Policy::DeleteUrl::is_action);
  EXPECT_FALSE(deleting(R"(body = '["{reference}"]')").deletes_by_query);
  EXPECT_FALSE(deleting(R"(body = '<a r="{reference}"/>')").deletes_by_query);
  EXPECT_TRUE(deleting(R"(body = "<a>r = '{reference}'</a>")").deletes_by_query);
  EXPECT_TRUE(
      deleting("body = 'r={reference}'\nheaders = { Content-Type = 'application/x-www-form-urlencoded' }")
          .deletes_by_query);
}

TEST(LegacySettings, DecideWhichReferencesALookupAddresses) {
  const auto addresses = [](const std::string& toml, const Reference& reference) {
    return protocol::lookup_addresses({.reference = reference}, described(toml).policy);
  };
  const std::string store_in_path =
      kTwoParts +
      "delete-url = 'http://legacy/{id}'\nlookup-url = 'http://legacy/{reference.1}?n={reference.2}'";
  EXPECT_TRUE(addresses(store_in_path, {"Bonn/PO.1", 1}));
  EXPECT_FALSE(addresses(store_in_path, {"St.Gallen/1", 1}));
  EXPECT_FALSE(addresses(store_in_path, {"Bonn/1,2", 1}));
  EXPECT_FALSE(addresses(kTwoParts + "lookup-url = 'http://legacy/{reference}'", {"Bonn/1", 1}));
  EXPECT_TRUE(addresses(kByPost + "body = '[\"{reference}\"]'", {"Straße 1."}));
  EXPECT_FALSE(addresses(kByPost + "body = '[\"{reference}\"]'", {"1,2"}));
  EXPECT_TRUE(addresses(kLookup + "[lookup]\ncase = 'upper'", {"po.1"}));
  EXPECT_FALSE(addresses(kLookup + "[lookup]\ncase = 'upper'", {"Straße"}));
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
  const auto example_with = [](std::string_view words) {
    for (const std::string& toml : test::code_blocks("docs/legacy.md", "toml")) {
      if (toml.find(words) != std::string::npos) return described(toml);
    }
    throw std::runtime_error("no such example");
  };
  EXPECT_EQ(example_with("closed for the night").dialect.create_answers.size(), 3);
  EXPECT_TRUE(example_with("sale.search").policy.deletes_by_record);
  EXPECT_EQ(example_with("total_count").dialect.lookup_skip.size(), 1);
}

TEST(LegacySettings, ThatAreWrongAreNamed) {
  const auto answer = [](const std::string& entry) { return "[create]\nanswers = [{ " + entry + " }]"; };
  const std::vector<std::pair<std::string, std::string>> cases{
      {answer("status = 200, means = 'found'"), "line 2: an answer of [create] cannot mean 'found'"},
      {answer("status = 200"), "has no meaning"},
      {answer("means = 'created'"), "needs status, contains, equals or body"},
      {answer("status = '200', means = 'created'"), "from 200 to 599"},
      {answer("status = [], means = 'created'"), "from 200 to 599"},
      {answer("contains = '', means = 'created'"), "contains in an answer of [create] must be some text"},
      {answer("body = { success = false }, means = 'rejected'"), "JSON Pointers"},
      {answer("body = { '/a' = 1.5 }, means = 'rejected'"), "a whole number"},
      {answer("code = 200, means = 'created'"),
       "has 'code', but takes only body, contains, equals, means, status"},
      {"[lookup]\nsettle = '1m'", "belong above the first table"},
      {"lookup = 'http://legacy'", "[lookup] must be a table"},
      {"[create]\nkey-header = 'authorization'", "would replace the credential"},
      {"[delete]\nmethod = 'GET'", "not 'GET'"},
      {"delete-url = 'http://legacy/{ref}/{id}'", "has {ref}"},
      {"[delete]\nbody = '{record:rev}'", "needs a pointer"},
      {"[delete]\nbody = '{reference.0}'", "counted from 1"},
      {"[delete]\nbody = '{reference.2}'",
       "the DELETE holds {reference.2}, but --reference has no such part"},
      {"[delete]\nbody = '<a {id}/>'", "body in [delete] has a placeholder inside a tag"},
      {"[delete]\nbody = '{record:/rev}'", "needs --lookup-url"},
      {kTwoParts + "delete-url = 'http://legacy/{reference.2}'", "may fit other orders too"},
      {kLookup + "delete-url = 'http://legacy/{record:/key}'", "must hold {reference} or {id}"},
      {kTwoParts + kLookup + "lookup-reference = '/number'", "as many pointers"},
      {kTwoParts + "legacy-url = 'http://legacy/{reference.2}'\n[create]\nmethod = 'PUT'",
       "would overwrite another order"},
      {kTwoParts + "delete-url = 'http://legacy/{reference.1}{reference.2}'", "put a separator between them"},
      {"legacy-url = 'http://legacy/{id}'", "--legacy-url: can hold no placeholder but {reference}"},
      {"legacy-url = 'http://{reference}.legacy/'", "--legacy-url"},
      {"[create]\nmethod = 'PATCH'", "must be one of POST, PUT, not 'PATCH'"},
      {"[lookup]\nmethod = 'DELETE'", "must be one of GET, POST"},
      {"[lookup]\ncase = 'title'", "must be one of lower, upper"},
      {"[lookup]\nescape = 'html'", "must be one of double, backslash"},
      {"[lookup]\ntotal = 'X Total'", "a header's name"},
      {"[lookup]\nskip = [{}]", "would hide every order"},
      {"[lookup]\nskip = { '/a' = 1 }", "must be a list"},
      {kLookup + "[lookup]\nbody = '[]'", "needs method = \"POST\""},
      {kByPost + "body = '[]'", "must hold {reference}"},
      {kByPost + "body = '[{reference}, \"a{id}\"]'", "write { id }"},
      {kByPost + "body = 'r={reference}'", "give its Content-Type"},
      {"lookup-url = 'http://legacy/orders'\n[lookup]\nmethod = 'POST'\ntotal = '/n'",
       "might place an empty order"},
      {"[delete]\nheaders = { Content-Length = '0' }", "sets itself"},
      {"[delete]\nheaders = { A = \"b\\r\\nC: d\" }", "control character"},
      {"delete-url = 'http://legacy/o'\n[delete]\nheaders = { A = '{id}' }", "must hold {reference} or {id}"},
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
