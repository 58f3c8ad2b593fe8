// TLS on both sides, and a forward proxy towards the legacy.
#include <csignal>

#include "support/certificates.hpp"
#include "support/rig.hpp"

namespace order_proxy::test {
namespace {

class OrderPortTls : public Rig {
 protected:
  void install(const KeyPair& pair) {
    proxy.set({{"tls-cert", proxy.folder().write("tls.crt", read_file(pair.certificate))},
               {"tls-key", proxy.folder().write("tls.key", read_file(pair.key))}});
  }

  // The status that a consumer gets if it trusts only this authority; "000" for none.
  std::string order_trusting(const Authority& trusted) const {
    return run({{"curl", "-s", "-o", "/dev/null", "-w", "%{http_code}", "--cacert", trusted.certificate(),
                 "-H", "X-Api-Key: k", "--json", R"({"orderRef":"PO-1"})",
                 "https://127.0.0.1:" + std::to_string(proxy.port()) + "/v2/order"}})
        .out;
  }

  Authority authority;
};

TEST_F(OrderPortTls, IsAllThatThePortSpeaksAndASilentClientBlocksNobody) {
  install(authority.issue("proxy"));
  proxy.launch();
  ASSERT_TRUE(eventually([&] { return order_trusting(authority) == "201"; }));
  const Connection silent(proxy.port());
  EXPECT_EQ(proxy.post({"PO-2"}).status, 0);
  EXPECT_EQ(order_trusting(authority), "201");
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(OrderPortTls, TakesANewCertificateOnHangUpButNotABadOne) {
  install(authority.issue("proxy"));
  proxy.launch();
  ASSERT_TRUE(eventually([&] { return order_trusting(authority) == "201"; }));

  const Authority next;
  const KeyPair renewed = next.issue("proxy");
  install({renewed.certificate, next.issue("another").key});
  proxy.process().signal(SIGHUP);
  ASSERT_TRUE(eventually([&] { return bool(contains(proxy.log(), "tls-key")); }));
  EXPECT_EQ(order_trusting(authority), "201");

  install(renewed);
  proxy.process().signal(SIGHUP);
  EXPECT_TRUE(eventually([&] { return order_trusting(next) == "201"; }));
  EXPECT_EQ(order_trusting(authority), "000");
}

TEST_F(OrderPortTls, IsTrustedBySubmitOnlyWithItsAuthority) {
  install(authority.issue("proxy"));
  proxy.launch({{"deadline", "1m"}, {"settle", "1m"}});
  ASSERT_TRUE(eventually([&] { return order_trusting(authority) == "201"; }));
  Words submit{built("order-proxy"),
               "submit",
               proxy.folder().write("orders", R"({"orderRef":"PO-2"})"),
               "--url",
               "https://127.0.0.1:" + std::to_string(proxy.port()),
               "--header",
               "X-Api-Key: k",
               "--results",
               proxy.folder() / "results",
               "--ca",
               authority.certificate()};
  EXPECT_EQ(run({submit}).status, 0);

  const Authority stranger;
  submit.back() = stranger.certificate();
  proxy.folder().write("results", "");
  proxy.folder().write("orders", R"({"orderRef":"PO-3"})");
  Process distrustful({submit});
  EXPECT_TRUE(eventually([&] { return bool(contains(distrustful.err(), "certificate")); }))
      << distrustful.err();
  EXPECT_EQ(legacy.count("POST", "PO-3"), 0);
}

class LegacyTls : public testing::Test {
 protected:
  practice::Options secured(const std::string& valid_for = "IP:127.0.0.1",
                            const std::string& client_ca = "") {
    const KeyPair pair = authority.issue("legacy", valid_for);
    return {.tls = {{pair.certificate, pair.key, client_ca}}};
  }

  Authority authority;
};

TEST_F(LegacyTls, IsVerifiedAgainstAPrivateAuthorityOnlyIfOneIsGiven) {
  const Legacy legacy(secured());
  Proxy proxy(legacy);
  proxy.start();
  const Reply refused = proxy.post({"PO-1"});
  EXPECT_EQ(refused.outcome(), "503 not-sent");
  EXPECT_TRUE(contains(refused.body, "certificate is from an unknown authority"));
  EXPECT_EQ(legacy.count(), 0);
  proxy.stop();

  proxy.start({{"legacy-ca", authority.certificate()}});
  EXPECT_EQ(proxy.post({"PO-1"}).outcome(), "201");
}

TEST_F(LegacyTls, NeedsTheRightName) {
  const Legacy legacy(secured("DNS:elsewhere.example"));
  Proxy proxy(legacy);
  proxy.start({{"legacy-ca", authority.certificate()}});
  const Reply refused = proxy.post({"PO-1"});
  EXPECT_EQ(refused.outcome(), "503 not-sent");
  EXPECT_TRUE(contains(refused.body, "certificate is for another host name"));
  EXPECT_EQ(legacy.count(), 0);
}

TEST_F(LegacyTls, SaysThatACertificateHasExpired) {
  const KeyPair pair = authority.issue_expired("legacy");
  const Legacy legacy({.tls = {{pair.certificate, pair.key, ""}}});
  Proxy proxy(legacy);
  proxy.start({{"legacy-ca", authority.certificate()}});
  EXPECT_TRUE(contains(proxy.post({"PO-1"}).body, "certificate has expired"));
}

TEST_F(LegacyTls, ShowsAClientCertificate) {
  const Legacy legacy(secured("IP:127.0.0.1", authority.certificate()));
  Proxy proxy(legacy);
  proxy.start({{"legacy-ca", authority.certificate()}});
  EXPECT_GE(proxy.post({"PO-1"}).status, 502);
  proxy.kill();

  const KeyPair client = authority.issue("proxy");
  proxy.start({{"legacy-cert", client.certificate}, {"legacy-key", client.key}});
  EXPECT_EQ(proxy.post({"PO-2"}).outcome(), "201");
  EXPECT_EQ(legacy.count("POST"), 1);
}

// A real tinyproxy that asks for a password.
class ForwardProxy : public LegacyTls {
 protected:
  void SetUp() override {
    ASSERT_TRUE(eventually([&] { return Connection(port.number()).send(""); })) << tinyproxy.err();
  }

  std::string url(const std::string& password) const {
    return "http://egress:" + password + "@" + port.address();
  }

  TempFolder folder;
  ReservedPort port;
  Process tinyproxy{{{"tinyproxy", "-d", "-c",
                      folder.write("conf", "Listen 127.0.0.1\nTimeout 60\nBasicAuth egress hush1234\nPort " +
                                               std::to_string(port.number()) + "\n")}}};
};

TEST_F(ForwardProxy, CarriesEveryKindOfCall) {
  Legacy legacy;
  Proxy proxy(legacy);
  proxy.environment["ORDER_PROXY_FORWARD_PROXY"] = url("hush1234");
  proxy.start({{"lookup-url", legacy.url() + "/{reference}"}});
  legacy.script("POST", "PO-1", {.status = 500});
  EXPECT_EQ(proxy.persist({"PO-1"}).json()["id"], 1002);

  EXPECT_EQ(legacy.count("DELETE"), 1);
  for (const Call& call : legacy.calls()) EXPECT_TRUE(contains(call.header("Via").value_or(""), "tinyproxy"));
  EXPECT_FALSE(contains(proxy.log(), "hush1234"));
}

TEST_F(ForwardProxy, TunnelsTlsAndIsNeverGoneAround) {
  const Legacy legacy(secured());
  Proxy proxy(legacy);
  proxy.environment = {{"ORDER_PROXY_FORWARD_PROXY", url("hush1234")}, {"no_proxy", "127.0.0.1"}};
  proxy.start({{"legacy-ca", authority.certificate()}});
  EXPECT_EQ(proxy.post({"PO-1"}).outcome(), "201");
  proxy.stop();

  proxy.environment["ORDER_PROXY_FORWARD_PROXY"] = url("wrong");
  proxy.start();
  EXPECT_EQ(proxy.post({"PO-2"}).outcome(), "503 not-sent");
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(ForwardProxy, IsNotTakenFromTheUsualVariables) {
  const Legacy legacy;
  Proxy proxy(legacy);
  proxy.environment = {{"http_proxy", url("hush1234")}};
  proxy.start();
  ASSERT_EQ(proxy.post({"PO-1"}).outcome(), "201");
  EXPECT_EQ(legacy.calls().at(0).header("Via"), std::nullopt);
}

}  // namespace
}  // namespace order_proxy::test
