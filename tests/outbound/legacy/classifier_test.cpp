#include "outbound/legacy/classifier.hpp"

#include "described.hpp"
#include "util/http/headers.hpp"

namespace order_proxy {
namespace {

const Headers kPage{{"Content-Type", "Text/HTML; charset=utf-8"}};

class Classifying : public testing::Test {
 protected:
  void describe(const std::string& toml) { classifier = Classifier(described(toml).dialect); }

  CallResult read(Verb verb, int status, const std::string& body = "", const Headers& headers = {}) {
    return classifier.classify({.verb = verb, .reference = {"Köln-1"}, .at_delete_url = at_delete_url},
                               {.fate = CallResult::Fate::answered,
                                .response = std::make_shared<const Response>(Response{status, headers, body}),
                                .retry_after = retry_after_in(headers, {})});
  }
  std::string_view means(Verb verb, int status, const std::string& body = "", const Headers& headers = {}) {
    return name_of(read(verb, status, body, headers).meaning);
  }
  /// The status that a consumer gets for a POST, and Legacy-Status if there is one.
  std::string shown(int status, const std::string& body = "") {
    const auto answer = read(Verb::post, status, body).answer;
    if (!answer) return "the proxy's own";
    const std::string* original = find_header(answer->headers, "Legacy-Status");
    return std::to_string(answer->status) + (original != nullptr ? " for " + *original : "");
  }

  Classifier classifier{Dialect{}};
  bool at_delete_url = false;
};

TEST_F(Classifying, EachStatusHasItsMeaning) {
  struct Row {
    std::vector<int> statuses;
    std::string_view create, lookup, purge;
  };
  const std::vector<Row> table{{{200, 201}, "created", "found", "deleted"},
                               {{202}, "accepted", "found", "unknown"},
                               {{301, 303, 307}, "failed", "unknown", "refused"},
                               {{400, 412, 422}, "rejected", "unknown", "refused"},
                               {{401}, "unauthorized", "unauthorized", "unauthorized"},
                               {{403}, "unauthorized", "forbidden", "unauthorized"},
                               {{404}, "no_route", "absent", "absent"},
                               {{405}, "no_route", "unknown", "refused"},
                               {{407, 425, 429}, "later", "later", "later"},
                               {{408, 501, 502, 503, 504}, "unknown", "unknown", "unknown"},
                               {{409}, "duplicate", "unknown", "refused"},
                               {{410}, "rejected", "absent", "absent"},
                               {{500}, "failed", "unknown", "failed"}};
  for (const Row& row : table) {
    for (const int status : row.statuses) {
      SCOPED_TRACE(status);
      EXPECT_EQ(means(Verb::post, status, R"({"id":7})"), row.create);
      EXPECT_EQ(means(Verb::lookup, status, R"({"id":7})"), row.lookup);
      EXPECT_EQ(means(Verb::remove, status, R"({"id":7})"), row.purge);
    }
  }
  EXPECT_EQ(classifier.classify({}, {.fate = CallResult::Fate::unanswered}).meaning, Meaning::unknown);
  EXPECT_EQ(classifier.classify({}, {.fate = CallResult::Fate::unsent}).meaning, Meaning::unsent);
}

TEST_F(Classifying, A2xxWithoutEvidenceProvesNothingAndIsNotQuoted) {
  for (const char* body : {"", "secret", R"({"secret":1})", R"({"id":null})", R"({"id":1.5})", R"({"id":""})",
                           R"({"id":1,"id":2})", R"({"id":"a\u0000"})", R"({"id":7} x)"}) {
    for (const Verb verb : {Verb::post, Verb::lookup}) {
      const CallResult result = read(verb, 200, body);
      EXPECT_EQ(result.meaning, Meaning::unknown) << body;
      EXPECT_EQ(result.answer, nullptr);
      EXPECT_TRUE(!result.cause.empty() && result.cause.find("secret") == std::string::npos) << result.cause;
    }
  }
  EXPECT_EQ(means(Verb::remove, 200, "<p>Back soon", kPage), "failed");
  EXPECT_EQ(means(Verb::remove, 204, "", kPage), "deleted");
}

TEST_F(Classifying, TheIdIsInTheBodyOrElseInLocation) {
  const auto id = [&](int status, const std::string& body, const std::string& location) {
    return read(Verb::post, status, body, {{"location", location}}).legacy_id;
  };
  EXPECT_EQ(id(201, "\xEF\xBB\xBF {\"id\": 123456789012345678901234567890}", "/orders/8"),
            "123456789012345678901234567890");
  EXPECT_EQ(id(201, "{\"name\":\"Zo\xEB\",\"id\":0}", ""), "0") << "Latin-1 elsewhere in the body";
  EXPECT_EQ(id(204, "", "https://erp/orders/a%20b/?view=full#top"), "a b");
  EXPECT_EQ(id(201, "{}", "8"), "8");
  EXPECT_EQ(id(201, "{}", "https://erp"), "");
  EXPECT_EQ(id(202, "{}", "/jobs/8"), "");
  EXPECT_EQ(id(202, R"({"id":7})", "/jobs/8"), "7");

  describe("legacy-id = 'none'");
  EXPECT_EQ(id(201, R"({"id":7})", "/orders/8"), "");
  EXPECT_EQ(means(Verb::post, 200, "OK"), "created");
  EXPECT_EQ(means(Verb::post, 200, "<p>Back soon", kPage), "unknown");
}

TEST_F(Classifying, ASearchKeepsTheRecordsOfThisFenceAsTheyAreWritten) {
  describe("lookup-url = 'http://legacy/orders?r={reference}'\nlookup-items = '/d/rows'\nlookup-id = '/key'");
  const std::string ours =
      R"({"key": 9007199254740993, "note": "\"],{:\\", "orderRef": " KOLN-1", "sum": 1.10})";
  const CallResult result =
      read(Verb::lookup, 200,
           R"({"d":{"rows":[{"key":1,"orderRef":"Köln-10"}, )" + ours + R"( ,7,{"key":"k"}]}})");
  ASSERT_EQ(result.records.size(), 2);
  EXPECT_EQ(result.records[0].text, ours);
  EXPECT_EQ(result.records[0].id, "9007199254740993");
  EXPECT_TRUE(result.records[0].shows_reference);
  EXPECT_FALSE(result.records[1].shows_reference);

