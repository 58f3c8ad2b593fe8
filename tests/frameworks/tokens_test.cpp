// Tokens that other people's libraries have made.
#include "frameworks/back_end.hpp"
#include "support/operator.hpp"

namespace order_proxy::test {
namespace {

class Jose : public Rig {
 protected:
  Jose() : Rig({.one_client = true}) {}

  void SetUp() override {
    ASSERT_TRUE(eventually([&] { return !ask("/fetches").empty(); })) << issuer.err();
    proxy.start({{"jwt-keys", "http://" + port.address() + "/jwks"},
                 {"jwt-issuer", "idp"},
                 {"jwt-audience", "orders"}});
  }
  std::string ask(const std::string& path) const { return call(port.number(), {.target = path}).body; }
  Order with_token(const std::string& kind) const {
    return {
        .reference = "PO-1", .client = "", .headers = {{"Authorization", "Bearer " + ask("/token/" + kind)}}};
  }

  ReservedPort port;
  // A module on standard input finds its packages from the current folder.
  Process issuer{{.words = {"node", "--input-type=module"},
                  .environment = {{"PORT", std::to_string(port.number())}},
                  .input = read_file(in_checkout("tests/frameworks/issuer.mjs")),
                  .folder = in_checkout("build/npm")}};
};

TEST_F(Jose, TokensPassThroughAJwksUrlAndARotation) {
  const Order first = with_token("RS256");
  ASSERT_EQ(proxy.post(first).outcome(), "201");
  const std::string fetches = ask("/fetches");
  for (const char* kind : {"RS256", "ES256", "without-kid"})
    EXPECT_EQ(proxy.post(with_token(kind)).header("Idempotent-Replayed"), "true") << kind;
  EXPECT_LE(std::stoi(ask("/fetches")), std::stoi(fetches) + 1);

  ask("/rotate");
  for (const char* kind : {"ES256", "RS256"})
    EXPECT_EQ(proxy.post(with_token(kind)).header("Idempotent-Replayed"), "true") << kind;
  EXPECT_EQ(proxy.post(first).outcome(), "401 invalid-token");
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Jose, TokensThatAreBadGet401) {
  for (const char* kind : {"expired", "unsigned", "wrong-rsa", "wrong-ec", "unknown-key",
                           "public-key-as-secret", "public-key-as-secret-without-kid"}) {
    const Order order = with_token(kind);
    ASSERT_TRUE(contains(order.headers.at(0).second, "Bearer ey")) << issuer.err();
    EXPECT_EQ(proxy.post(order).outcome(), "401 invalid-token") << kind;
  }
  EXPECT_EQ(legacy.count(), 0);
}

TEST_F(Jose, TokensWithUnknownKeysCauseOneFetchASecondAtMost) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<Connection> crowd;
  crowd.reserve(100);
  for (int n = 0; n < 100; ++n) crowd.push_back(proxy.begin(with_token("unknown-key")));
  for (Connection& one : crowd) EXPECT_EQ(one.receive().outcome(), "401 invalid-token");
  const int fetches = std::stoi(ask("/fetches"));
  EXPECT_LE(fetches, 2 + (std::chrono::steady_clock::now() - start) / 1s);
}

class SimpleJwt : public Operator, public testing::WithParamInterface<Words> {};

TEST_P(SimpleJwt, SubmitOutlastsTokensOfFiveSeconds) {
  const BackEnd django("django");
  // The key is 33 times "k".
  const std::string jwks = R"({"keys":[{"kty":"oct","k":"a2tra2tra2tra2tra2tra2tra2tra2tra2tra2tra2tr"}]})";
  proxy.unset("legacy-url")
      .start({{"legacy-url", django.url()},
              {"lookup-url", django.url() + "?orderRef={reference}"},
              {"lookup-items", "/results"},
              {"delete-url", django.url() + "{id}/"},
              {"jwt-keys", proxy.folder().write("jwks.json", jwks)},
              {"jwt-issuer", "none"},
              {"jwt-audience", "none"},
              {"consumer-claim", "user_id"},
              {"max-in-flight", "8"},
              {"deadline", "3s"},
              {"settle", "6s"}});
  django.set({.lost = 0.04, .delayed = 0.01, .delay = 3500ms});

  std::string orders;
  std::multiset<std::string> references;
  for (int n = 1; n <= 300; ++n)
    orders += R"({"quantity":1,"orderRef":")" + *references.insert("PO-" + std::to_string(n)) + "\"}\n";
  const std::string log_in = "echo >>" + proxy.folder() / "logins" +
                             "; curl -sf -d username=acme -d password=practice http://" +
                             django.address_past_shim() +
                             R"sh(/token/ | sed 's/.*"access":"\([^"]*\)".*/Authorization: Bearer \1/')sh";
  Words words{built("order-proxy"),
              "submit",
              proxy.folder().write("orders.jsonl", orders),
              "--url",
              proxy.url(),
              "--results",
              proxy.folder() / "results.jsonl",
              "--concurrency",
              "16",
              "--header-command",
              log_in};
  words.insert(words.end(), GetParam().begin(), GetParam().end());

  EXPECT_TRUE(ends(run({words}, 170s), 0, "300 placed"));
  EXPECT_EQ(django.references(), references);
  EXPECT_EQ(listed({"--state", "stuck"}), Strings{});
  EXPECT_GT(django.count("POST lost"), 0);
  EXPECT_GT(read_file(proxy.folder() / "logins").size(), 1U);
}
INSTANTIATE_TEST_SUITE_P(Modes, SimpleJwt, testing::Values(Words{}, Words{"--async"}));

}  // namespace
}  // namespace order_proxy::test
