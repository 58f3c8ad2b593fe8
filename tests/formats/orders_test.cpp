// XML, forms, references of several fields, --only and --ignore, at the real service.
#include "fixture.hpp"

namespace order_proxy::test {
namespace {

using Formats = FormatsRig;

TEST_F(Formats, XmlIsOneOrderHoweverItIsSavedAndTheLegacyGetsItsBytes) {
  start(kXml);
  const std::string first =
      "<?xml version='1.0' encoding='ISO-8859-1'?>\r\n<order>\r\n <ref>Zo\xEB</ref>\r\n</order>";
  ASSERT_EQ(post(first, "text/xml").outcome(), "201");
  EXPECT_TRUE(is_replay(post("\xEF\xBB\xBF<order><ref>Zoë</ref></order>\n", "text/xml")));
  EXPECT_TRUE(is_replay(post(in_utf16("<order><ref>Zo\xEB</ref></order>"), "text/xml")));
  EXPECT_TRUE(is_replay(post("<order><ref>Zo\xEB</ref></order>", "text/xml; charset=windows-1252")));
  EXPECT_EQ(post("<order rush='yes'><ref>Zoë</ref></order>", "text/xml").outcome(), "409 reference-in-use");
  ASSERT_EQ(legacy.count("POST"), 1);
  EXPECT_EQ(legacy.calls("POST")[0].body, first);
  EXPECT_EQ(proxy.state("Zoë"), "confirmed");
}

TEST_F(Formats, AQueuedFormIsPlacedAndCancelled) {
  start(kForm);
  const std::string body = "order%5Bref%5D=PO-1&note=a+b";
  const Headers headers{{"Content-Type", kFormType}, {"Prefer", "respond-async"}};
  ASSERT_EQ(proxy.post({.headers = headers, .body = body}).outcome(), "202");
  ASSERT_EQ(proxy.await("PO-1", "confirmed"), "confirmed");
  EXPECT_EQ(legacy.calls("POST").at(0).body, body);
  EXPECT_EQ(legacy.calls("POST").at(0).header("Content-Type"), kFormType);
  EXPECT_TRUE(is_replay(post("note=a%20b&order[ref]=PO-1", kFormType)));
  proxy.cancel("PO-1");
  EXPECT_EQ(proxy.await("PO-1", "compensated"), "compensated");
  EXPECT_EQ(legacy.count("DELETE", "PO-1"), 1);
}

TEST_F(Formats, AStatusHoldsAnXmlAnswerAsTextInItsDeclaredEncoding) {
  start(std::string(kXml) + "legacy-id = 'none'");
  const std::string start = "<?xml version='1.0' encoding='ISO-8859-1'?>";
  legacy.script(
      "POST", "",
      {.status = 201, .body = start + "<ok>Zo\xEB</ok>", .headers = {{"Content-Type", "text/xml"}}});
  EXPECT_EQ(post("<order><ref>R</ref></order>", "text/xml").body, start + "<ok>Zo\xEB</ok>");
  EXPECT_EQ(proxy.status("R").json()["answer"]["body"].text(), start + "<ok>Zoë</ok>");
}

TEST_F(Formats, OnlyKeepsOtherCallsFromTheLegacy) {
  start("reference = '/params/ref'\nonly = { '/method' = 'sale.create', '/v' = 2 }");
  const auto rpc = [&](const std::string& members) {
    return post("{" + members + R"(,"params":{"ref":"R"}})", "application/json");
  };
  EXPECT_TRUE(contains(rpc(R"("method":"sale.delete","v":2)").body, R"(\"sale.create\" at /method)"));
  EXPECT_TRUE(contains(rpc(R"("method":"sale.create","v":"2")").body, "2 at /v"));
  EXPECT_TRUE(contains(rpc(R"("method":"sale.create","method":"x","v":2)").body, "occurs twice"));
  EXPECT_EQ(legacy.count(), 0);
  EXPECT_EQ(rpc(R"("method":"sale.create","v":2.0)").outcome(), "201");
}

TEST_F(Formats, AnOrderIsComparedUnderTheIgnoreListThatItWasPlacedWith) {
  const auto send = [&](const std::string& reference, int time, int nonce, bool has_key = true) {
    const std::string body = R"({"ref":")" + reference + R"(","t":)" + std::to_string(time) + R"(,"n":)" +
                             std::to_string(nonce) + "}";
    const Reply reply = post(body, "application/json", has_key ? reference : "");
    return is_replay(reply) ? "replay" : reply.outcome();
  };
  for (const auto& [reference, list] : {std::pair{"none", "[]"}, {"time", "['/t']"}, {"nonce", "['/n']"}}) {
    start(std::string("reference = '/ref'\nignore = ") + list);
    EXPECT_EQ(send(reference, 1, 1), "201");
    proxy.stop();
  }
  start("reference = '/ref'\nignore = ['/t', '/n']");
  EXPECT_EQ(send("none", 1, 1), "replay");
  EXPECT_EQ(send("none", 2, 1, false), "409 reference-in-use");
  EXPECT_EQ(send("time", 2, 1), "replay");
  EXPECT_EQ(send("time", 1, 2), "422 key-reused");
  EXPECT_EQ(send("nonce", 1, 2, false), "replay");
  EXPECT_EQ(send("nonce", 2, 1, false), "409 reference-in-use");
  EXPECT_EQ(send("both", 1, 1), "201");
  EXPECT_EQ(send("both", 2, 2), "replay");
  EXPECT_EQ(legacy.count("POST"), 4);
}

TEST_F(Formats, SettingsThatNoOrderCouldMeetAreRefused) {
  const auto refusal = [&](const Settings& settings) { return proxy.refusal(settings).err; };
  EXPECT_TRUE(
      contains(refusal({{"reference", "/a/ref"}, {"ignore", "/a"}}), "would leave out the reference"));
  EXPECT_TRUE(contains(refusal({{"format", "form"}, {"reference", "/order/ref"}}), "a form is flat"));
  EXPECT_TRUE(contains(refusal({{"format", "xml"}, {"reference", "/s:Envelope/ref"}}), "without prefixes"));
  EXPECT_TRUE(contains(refusal({{"format", "yaml"}}), "json, xml or form"));
  EXPECT_TRUE(contains(refusal({{"only", "/method"}}), "POINTER=VALUE"));
}

class Parts : public FormatsRig {
 protected:
  void SetUp() override {
    start("reference = ['/store', '/number']\ndelete-url = '" + legacy.url() + "/by-id/{id}'");
  }
  Reply place(const std::string& store, const std::string& number) const {
    return post(R"({"store":")" + store + R"(","number":")" + number + "\"}", "application/json");
  }
};

TEST_F(Parts, MakeOneReferenceThatCanBeAskedAboutAndCancelled) {
  ASSERT_EQ(place("Berlin", "7/A").outcome(), "201");
  ASSERT_EQ(place("Paris", "7/A").outcome(), "201");
  EXPECT_TRUE(contains(place("Berlin/7", "A").body, "only the last part may"));
  EXPECT_TRUE(contains(proxy.status("Berlin").body, "too few parts"));
  proxy.cancel("Paris/7/A");
  EXPECT_EQ(proxy.await("Paris/7/A", "compensated"), "compensated");
  EXPECT_TRUE(legacy.calls("DELETE").at(0).target.ends_with("/by-id/2"));
  EXPECT_EQ(proxy.state("Berlin/7/A"), "confirmed");
}

TEST_F(Parts, ThatArePaddedAreFoundByEveryCommandAfterARestart) {
  ASSERT_EQ(place("Berlin  ", "1001").outcome(), "201");
  proxy.stop();
  proxy.start();
  EXPECT_TRUE(is_replay(place("Berlin  ", "1001")));
  for (const char* typed : {"Berlin  /1001", "berlin/1001"})
    EXPECT_TRUE(contains(proxy.ledger({"show", typed}).out, "Berlin  /1001 is confirmed"));
  EXPECT_EQ(proxy.ledger({"reconcile", "-"}, "reference,legacy_id\nBerlin  /1001,1\n").status, 0);
  EXPECT_EQ(proxy.ledger({"verify"}).status, 0);
  const Output erased = proxy.ledger({"erase", "--reference", "Berlin  /1001", "--reason", "asked"});
  EXPECT_EQ(erased.status, 0) << erased;
  EXPECT_TRUE(contains(proxy.status("Berlin  /1001").body, R"("answer":null)"));
}

TEST_F(Parts, AreImportedFromAColumnEach) {
  const std::string dump = "Store;Number;legacy_id\nBerlin;1001;7\nParis;1001;8\n";
  EXPECT_TRUE(contains(proxy.ledger({"import", "-", "--reference-column", "number"}, dump).err,
                       "'1001' has too few parts"));
  Words words{"import", "-", "--reference-column", "store", "--reference-column", "number"};
  EXPECT_TRUE(contains(proxy.ledger(words, dump).out, "Imported 2 references"));
  EXPECT_TRUE(contains(proxy.ledger({"show", "Paris/1001"}).out, "Paris/1001 is confirmed"));
  words[0] = "reconcile";
  EXPECT_EQ(proxy.ledger(words, dump).status, 0);
  EXPECT_TRUE(contains(proxy.ledger(words, dump + "Rome;1001;9\n").out, "1 ghost"));
}

}  // namespace
}  // namespace order_proxy::test