  EXPECT_EQ(means(Verb::lookup, 200, R"({"d":{"rows":[ ]}})"), "absent");
  EXPECT_EQ(means(Verb::lookup, 200, R"({"d":{"rows":[{"orderRef":"B"}]}})"), "other");
  for (const char* body : {R"({"d":{"rows":[7]}})", R"({"d":{"rows":null}})", R"({"d":{"rows":{}}})", "{}"})
    EXPECT_EQ(means(Verb::lookup, 200, body), "unknown") << body;
  EXPECT_EQ(means(Verb::lookup, 404), "unknown");
}

TEST_F(Classifying, ALookupIsASearchOnceItHasAnsweredWithAnArray) {
  at_delete_url = true;
  EXPECT_EQ(means(Verb::lookup, 200, "[]"), "unknown");
  at_delete_url = false;
  EXPECT_EQ(means(Verb::lookup, 404), "absent");
  EXPECT_EQ(means(Verb::lookup, 200, "[]"), "absent");
  EXPECT_EQ(means(Verb::lookup, 404), "unknown");
  at_delete_url = true;
  EXPECT_EQ(means(Verb::lookup, 404), "absent");
}

TEST_F(Classifying, TheFirstDescribedAnswerThatMatchesWins) {
  describe(R"(
    [create]
    answers = [
      { status = [400, 500], contains = "duplicate key", means = "duplicate" },
      { status = 200, body = { "/success" = false, "/code" = 10 }, means = "later" },
      { status = 200, body = { "/success" = false }, means = "rejected" },
      { body = { "/state" = "anonymous" }, means = "unauthorized" },
      { status = 303, means = "created" },
      { status = 409, means = "rejected" },
      { status = 503, means = "later" },
      { status = 418, means = "failed" },
    ]
    [lookup]
    answers = [{ status = 204, means = "found" }, { status = 400, means = "absent" }])");
  EXPECT_EQ(shown(500, "a duplicate key!"), "409 for 500");
  EXPECT_EQ(shown(500, "Duplicate Key"), "the proxy's own");
  EXPECT_EQ(shown(200, R"({"code":1e1,"success":false})"), "503 for 200");
  EXPECT_EQ(shown(200, R"({"code":"10","success":false,"id":7})"), "422 for 200");
  EXPECT_EQ(shown(200, R"({"success":"false","id":7})"), "200");
  EXPECT_EQ(shown(200, R"({"state":"\u0061nonymous"})"), "401 for 200");
  EXPECT_EQ(shown(303), "200 for 303");
  EXPECT_EQ(shown(409), "422 for 409");
  EXPECT_EQ(shown(503), "503");
  EXPECT_EQ(shown(407), "503 for 407");
  EXPECT_EQ(shown(418), "the proxy's own");
  EXPECT_EQ(read(Verb::lookup, 204).records.size(), 1);
  EXPECT_EQ(means(Verb::lookup, 400), "absent");
}

