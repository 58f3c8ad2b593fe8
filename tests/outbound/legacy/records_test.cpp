// What the answer to a lookup shows, where the legacy is no plain JSON collection.
#include "described.hpp"
#include "outbound/legacy/classifier.hpp"

namespace order_proxy {
namespace {

const std::string kSearch = "lookup-url = 'http://legacy/o?r={reference}'\nlookup-items = '/data'\n";
const std::string kPostedSearch =
    "lookup-url = 'http://legacy/rpc'\nlookup-items = '/r/data'\n[lookup]\nmethod = 'POST'\nbody = "
    "'[\"{reference}\"]'\n";
const Headers kXml{{"Content-Type", "application/soap+xml"}};

class Records : public testing::Test {
 protected:
  CallResult read(const std::string& body, const Headers& headers = {}, int status = 200,
                  Verb verb = Verb::lookup) const {
    return Classifier(described(settings).dialect)
        .classify({.verb = verb, .reference = {reference}, .legacy_id = "7"},
                  {.fate = CallResult::Fate::answered,
                   .response = std::make_shared<const Response>(Response{status, headers, body})});
  }
  std::string_view means(const std::string& body, const Headers& headers = {}, int status = 200) const {
    return name_of(read(body, headers, status).meaning);
  }

  std::string settings;
  std::string reference = "Köln-1";
};

TEST_F(Records, InXmlAreTheRepeatedElement) {
  settings =
      "lookup-url = 'http://legacy/o?r={reference}'\nlookup-items = '/Found/order'\nlookup-id = "
      "'/@id'\n[lookup]\nnext = '/Found/more'";
  const auto found = read(R"(<o:Found xmlns:o="urn:o"><o:order id="1"><orderRef>B</orderRef></o:order>
      <o:order id="7"><o:orderRef> K&#246;ln-1 </o:orderRef></o:order></o:Found>)",
                          kXml);
  ASSERT_EQ(found.records.size(), 1);
  const Record& record = found.records[0];
  EXPECT_TRUE(record.id == "7" && record.shows_reference && record.is_xml);
  EXPECT_NE(record.text.find(R"(xmlns:o="urn:o")"), std::string::npos) << record.text;

  for (const char* empty :
       {"<Found/>", "<Found>\n</Found>", "<Found><count>0</count><more>false</more></Found>",
        R"(<Found xmlns:i="urn:i"><Error i:nil="true"/><errors/></Found>)"})
    EXPECT_EQ(means(empty, kXml), "absent") << empty;
  for (const char* unclear :
       {"<Fault/>", "<Found>", "<Found>Access denied</Found>", "<Found><Error>denied</Error></Found>",
        R"(<Found><error code="5"/></Found>)", R"(<Found error="5"/>)", "<Found><order/></Found>",
        "<Found><Order/></Found>", "<Found><orders><order/></orders></Found>"})
    EXPECT_EQ(means(unclear, kXml), "unknown") << unclear;
  EXPECT_EQ(means("<Found><more>true</more></Found>", kXml), "other");
  EXPECT_EQ(means("<Found/>", {{"Content-Type", "text/plain"}}), "unknown");

  settings = kSearch;
  EXPECT_EQ(means("<maintenance/>", kXml), "unknown");
  EXPECT_EQ(means(R"({"data":[]})", kXml), "absent") << "JSON under a wrong label";
}

TEST_F(Records, InXmlMayBeTheWholeAnswer) {
  const std::string order = "<order><id>\n7\n</id><orderRef>K\xF6ln-1</orderRef></order>";
  for (const char* pointers : {"", "legacy-id = '/order/id'\nlookup-reference = '/order/orderRef'"}) {
    settings = std::string("lookup-url = 'http://legacy/o/{reference}'\n") + pointers;
    const auto result = read(R"(<?xml version="1.0" encoding="ISO-8859-1"?>)" + order, kXml);
    ASSERT_EQ(result.records.size(), 1) << pointers;
    EXPECT_TRUE(result.records[0].id == "7" && result.records[0].shows_reference);
  }
  EXPECT_EQ(read("<order><id>8</id></order>", kXml, 201, Verb::post).legacy_id, "8");
  settings += "\n[create]\nanswers = [{ body = { '/Fault/@code' = 12 }, means = 'rejected' }]";
  EXPECT_EQ(read(R"(<Fault code="12"/>)", kXml, 500, Verb::post).meaning, Meaning::rejected);
  EXPECT_EQ(read(R"(<Fault code="13"/>)", kXml, 500, Verb::post).meaning, Meaning::failed);
}

TEST_F(Records, AnErrorInA200CreatesNoOrderAndWithoutALookupDeletesNone) {
  settings = "legacy-id = 'none'";
  for (const char* body :
       {"<error>no</error>", "<methodResponse><fault><value/></fault></methodResponse>",
        "<Envelope><Header/><Body><Fault><faultcode>a</faultcode></Fault></Body></Envelope>"})
    EXPECT_EQ(read(body, kXml, 200, Verb::post).meaning, Meaning::unknown) << body;
  EXPECT_EQ(read("<Envelope><Body><Created/></Body></Envelope>", kXml, 200, Verb::post).meaning,
            Meaning::created);
  settings = "legacy-id = '/int'";
  EXPECT_EQ(read("<int>7</int>", kXml, 200, Verb::post).legacy_id, "7");

  const std::string error = R"({"id":7,"error":{"code":1}})";
  for (const auto& [toml, of_delete] :
       {std::pair{std::string(), Meaning::refused}, {kSearch, Meaning::deleted}}) {
    settings = toml;
    const CallResult result = read(error, {}, 200, Verb::post);
    EXPECT_TRUE(result.meaning == Meaning::unknown && result.legacy_id.empty());
    EXPECT_EQ(read(error, {}, 201, Verb::post).meaning, Meaning::created);
    EXPECT_EQ(read(error, {}, 200, Verb::remove).meaning, of_delete);
  }
  EXPECT_EQ(means(R"({"data":[],"errors":["denied"]})"), "unknown");
}

TEST_F(Records, AreNeverAbsentBesideTheErrorOfAnRpcCall) {
  settings = kPostedSearch;
  for (const char* none : {"null", "[]", "{ }", "false", "0", R"("")"})
    EXPECT_EQ(means(std::string(R"({"r":{"data":[]},"error":)") + none + "}"), "absent") << none;
  for (const char* body :
       {R"({"r":{"data":[]},"errors":[{}]})", R"({"r":{"data":[],"error":true}})", R"({"r":null})",
        R"({"id":0,"error":{"code":1}})", "[]", R"([{"id":0,"error":"no"}])"})
    EXPECT_EQ(means(body), "unknown") << body;
  EXPECT_EQ(means(R"({"r":{"data":[{"orderRef":"Köln-1"}]},"errors":["slow"]})"), "found");
  EXPECT_EQ(read(R"({"id":5,"error":"no"})", {}, 200, Verb::post).meaning, Meaning::unknown);

  settings = "lookup-url = 'http://legacy/rpc'\n[lookup]\nmethod = 'POST'\nbody = '[\"{reference}\"]'\n";
  EXPECT_EQ(means("", {}, 404), "unknown");
  EXPECT_EQ(means(R"({"id":0,"error":"no"})"), "unknown");
  settings +=
      "answers = [{ body = { '/error' = 'no' }, means = 'absent' }, { body = { '/r' = {} }, means = 'absent' "
      "}, { equals = '{}', means = 'absent' }]";
  for (const char* miss : {R"({"id":0,"error":"no"})", R"({"r":{ }})", " {}\n"})
    EXPECT_EQ(means(miss), "absent") << miss;
  EXPECT_EQ(means(R"({"r":{"a":{}}})"), "unknown");
}

TEST_F(Records, MustShowEveryPartOfAReference) {
  const std::string parts = "reference = ['/store', '/n']\nlookup-items = '/data'\n";
  settings = parts + "lookup-url = 'http://legacy/o?s={reference.1}&n={reference.2}'";
  reference = "Köln/1/2";
  EXPECT_TRUE(read(R"({"data":[{"store":"KOLN ","n":"1/2"}]})").records.at(0).shows_reference);
  EXPECT_FALSE(read(R"({"data":[{"id":3,"n":"1/2"}]})").records.at(0).shows_reference);
  for (const char* other :
       {R"({"store":"Paris","n":"1/2"})", R"({"store":"Köln/1","n":2})", R"({"id":3,"n":9})"})
    EXPECT_EQ(means(std::string(R"({"data":[)") + other + "]}"), "other") << other;

  settings = parts + "lookup-url = 'http://legacy/o?n={reference.2}'";
  EXPECT_EQ(means(R"({"data":[{"id":3,"n":"1/2"}]})"), "unknown") << "it may be another store's";
}

TEST_F(Records, OfOtherOrdersProveAMissOnlyInAWholeList) {
  const auto list = [](const std::string& records, const std::string& more = "") {
    return R"({"data":[)" + records + "]" + more + "}";
  };
  const std::string other = R"({"id":1,"orderRef":"Köln-10"})";
  settings = kSearch + "[lookup]\ntotal = '/n'";
  EXPECT_EQ(means(list(other, R"(,"n":1)")), "absent");
  EXPECT_EQ(means(list(other + R"(,{"id":2,"orderRef":null})", R"(,"n":"2")")), "absent");
  EXPECT_EQ(means(list("")), "absent");
  for (const char* more : {R"(,"n":2)", R"(,"n":0)", R"(,"n":-1)", R"(,"n":null)", "", R"(,"n":1,"next":2)"})
    EXPECT_EQ(means(list(other, more)), "other") << more;
  EXPECT_EQ(means(list("", R"(,"n":1)")), "other");
  for (const char* unclear :
       {R"({"id":2})", R"({"id":7,"orderRef":null})", R"({"id":2,"orderRef":["Köln-1"]})"})
    EXPECT_EQ(means(list(other + "," + unclear, R"(,"n":2)")), "unknown") << unclear;
  EXPECT_EQ(read(list(R"({"id":2},{"id":7,"orderRef":"Köln-1"})", R"(,"n":9)")).records.size(), 1);

  settings = kSearch + "[lookup]\ntotal = 'Content-Range'";
  EXPECT_EQ(means(list(other), {{"content-range", "0-0/1"}}), "absent");
  EXPECT_EQ(means(list(other), {{"content-range", "0-0/*"}}), "other");
  settings = "lookup-url = 'http://legacy/all'\n[lookup]\ntotal = 'unpaged'";
  EXPECT_EQ(means("[" + other + "]"), "absent");
  EXPECT_EQ(means(other), "other");
  EXPECT_EQ(means("", {}, 404), "unknown");
}

TEST_F(Records, SayWhyTheyAreNotKnownToBeAll) {
  const std::string other = R"({"id":1,"orderRef":"Köln-10","n":1})";
  for (const std::string total : {"unpaged", "/n"}) {
    settings = "lookup-url = 'http://legacy/all'\n[lookup]\ntotal = '" + total + "'";
    EXPECT_EQ(read(other).cause, "it is one record, and total in [lookup] expects a list") << total;
  }
  EXPECT_EQ(read("[" + other + "]").cause, "it does not say at /n how many records match");
}

TEST_F(Records, ThatAreSkippedAreNotThereButAreCounted) {
  const std::string skip = "[lookup]\nskip = [{ '/status' = 'cancelled' }, { '/a' = true, '/b' = 1 }]\n";
  const std::string cancelled = R"({"id":1,"orderRef":"Köln-1","status":"cancelled"})";
  settings = kSearch + skip;
  EXPECT_EQ(means(R"({"data":[)" + cancelled + R"(,{"id":2,"a":true,"b":1}]})"), "absent");
  EXPECT_EQ(read(R"({"data":[)" + cancelled + R"(,{"id":2,"a":true}]})").records.at(0).id, "2");
  EXPECT_EQ(means(R"({"data":[{"orderRef":"B","status":"cancelled"}]})"), "other")
      << "the filter did not work";
  settings += "total = '/n'";
  EXPECT_EQ(means(R"({"n":1,"data":[)" + cancelled + "]}"), "absent");
  EXPECT_EQ(means(R"({"n":2,"data":[)" + cancelled + "]}"), "other");
  settings = "lookup-url = 'http://legacy/o/{reference}'\n" + skip;
  EXPECT_EQ(means(cancelled), "absent");
}

TEST_F(Records, GiveTheValuesThatTheDeleteHolds) {
  settings = kSearch +
             "delete-url = 'http://legacy/o/{id}?a={record:/m/rev}&b={record:/list}'\n[delete]\nheaders = { "
             "If-Match = '{record:/n}' }";
  EXPECT_EQ(read(R"({"data":[{"id":7,"m":{"rev":"2-\u0062"},"list":[1],"n":12}]})").records.at(0).values,
            (RecordValues{{"/m/rev", "2-b"}, {"/list", ""}, {"/n", "12"}}));
}

}  // namespace
}  // namespace order_proxy
