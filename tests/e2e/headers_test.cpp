// What the proxy makes of the headers of consumers and of the legacy, and which headers it sends itself.
#include <ctime>

#include "support/rig.hpp"

namespace order_proxy::test {
namespace {

using HeaderHandling = Rig;

TEST_F(HeaderHandling, TellsAConsumerTheWaitThatTheProxyKeeps) {
  proxy.start();
  auto tell = [&, n = 0](const std::string& wait) mutable {
    // Each has a consumer of its own, since a wait holds its consumer back.
    const std::string name = std::to_string(++n);
    legacy.script("POST", name, {.refuse = 429, .headers = {{"Retry-After", wait}}});
    return std::stoi(proxy.post({name, name}).header("Retry-After").value_or("-1"));
  };
  EXPECT_EQ(tell("7"), 7);
  EXPECT_NEAR(tell(std::to_string(std::time(nullptr) + 600)), 570, 30);
  for (const char* past : {"1000000001", "Sun, 06 Nov 1994 08:49:37 GMT", "soon", "-5"})
    EXPECT_EQ(tell(past), 1) << past;
  for (const char* far : {"999999999", "9000000000000000000", "Fri, 01 Jan 2100 00:00:00 GMT"})
    EXPECT_EQ(tell(far), 3600) << far;
}

TEST_F(HeaderHandling, PassesNoMalformedHeaderOn) {
  proxy.start();
  legacy.script(
      "POST", "PO-1",
      {.headers = {{"X-Bell", "a\ab"}, {"X-Delete", "a\x7F"}, {"X Space", "a"}, {"X-Fine", "a\tb"}}});
  const Reply reply = proxy.post({"PO-1"});
  EXPECT_EQ(reply.outcome(), "201");
  EXPECT_EQ(reply.header("X-Fine"), "a\tb");
  for (const char* name : {"X-Bell", "X-Delete", "X Space"})
    EXPECT_EQ(reply.header(name), std::nullopt) << name;

  EXPECT_EQ(proxy.post({.reference = "PO-2", .headers = {{"X-Bell", "a\ab"}}}).status, 400);
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(HeaderHandling, ReadsAndEmbedsAnAnswerInItsCharset) {
  proxy.start();
  const std::string latin = "{\"id\":\"K\xF6ln-7\"}";
  legacy.script("POST", "PO-1",
                {.body = latin, .headers = {{"Content-Type", "application/json;charset=ISO-8859-1"}}});
  EXPECT_EQ(proxy.post({"PO-1"}).body, latin);
  const Json standing = proxy.status("PO-1").json();
  EXPECT_EQ(standing["legacy_id"], "Köln-7");
  EXPECT_EQ(standing["answer"]["body"]["id"], "Köln-7");
}

TEST_F(HeaderHandling, GivesLookupsAndDeletesTheirOwnAndKeepsTheTenant) {
  proxy.start({{"lookup-url", lookup_url()}});
  legacy.script("POST", "PO-1", {.status = 500});
  proxy.post(
      {.reference = "PO-1",
       .headers = {
           {"Content-Profile", "berlin"}, {"Content-Language", "de"}, {"Cache-Control", "max-age=9"}}});
  ASSERT_TRUE(arrives("DELETE", "PO-1"));
  const Call lookup = legacy.calls("GET").at(0);
  EXPECT_EQ(lookup.header("Cache-Control"), "no-cache");
  EXPECT_TRUE(lookup.header("Accept").value_or("").starts_with("application/json"));
  for (const Call& call : {lookup, legacy.calls("DELETE").at(0)}) {
    EXPECT_EQ(call.header("User-Agent"), "order-proxy");
    EXPECT_EQ(call.header("Content-Profile"), "berlin");
    EXPECT_EQ(call.header("Content-Language"), std::nullopt);
  }

  proxy.post(
      {.reference = "PO-2", .headers = {{"Accept", "application/vnd.v2+json"}, {"User-Agent", "till"}}});
  EXPECT_EQ(legacy.calls("GET", "PO-2").at(0).header("Accept"), "application/vnd.v2+json");
  EXPECT_EQ(legacy.calls("GET", "PO-2").at(0).header("User-Agent"), "till");
}

TEST_F(HeaderHandling, SplitsPreferOnlyOutsideQuotes) {
  proxy.start();
  const std::string quoted = R"(note="a,respond-async,\",wait=9,b")";
  EXPECT_EQ(proxy.post({.reference = "PO-1", .headers = {{"Prefer", "return=minimal," + quoted}}}).outcome(),
            "201");
  EXPECT_EQ(legacy.calls("POST").at(0).header("Prefer"), quoted);
}

TEST_F(HeaderHandling, TakesNoPageWithANextLinkForAMiss) {
  proxy.start({{"lookup-url", lookup_url()}});
  legacy.script("GET", "PO-1", {.refuse = 410});
  EXPECT_EQ(proxy.post({"PO-1"}).outcome(), "201");
  legacy.script("GET", "PO-2",
                {.refuse = 200, .body = "[]", .headers = {{"Link", "<?page=2>; rel=\"next\""}}});
  EXPECT_TRUE(contains(proxy.post({"PO-2"}).body, "next page"));
  EXPECT_EQ(legacy.count("POST"), 1);
}

}  // namespace
}  // namespace order_proxy::test