TEST_F(Classifying, AnAnswerSaysWhenToRetryAndHasNoHeaderThatIsTheProxys) {
  EXPECT_EQ(read(Verb::post, 429).answer->headers, (Headers{{"Retry-After", "1"}}));
  EXPECT_EQ(read(Verb::post, 429, "", {{"retry-after", "9"}}).answer->headers,
            (Headers{{"Retry-After", "9"}}));
}

TEST_F(Classifying, AnEmptyListWithANextPageIsNoMiss) {
  const std::string search = "lookup-url = 'http://legacy/o?r={reference}'\nlookup-items = '/data'\n";
  const auto page = [&](const std::string& more, const Headers& headers = {}) {
    return means(Verb::lookup, 200, R"({"data":[],)" + more + "}", headers);
  };
  describe(search + "[lookup]\nnext = '/paging/after'");
  for (const char* more :
       {R"("@odata.nextLink":"?skip=9")", R"("d":{"__next":"x"})", R"("nextPageToken":"x")", R"("next":2)",
        R"("links":{"next":{"href":"x"}})", R"("paging":{"after":true})"})
    EXPECT_EQ(page(more), "other") << more;
  for (const char* none : {R"("next":null)", R"("next": false)", R"("links":{"next":""})"})
    EXPECT_EQ(page(none), "absent") << none;
  for (const char* link :
       {"<?p=2>; rel=next", R"(<?a=1,2;b>; rel="prev", <?p=2>;title="a,b";REL="last Next")"})
    EXPECT_EQ(page(R"("n":0)", {{"link", link}}), "other") << link;
  EXPECT_EQ(page(R"("n":0)", {{"Link", R"(<?x;rel=next>; title="a; rel=next"; rel="nextdoor")"}}), "absent");
  EXPECT_EQ(means(Verb::lookup, 200, R"({"data":[{"id":1}],"next":2})"), "found");
  EXPECT_EQ(means(Verb::lookup, 410), "unknown");

  describe(search + "[lookup]\nanswers = [{ contains = 'data', means = 'absent' }]");
  EXPECT_EQ(page(R"("next":2)"), "other");
  describe(search + "[lookup]\nnext = 'none'");
  EXPECT_EQ(page(R"("next":2)", {{"Link", "<?p=2>; rel=next"}}), "absent");
  EXPECT_TRUE(is_refused("[lookup]\nnext = 'next'", "must be a JSON Pointer"));
}

TEST_F(Classifying, AnAnswerIsReadInItsCharset) {
  const auto in = [&](const std::string& charset, const std::string& body) {
    return means(Verb::lookup, 200, body, {{"Content-Type", "application/json; charset=" + charset}});
  };
  std::string wide;
  const std::string latin = "{\"orderRef\":\"K\xF6ln-1\"}";
  for (const char byte : latin + std::string(20'000, ' ')) wide += {byte, '\0'};
  EXPECT_EQ(in("ISO-8859-1", latin), "found");
  EXPECT_EQ(in("\"windows-1252\"", latin), "found");
  EXPECT_EQ(in("UTF-16LE", wide), "found");
  EXPECT_EQ(in("ISO-8859-1", R"({"orderRef":"Köln-1"})"), "found");
  EXPECT_EQ(in("UTF-16LE", wide + " "), "unknown");
  EXPECT_NE(in("no-such-charset", latin), "found");
}

}  // namespace
}  // namespace order_proxy
