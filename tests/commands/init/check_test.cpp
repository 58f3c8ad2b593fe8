#include <algorithm>

#include "support/operator.hpp"

namespace order_proxy::test {
namespace {

class Check : public Rig {
 protected:
  Check() { legacy.place(kAcme, "PO-1"); }
  void TearDown() override {
    EXPECT_EQ(legacy.id_of("PO-1"), "1001") << "the sample's own order was touched";
  }

  Output check(const Words& more, const std::string& answer = "y\n") const {
    Words words{
        built("order-proxy"), "check",
        "--legacy-url",       legacy.url(),
        "--reference",        "/orderRef",
        "--connect-timeout",  "20s",
        "--sample",           proxy.folder().write("order.json", sample),
        "--header",           "@" + proxy.folder().write("headers", std::string("X-Api-Key: ") + kAcme)};
    words.insert(words.end(), more.begin(), more.end());
    return run({words, {}, answer});
  }

  void every(const std::string& method, const Fault& fault) {
    legacy.otherwise([=](const Call& call) { return call.method == method ? fault : Fault{}; });
  }

  std::string by_id() const { return legacy.url() + "/by-id/{id}"; }

  std::string sample = R"({"note": "PO-1", "orderRef": "PO-1", "price": 1.10})";
};

TEST_F(Check, TriesThePunctuationOfTheSamplesReference) {
  sample = R"({"orderRef": "PO/2026/17"})";
  const auto has_slash = [](const Call& call) { return call.reference.find('/') != std::string::npos; };
  EXPECT_TRUE(ends(check({"--no-lookup"}), 0, "add them to --reference-characters"));
  EXPECT_TRUE(std::ranges::any_of(legacy.calls("DELETE"), has_slash));

  legacy.otherwise([=](const Call& call) {
    return call.method == "DELETE" && has_slash(call) ? Fault{.refuse = 404} : Fault{};
  });
  EXPECT_TRUE(ends(check({"--no-lookup", "--reference-characters", "-_/"}), 1, "Take it out"));
}

TEST_F(Check, WarnsThatAnIdWithoutALookupLeavesLostAnswersStuck) {
  EXPECT_TRUE(ends(check({"--no-lookup", "--delete-url", by_id()}), 0,
                   "Every order whose answer is lost will be stuck"));
}

TEST_F(Check, NamesACanaryThatARedirectMayHaveLeft) {
  every("POST", {.status = 303});
  const Output output = check({"--no-lookup"});
  EXPECT_TRUE(ends(output, 1, legacy.calls().at(0).reference + " may still be at the legacy"));
}

TEST_F(Check, SendsTheHeadersThatServeSends) {
  const Headers headers{
      {"Prefer", "wait=5, handling=strict"}, {"If-None-Match", "*"}, {"Idempotency-Key", "k"}};
  Words words{"--lookup-url", lookup_url(), "--canary", "C-1"};
  for (const auto& [name, value] : headers)
    words.insert(words.end(), {"--header", (name + ": ").append(value)});
  EXPECT_EQ(check(words).status, 0);
  proxy.start({{"lookup-url", lookup_url()}});
  EXPECT_EQ(proxy
                .post({.reference = "C-2",
                       .headers = headers,
                       .body = R"({"note": "PO-1", "orderRef": "C-2", "price": 1.10})"})
                .status,
            201);
  for (const char* method : {"GET", "POST"})
    EXPECT_EQ(legacy.calls(method, "C-1").at(0).headers, legacy.calls(method, "C-2").at(0).headers) << method;
}

TEST_F(Check, RightSettingsPassAndLeaveNothingBehind) {
  for (const Words& settings : {Words{"--no-lookup"}, Words{"--lookup-url", lookup_url()},
                                Words{"--lookup-url", lookup_url(), "--delete-url", by_id()}}) {
    EXPECT_TRUE(ends(check(settings), 0, "The settings fit"));
    EXPECT_EQ(legacy.orders().size(), 1);
  }
  const Call first = legacy.calls().at(0);
  EXPECT_EQ(first.body, R"({"note": "PO-1", "orderRef": ")" + first.reference + R"(", "price": 1.10})");
}

TEST_F(Check, ANumberStaysANumber) {
  sample = R"({"quantity":1,"orderRef":1})";
  EXPECT_TRUE(ends(check({"--no-lookup", "--yes"}, ""), 0, "The settings fit"));
  EXPECT_EQ(legacy.calls().at(0).body, R"({"quantity":1,"orderRef":)" + legacy.calls().at(0).reference + "}");
}

TEST_F(Check, NothingIsSentWithoutAYesOrAGoodSample) {
  EXPECT_TRUE(ends(check({"--no-lookup"}, "n\n"), 1, "Nothing was sent"));
  EXPECT_TRUE(ends(check({"--no-lookup"}, ""), 1, "Nothing was sent"));
  EXPECT_TRUE(ends(check({"--no-lookup", "--client-key-header", "X-Tenant"}), 2, "X-Tenant"));
  sample = R"({"ref": "PO-1"})";
  EXPECT_TRUE(ends(check({"--no-lookup"}), 2, "/orderRef"));
  EXPECT_EQ(legacy.count(), 0);
}

TEST_F(Check, AMistypedDeleteUrlIsCaught) {
  const Output output = check({"--no-lookup", "--delete-url", legacy.url() + "s/{reference}"});
  EXPECT_TRUE(ends(output, 1, "read this 404 as \"removed\""));
  EXPECT_TRUE(contains(output.out, legacy.calls().at(0).reference + " (id 1002) may still be at the legacy"));
}

TEST_F(Check, AMistypedLookupUrlIsCaught) {
  EXPECT_TRUE(ends(check({"--lookup-url", legacy.url() + "s/{reference}"}), 1, "Mend --lookup-url"));
  EXPECT_EQ(legacy.orders().size(), 1);
}

TEST_F(Check, ADeleteThatOnlySaysYesIsCaught) {
  every("DELETE", {.refuse = 204});
  const Output output = check({"--no-lookup"});
  EXPECT_TRUE(ends(output, 1, "answers 2xx without deleting"));
  EXPECT_GT(legacy.count("DELETE"), 1);
  for (const Call& call : legacy.calls("DELETE"))
    EXPECT_TRUE(contains(output.out, "The test order " + call.reference));
}

TEST_F(Check, AnAcceptedDeleteIsFollowedUp) {
  legacy.script("DELETE", "C-1", {.status = 202});
  EXPECT_TRUE(ends(check({"--no-lookup", "--canary", "C-1"}), 0, "The settings fit"));
}

TEST_F(Check, AnOrderThatItDidNotCreateIsNeverDeleted) {
  EXPECT_TRUE(ends(check({"--no-lookup", "--canary", "PO-1"}), 1, "left alone"));
  EXPECT_TRUE(ends(check({"--lookup-url", lookup_url(), "--canary", "PO-1"}), 1, "in use"));
  every("POST", {.status = 500});
  EXPECT_TRUE(ends(check({"--no-lookup", "--canary", "PO-1"}), 1, "none is sent"));
  EXPECT_EQ(legacy.count("DELETE"), 0);
  every("POST", {.status = 200, .body = R"({"id":1001})"});
  EXPECT_TRUE(ends(check({"--no-lookup", "--canary", "PO-1"}), 1, "same reference twice"));
  EXPECT_EQ(legacy.calls("DELETE", "PO-1").size(), 0);
}

TEST_F(Check, AnIdThatIsSomethingElsesIsNotDeleted) {
  every("POST", {.body = R"({"customer":1001})"});
  const Words settings{"--no-lookup", "--delete-url", by_id(), "--legacy-id", "/customer"};
  EXPECT_TRUE(ends(check(settings), 1, "does not mention the test order"));
  legacy.otherwise([](const Call& call) {
    return call.method == "GET" ? Fault{.refuse = 405} : Fault{.body = R"({"customer":1001})"};
  });
  EXPECT_TRUE(ends(check(settings), 1, "did not get an id of its own"));
  EXPECT_TRUE(ends(check({"--no-lookup", "--delete-url", by_id()}), 1, "no usable id"));
  EXPECT_EQ(legacy.count("DELETE"), 0);
}

}  // namespace
}  // namespace order_proxy::test
