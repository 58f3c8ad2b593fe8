#include "admin_rig.hpp"

namespace order_proxy::test {
namespace {

using Access = AdminRig;

TEST_F(Access, OffLoopbackNeedsAToken) {
  for (const std::string host : {"0.0.0.0", "[::]"}) {
    const Output output = proxy.refusal({{"admin-listen", host + ":" + std::to_string(proxy.admin_port())}});
    EXPECT_TRUE(contains(output.err, "--admin-listen"));
    EXPECT_TRUE(contains(output.err, "ORDER_PROXY_ADMIN_TOKEN"));
  }
  EXPECT_FALSE(std::filesystem::exists(proxy.ledger_location()));
}

TEST_F(Access, ATokenThatCannotBeMeantStopsTheStart) {
  proxy.environment = {{"ORDER_PROXY_ADMIN_TOKEN", ""}};
  EXPECT_TRUE(contains(proxy.refusal().err, "ORDER_PROXY_ADMIN_TOKEN must hold a token"));

  proxy.environment = {{"ORDER_PROXY_ADMIN_TOKEN_FILE", proxy.folder().write("token", "two\nlines\n")}};
  const Output two_lines = proxy.refusal();
  EXPECT_TRUE(contains(two_lines.err, "/token must hold a token"));
  EXPECT_FALSE(contains(two_lines.err, "lines"));

  proxy.environment = {{"ORDER_PROXY_ADMIN_TOKEN_FILE", proxy.folder() / "missing"}};
  EXPECT_TRUE(contains(proxy.refusal().err, "cannot read"));

  proxy.environment["ORDER_PROXY_ADMIN_TOKEN"] = kToken;
  EXPECT_TRUE(contains(proxy.refusal().err, "not both"));
}

TEST_F(Access, APortInUseIsNamed) {
  const Output output = proxy.refusal({{"admin-listen", "127.0.0.1:" + std::to_string(legacy.port())}});
  EXPECT_TRUE(contains(output.err, "--admin-listen: cannot listen on 127.0.0.1:"));
  EXPECT_TRUE(contains(output.err, "in use"));
}

TEST_F(Access, TheTokenGuardsOrdersButNotMetrics) {
  proxy.environment = {{"ORDER_PROXY_ADMIN_TOKEN", kToken}};
  proxy.start();

  const std::string token = kToken;
  for (const std::string& wrong :
       Words{"", "Bearer", "Bearer " + token + "x", "Bearer " + token.substr(1), token, "Basic " + token}) {
    EXPECT_EQ(get("/api/orders", {{"Authorization", wrong}}).outcome(), "401 no-token") << wrong;
  }
  for (const char* path : {"/api/status", "/api/orders", "/api/stats", "/api/webhooks",
                           "/api/timelines?reference=a", "//api//orders/"})
    EXPECT_EQ(get(path).outcome(), "401 no-token") << path;
  for (const char* path :
       {"/api/resolve?state=stuck", "/api/orders/1/resolve", "/api/orders/1/webhooks/1/resend"})
    EXPECT_EQ(ask({"POST", path, kJson, "{}"}).outcome(), "401 no-token") << path;

  EXPECT_EQ(get("/api/orders", {{"authorization", "bearer " + token}, {"Host", "ops.example"}}).status, 200);
  EXPECT_EQ(get("/api/orders", {{"X-Admin-Token", token + "x"}}).outcome(), "403 no-token");
  EXPECT_EQ(get("/metrics", {{"Host", "ops.example"}}).status, 200);
  EXPECT_EQ(get("/").status, 200);
  EXPECT_FALSE(contains(proxy.log(), token));
}

TEST_F(Access, ATokenFileMayBeAsAnEditorSavedIt) {
  proxy.environment = {{"ORDER_PROXY_ADMIN_TOKEN_FILE",
                        proxy.folder().write("token", "\xEF\xBB\xBF" + std::string(kToken) + " \r\n")}};
  proxy.start();
  EXPECT_EQ(get("/api/orders").status, 401);
  EXPECT_EQ(get("/api/orders", kBearer).status, 200);
}

TEST_F(Access, ATokenHasANameAndMayBeReadOnly) {
  const auto give = [&](const std::string& text) {
    proxy.environment = {{"ORDER_PROXY_ADMIN_TOKEN_FILE", proxy.folder().write("tokens", text)}};
  };
  for (const char* flawed :
       {"correct horse", "desk 0123456789abcdef readonly", "a 0123456789abcdef\nbare-0123456789abcdef"}) {
    give(flawed);
    EXPECT_TRUE(contains(proxy.refusal().err, "must hold a token")) << flawed;
  }
  give("a 0123456789abcdef\nb 0123456789abcdef read-only");
  EXPECT_TRUE(contains(proxy.refusal().err, "one token twice"));

  give("night-desk\t" + std::string(kToken) + "\r\n\r\nauditors  0123456789abcdef read-only\r\n");
  proxy.start();
  make_stuck({"PO-1"});
  const auto post = [&](const std::string& path, const std::string& token, const std::string& body) {
    return ask({"POST", path, {{"X-Admin-Token", token}, kJson.front()}, body});
  };
  const std::string gone = R"({"verdict":"gone","reason":"x"})";
  EXPECT_EQ(get("/api/status", {{"X-Admin-Token", "0123456789abcdef"}}).json()["read_only"], true);
  for (const char* path : {"/api/resolve?state=stuck", "/api/pause", "/api/resume", "/api/webhooks/resend"})
    EXPECT_EQ(post(path, "0123456789abcdef", gone).outcome(), "403 read-only") << path;
  EXPECT_EQ(proxy.state("PO-1"), "stuck");

  EXPECT_EQ(post("/api/resolve?state=stuck", kToken, gone).status, 200);
  EXPECT_TRUE(contains(proxy.ledger({"show", "PO-1"}).out, "Resolved by night-desk"));
  EXPECT_EQ(post("/api/pause", kToken, R"({"reason":"x"})").status, 200);
  EXPECT_EQ(get("/api/status", kBearer).json()["ledger"]["pause"]["operator"], "night-desk");
}

TEST_F(Access, WithoutATokenOnlyLoopbackNamesWork) {
  proxy.start({{"admin-listen", "localhost:" + std::to_string(proxy.admin_port())}});
  for (const char* host : {"localhost", "LOCALHOST:19090", "127.0.0.1:9090", "127.0.1.1", "[::1]:9090"})
    EXPECT_EQ(get("/api/orders", {{"Host", host}}).status, 200) << host;
  for (const char* host :
       {"", "shop.example", "localhost.shop.example", "127.0.0.1.shop.example:9090", "0.0.0.0"}) {
    for (const char* path : {"/", "/api/orders", "/metrics"})
      EXPECT_EQ(get(path, {{"Host", host}}).outcome(), "403 foreign-origin") << host << path;
  }
}

TEST_F(Access, APageFromElsewhereMayLinkToTheConsoleButSetsOffNoQuery) {
  proxy.start();
  for (const char* site : {"cross-site", "same-site"}) {
    EXPECT_EQ(get("/api/stats", {{"Sec-Fetch-Site", site}}).outcome(), "403 foreign-origin");
    EXPECT_EQ(get("/", {{"Sec-Fetch-Site", site}}).status, 200);
  }
}

TEST_F(Access, APageFromElsewhereCannotResolve) {
  proxy.start();
  make_stuck({"PO-1"});
  const auto resolve = [&](const std::string& origin, const std::string& type) {
    return ask({"POST",
                "/api/orders/" + id_of("PO-1") + "/resolve",
                {{"Host", "localhost:9090"}, {"Origin", origin}, {"Content-Type", type}},
                R"({"verdict":"gone","reason":"checked"})"});
  };
  for (const char* origin : {"https://shop.example", "null", "http://localhost:3000", ""})
    EXPECT_EQ(resolve(origin, "application/json").outcome(), "403 foreign-origin") << origin;
  EXPECT_EQ(resolve("http://localhost:9090", "text/plain").outcome(), "400 invalid-request");
  EXPECT_EQ(proxy.state("PO-1"), "stuck");
  EXPECT_EQ(resolve("http://localhost:9090", "application/json; charset=utf-8").outcome(), "200");
}

}  // namespace
}  // namespace order_proxy::test
