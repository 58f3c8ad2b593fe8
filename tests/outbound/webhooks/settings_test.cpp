#include "support/certificates.hpp"
#include "support/webhooks.hpp"

namespace order_proxy::test {
namespace {

using WebhookSettings = WebhookRig;

TEST_F(WebhookSettings, ThatAreWrongStopTheStartAndQuoteNoSecret) {
  const std::string url =
      "[webhooks.acme]\nurl = 'http://127.0.0.1:" + std::to_string(inbox.port()) + "/url-secret'\n";
  proxy.environment["SHORT"] = "whsec_c2hvcnQ=";
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"webhooks = 1", "must be tables"},
           {"[webhooks]\nurl = 'url-secret'", "[webhooks.url] must be a table"},
           {"[webhooks.acme]\nurl = 'url-secret'", "must start with http"},
           {url, "needs either secret-env or secret-file"},
           {url + "secret = 'x'", "has 'secret', but takes"},
           {url + "secret-env = 'UNSET'", "no secret in UNSET"},
           {url + "secret-env = 'SHORT'", "no secret in SHORT"},
           {url + "secret-env = '" + kSecret + "'", "holds a secret where"},
           {url + "secret-file = 'missing'", "cannot read missing"}}) {
    configure(text);
    const Output output = proxy.refusal();
    EXPECT_EQ(output.status, 2) << text;
    EXPECT_TRUE(contains(output.err, message));
    EXPECT_FALSE(contains(output.err, "url-secret"));
    EXPECT_FALSE(contains(output.err, kSecret));
  }
}

TEST_F(WebhookSettings, NameAConsumerByItsIdWhereNoGatewayNamesIt) {
  proxy.unset("consumer-header");
  EXPECT_TRUE(contains(proxy.refusal().err, "[webhooks.acme] names no consumer"));

  configure("");
  proxy.start();
  place("PO-1");
  ASSERT_TRUE(has_logged("\"consumer\""));
  proxy.stop();
  std::string id;
  for (const Json& line : Json::parse_lines(proxy.log())) {
    if (!line["consumer"].missing()) id = line["consumer"].text();
  }
  const std::string secret = proxy.folder().write("secret", std::string("\xEF\xBB\xBF") + kSecret + "\r\n");
  configure("[webhooks." + id + "]\nurl = '" + inbox.url() + "'\nsecret-file = '" + secret + "'");
  proxy.start();
  place("PO-2");
  EXPECT_TRUE(inbox.gets(1));
}

TEST_F(WebhookSettings, TrustAPrivateAuthorityOnlyIfOneIsGiven) {
  const Authority authority;
  const KeyPair pair = authority.issue("receiver");
  const Legacy receiver({.tls = {{pair.certificate, pair.key, ""}}});
  configure("[webhooks.acme]\nurl = '" + receiver.url() + "'\nsecret-env = 'ORDER_PROXY_HOOK_SECRET'\n");
  proxy.start({{"webhook-retries", "1s,1s,1s,1s,1s,1s,1s,1s"}});
  place("PO-1");
  ASSERT_TRUE(has_logged("certificate"));
  proxy.stop();
  EXPECT_EQ(receiver.count(), 0);

  proxy.start({{"webhook-ca", authority.certificate()}});
  place("PO-2");
  EXPECT_TRUE(eventually([&] { return receiver.count() > 0; }));
}

TEST_F(WebhookSettings, SendThroughTheirOwnProxy) {
  const Inbox egress;
  proxy.start({{"webhook-proxy", "http://127.0.0.1:" + std::to_string(egress.port())}});
  place("PO-1");
  ASSERT_TRUE(egress.gets(1));
  EXPECT_EQ(egress.calls().front().target,
            "http://127.0.0.1:" + std::to_string(inbox.port()) + "/hook?token=url-secret");
  EXPECT_EQ(inbox.count(), 0);
}

}  // namespace
}  // namespace order_proxy::test
