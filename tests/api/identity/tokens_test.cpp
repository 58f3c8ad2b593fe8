// A bearer token names its consumer, if it is good.
#include "support/tokens.hpp"

#include <csignal>

namespace order_proxy::test {
namespace {

using Tokens = TokenRig;

TEST_F(Tokens, ThatAreRefreshedStayOneConsumer) {
  proxy.start(verifying());
  ASSERT_EQ(proxy.post(order("PO-1", Token{}.bearer())).outcome(), "201");
  EXPECT_EQ(proxy.post(order("PO-1", Token{}.bearer())).header("Idempotent-Replayed"), "true");
  EXPECT_EQ(ask("GET", "PO-1", Token{}.bearer()).json()["state"], "confirmed");
  EXPECT_EQ(ask("GET", "PO-1", Token{"globex"}.bearer()).outcome(), "404 not-found");

  legacy.go_down();
  ASSERT_EQ(hand_over("PO-2", Token{}.bearer()).status, 202);
  EXPECT_LT(ask("DELETE", "PO-2", Token{}.bearer()).status, 300);
  legacy.come_up();
  EXPECT_TRUE(reaches("PO-2", "not_sent", Token{}.bearer()));
  EXPECT_EQ(legacy.count("POST"), 1);
}

TEST_F(Tokens, ThatFailGet401AndTheCause) {
  proxy.start(verifying());
  const std::string good = Token{}.bearer();
  const std::string unsigned_part = good.substr(0, good.rfind('.') + 1);
  const std::string usual = Token{}.claims;
  for (const auto& [bearer, cause] : std::vector<std::pair<std::string, std::string>>{
           {Token{.life = -1}.bearer(), "expired"},
           {Token{.has_expiry = false}.bearer(), "has no exp"},
           {Token{.claims = R"("iss":"other","aud":["a"])"}.bearer(),
            R"(iss is \"other\", and its aud is [\"a\"])"},
           {Token{.claims = usual + R"(,"nbf":1e12)"}.bearer(), "not valid yet"},
           {Token{.claims = usual + R"(,"nbf":"soon")"}.bearer(), "not a number"},
           {Token{.claims = R"("iss":"other","aud":"orders")"}.bearer(), "--jwt-issuer"},
           {Token{.claims = R"("iss":"idp","aud":["orders2","x"])"}.bearer(), "--jwt-audience"},
           {Token{.claims = R"("iss":"idp")"}.bearer(), "--jwt-audience"},
           {Token{.subject = ""}.bearer(), "--consumer-claim"},
           {Token{.header = R"({"alg":"none","kid":"first"})"}.bearer(), "signature"},
           {Token{.header = R"({"alg":"HS256","alg":"none"})"}.bearer(), "signature"},
           {Token{.header = R"({"alg":"HS256","crit":["b64"]})"}.bearer(), "crit"},
           {Token{.key = std::string(32, 'x')}.bearer(), "signature"},
           {Token{.header = R"({"alg":"HS256","kid":"other"})"}.bearer(), "no key in --jwt-keys"},
           {unsigned_part, "signature"},
           {unsigned_part + "AAAA", "signature"},
           {"Bearer ..", "not a signed JWT"},
           {"Bearer opaque", "not a signed JWT"}}) {
    const Reply reply = proxy.post(order("PO-1", bearer));
    EXPECT_EQ(reply.outcome(), "401 invalid-token") << bearer;
    EXPECT_TRUE(contains(reply.body, cause));
    EXPECT_EQ(reply.header("WWW-Authenticate"), R"(Bearer realm="orders", error="invalid_token")");
  }
  for (const Order& without : {Order{"PO-1"}, order("PO-1", good, {{"Authorization", good}}),
                               order("PO-1", good, {{"Connection", "Authorization"}})}) {
    const Reply reply = proxy.post(without);
    EXPECT_EQ(reply.outcome(), "401 no-client-key");
    EXPECT_EQ(reply.header("WWW-Authenticate"), R"(Bearer realm="orders")");
  }
  EXPECT_EQ(legacy.count(), 0);
}

TEST_F(Tokens, ExpireAlthoughTheyWereVerifiedBefore) {
  proxy.start(verifying());
  std::string bearer;
  ASSERT_TRUE(
      eventually([&] { return ask("GET", "PO-1", bearer = Token{.life = 2}.bearer()).status == 404; }));
  EXPECT_TRUE(eventually([&] { return ask("GET", "PO-1", bearer).outcome() == "401 invalid-token"; }));
}

TEST_F(Tokens, NameTheConsumerByAnyClaim) {
  proxy.set(verifying()).start({{"consumer-claim", "/org/id"}});
  const std::string claims = R"("iss":"idp","aud":["mail","orders"],"org":{"id":42})";
  ASSERT_EQ(proxy.post(order("PO-1", Token{"ann", claims}.bearer())).outcome(), "201");
  EXPECT_EQ(ask("GET", "PO-1", Token{"bob", claims}.bearer()).status, 200);
  EXPECT_EQ(Json::parse(proxy.ledger({"list", "--format", "jsonl"}).out)["consumer"], "42");
}

TEST_F(Tokens, FollowTheirKeyFileThroughARotation) {
  proxy.start(verifying());
  const std::string old = Token{}.bearer();
  ASSERT_EQ(proxy.post(order("PO-1", old)).outcome(), "201");
  const Token next{.header = R"({"alg":"HS256","kid":"second"})", .key = std::string(40, 'n')};

  proxy.folder().write("jwks.json", "{");
  EXPECT_EQ(ask("GET", "PO-1", next.bearer()).outcome(), "503 not-sent");
  EXPECT_EQ(ask("GET", "PO-1", Token{}.bearer()).status, 200);

  proxy.folder().write("jwks.json", "\xEF\xBB\xBF" + jwks("second", next.key) + "\r\n");
  EXPECT_EQ(ask("GET", "PO-1", next.bearer()).status, 200);
  EXPECT_EQ(ask("GET", "PO-1", old).outcome(), "401 invalid-token");

  const std::string verified = next.bearer();
  ASSERT_EQ(ask("GET", "PO-1", verified).status, 200);
  proxy.folder().write("jwks.json", jwks("first", kSigningKey));
  proxy.process().signal(SIGHUP);
  EXPECT_TRUE(eventually([&] { return ask("GET", "PO-1", verified).status == 401; }));
}

TEST_F(Tokens, Get503FromAServiceThatIsNotReadyUntilItHasKeys) {
  Legacy issuer;
  issuer.otherwise([](const Call&) { return Fault{.refuse = 500}; });
  const auto admin = [&](const std::string& path) { return call(proxy.admin_port(), {"GET", path}); };
  proxy.set(verifying()).launch({{"jwt-keys", issuer.url() + "/jwks"}});
  ASSERT_TRUE(has_logged("jwt_keys_failed"));
  const Reply reply = proxy.post(order("PO-1", Token{}.bearer()));
  EXPECT_EQ(reply.outcome(), "503 not-sent");
  EXPECT_TRUE(contains(reply.body, "--jwt-keys"));
  EXPECT_TRUE(contains(proxy.get("/readyz").body, "--jwt-keys"));
  EXPECT_TRUE(contains(admin("/metrics").body, "order_proxy_jwt_keys_failing 1"));
  EXPECT_EQ(admin("/api/status").json()["jwt_keys_failure"], "it answered 500");

  issuer.otherwise([](const Call&) { return Fault{.refuse = 200, .body = jwks("first", kSigningKey)}; });
  EXPECT_EQ(proxy.persist(order("PO-1", Token{}.bearer())).outcome(), "201");
  EXPECT_EQ(proxy.get("/readyz").status, 200);
  EXPECT_TRUE(contains(admin("/metrics").body, "order_proxy_jwt_keys_failing 0"));
  EXPECT_EQ(issuer.calls().at(0).header("User-Agent"), "order-proxy");

  issuer.go_down();
  proxy.process().signal(SIGHUP);
  EXPECT_TRUE(
      eventually([&] { return bool(contains(admin("/metrics").body, "order_proxy_jwt_keys_failing 1")); }));
  EXPECT_EQ(proxy.get("/readyz").status, 200);
}

TEST_F(Tokens, NeedSettingsThatMakeSense) {
  EXPECT_TRUE(ends(proxy.refusal({{"jwt-issuer", "idp"}}), 2, "--jwt-issuer needs --jwt-keys"));
  EXPECT_TRUE(ends(proxy.refusal({{"jwt-keys", "jwks.json"}}), 2, "needs --jwt-issuer and --jwt-audience"));
  proxy.set(verifying());
  EXPECT_TRUE(ends(proxy.refusal({{"consumer-header", "X-Consumer"}}), 2, "contradict"));
  proxy.folder().write("jwks.json", jwks("first", "too short"));
  EXPECT_TRUE(ends(proxy.refusal(), 2, "32 bytes or more"));
  proxy.folder().write("jwks.json", "-----BEGIN PUBLIC KEY-----");
  EXPECT_TRUE(ends(proxy.refusal(), 2, "no JWKS"));
}

TEST_F(Tokens, ThatWillRotateAreRefusedUntilTheOperatorHasChosen) {
  proxy.start();
  const Reply refused = proxy.post(order("PO-1", Token{}.bearer()));
  EXPECT_EQ(refused.outcome(), "401 rotating-token");
  for (const char* flag : {"--jwt-keys", "--consumer-header", "--client-key-header"})
    EXPECT_TRUE(contains(refused.body, flag));
  EXPECT_TRUE(refused.header("WWW-Authenticate"));
  EXPECT_EQ(hand_over("PO-1", Token{}.bearer()).outcome(), "401 rotating-token");
  const std::string jwt = Token{.life = 29 * 86'400}.bearer().substr(7);
  for (const std::string& credential :
       Strings{jwt, "JWT " + jwt, "DPoP opaque", R"(OAuth oauth_nonce="1", oauth_signature="s")",
               "AWS4-HMAC-SHA256 Credential=a", R"(digest username="a")", "NTLM TlRM", "Negotiate YII="}) {
    const Reply reply = proxy.post(order("PO-1", credential));
    EXPECT_EQ(reply.outcome(), "401 rotating-token") << credential;
    EXPECT_TRUE(contains(reply.body, "--consumer-header"));
  }
  EXPECT_EQ(legacy.count(), 0);

  EXPECT_EQ(proxy.post(order("PO-4", "OAuth never-changes")).outcome(), "201");
  EXPECT_EQ(proxy.post(order("PO-2", Token{.life = 31 * 86'400}.bearer())).outcome(), "201");
  EXPECT_EQ(proxy.post(order("PO-3", Token{.claims = R"("iat":1)"}.bearer())).outcome(), "201");
  proxy.stop();
  proxy.start({{"client-key-header", "Authorization"}});
  EXPECT_EQ(proxy.post(order("PO-1", Token{}.bearer())).outcome(), "201");
}

TEST_F(Tokens, ThatWillRotateAreTakenFromAConsumerWithAnOrder) {
  const std::string known = Token{}.bearer();
  proxy.start({{"client-key-header", "X-Api-Key,Authorization"}});
  legacy.script("POST", "PO-1", {.refuse = 422});
  ASSERT_EQ(proxy.post(order("PO-1", known)).status, 422);
  proxy.stop();

  proxy.unset("client-key-header").start();
  EXPECT_EQ(ask("GET", "PO-1", known).json()["state"], "rejected");
  EXPECT_EQ(proxy.post(order("PO-2", known)).outcome(), "201");
  EXPECT_EQ(ask("GET", "PO-1", Token{}.bearer()).outcome(), "401 rotating-token");
}

using Challenges = Rig;

TEST_F(Challenges, LetCurlFindTheScheme) {
  proxy.start();
  const Output curl = run({{"curl", "--silent", "--fail", "--anyauth", "--user", "acme:secret", "--json",
                            R"({"orderRef":"PO-1"})", proxy.url() + "/v2/order"}});
  EXPECT_EQ(curl.status, 0) << curl;
  ASSERT_EQ(legacy.count("POST"), 1);
  EXPECT_EQ(legacy.calls().at(0).header("Authorization"), "Basic YWNtZTpzZWNyZXQ=");
}

TEST_F(Challenges, AskForNoSchemeThatWouldNotDo) {
  proxy.start({{"client-key-header", "X-Api-Key"}});
  EXPECT_EQ(proxy.post({"PO-1", ""}).header("WWW-Authenticate"), R"(ApiKey realm="orders")");
}

}  // namespace
}  // namespace order_proxy::test
