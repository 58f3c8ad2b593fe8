// Where settings come from, and how a bad one is refused.
#include "support/rig.hpp"

namespace order_proxy::test {
namespace {

class Setting : public Rig {
 protected:
  // The body limit in force, to the next KiB.
  int max_body_in_kib() {
    proxy.start();
    int kib = 1;
    while (kib < 9 && proxy.post({.body = std::string((kib * 1024) + 1, ' ')}).status == 400) ++kib;
    proxy.stop();
    return kib;
  }

  std::string config(const std::string& toml) const { return proxy.folder().write("proxy.toml", toml); }
};

TEST_F(Setting, AFlagBeatsAVariableAndAVariableTheFile) {
  proxy.set({{"config", config("max-body = '1KiB'\n")}});
  EXPECT_EQ(max_body_in_kib(), 1);
  proxy.environment["ORDER_PROXY_MAX_BODY"] = "2KiB";
  EXPECT_EQ(max_body_in_kib(), 2);
  proxy.set({{"max-body", "3KiB"}});
  EXPECT_EQ(max_body_in_kib(), 3);
}

TEST_F(Setting, AFileSavedOnWindowsReadsTheSame) {
  proxy.set({{"config", config("\xEF\xBB\xBF# limits\r\n\r\nmax-body = \"2KiB\"  \r\n")}});
  EXPECT_EQ(max_body_in_kib(), 2);
}

TEST_F(Setting, ThatIsBadOrContradictoryIsNamed) {
  const Settings bad{{"deadline", "25"},
                     {"deadline", "0s"},
                     {"settle", "1s"},
                     {"max-in-flight", "0"},
                     {"max-body", "plenty"},
                     {"reference", "orderRef"},
                     {"legacy-url", "ftp://127.0.0.1/order"},
                     {"delete-url", legacy.url()},
                     {"lookup-url", legacy.url() + "/{ref}"},
                     {"reference-scope", "consumer"},
                     {"listen", "8080"},
                     {"tls-cert", "no-such-file"},
                     {"dedline", "1s"}};
  for (const auto& [name, value] : bad)
    EXPECT_TRUE(contains(proxy.refusal({{name, value}}).err, "--" + name));
  EXPECT_TRUE(contains(proxy.refusal({{"lookup-url", lookup_url()}, {"no-lookup", ""}}).err, "--no-lookup"));
  EXPECT_EQ(read_file(proxy.ledger_location()), "");
}

TEST_F(Setting, ThatIsUnknownIsNamedWhereverItIs) {
  EXPECT_TRUE(contains(proxy.refusal({{"config", config("setle = '5m'\n")}}).err, "setle"));
  proxy.environment["ORDER_PROXY_SETLE"] = "5m";
  EXPECT_TRUE(contains(proxy.refusal().err, "ORDER_PROXY_SETLE"));
}

TEST_F(Setting, ThatIsRequiredIsAskedFor) {
  Words serve{built("order-proxy"), "serve"};
  for (const Words& next : {Words{"--legacy-url", legacy.url()}, {"--reference", "/r"}, {"--no-lookup"}}) {
    const Output refused = run({serve});
    EXPECT_NE(refused.status, 0);
    EXPECT_TRUE(contains(refused.err, next.front()));
    serve.insert(serve.end(), next.begin(), next.end());
  }
}

TEST_F(Setting, TakesNoSecretFromAFlag) {
  const Output refused = proxy.refusal({{"forward-proxy", "http://egress:hush1234@127.0.0.1:1"}});
  EXPECT_TRUE(contains(refused.err, "ORDER_PROXY_FORWARD_PROXY"));
  EXPECT_FALSE(contains(refused.err, "hush1234"));
  EXPECT_TRUE(contains(proxy.refusal({{"seal-key", std::string(64, 'a')}}).err, "--seal-key"));
}

TEST_F(Setting, APortThatIsTakenIsNamed) {
  const std::string taken = "127.0.0.1:" + std::to_string(legacy.port());
  EXPECT_TRUE(contains(proxy.refusal({{"listen", taken}}).err, taken));
}

TEST(Program, HasAVersionAndHelp) {
  const Output version = run({{built("order-proxy"), "--version"}});
  EXPECT_EQ(version.status, 0);
  EXPECT_TRUE(contains(version.out, "0.3.0"));
  EXPECT_TRUE(contains(run({{built("order-proxy"), "--help"}}).out, "serve"));
  EXPECT_TRUE(contains(run({{built("order-proxy"), "serve", "--help"}}).out, "--legacy-url"));
}

}  // namespace
}  // namespace order_proxy::test
