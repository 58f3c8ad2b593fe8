// Every setting that is declared as reloadable takes effect in the running service.
#include "config/declarations.hpp"
#include "support/certificates.hpp"
#include "support/docs.hpp"
#include "support/webhooks.hpp"

namespace order_proxy::test {
namespace {

// A service whose times are so long that no test sees one pass, until a reload shortens it.
struct Scene {
  Scene() { proxy.set({{"deadline", "4m"}, {"settle", "5m"}, {"connect-timeout", "4m"}}); }

  // Starts the service without the changes, and then reloads it with them.
  void reload(const Settings& changes) {
    std::set<std::string> names;
    for (const auto& [name, value] : changes) names.insert(name);
    proxy.reloadable(names).launch();
    ASSERT_TRUE(logs("\"started\""));
    ASSERT_EQ(proxy.ledger({"import", "-"}, "reference\n").status, 0);
    proxy.reload(changes);
  }
  // Reloads a service that sends the consumer's webhooks to this URL, and places an order.
  void reload_webhooks(const std::string& url, const Settings& changes) {
    proxy.environment["HOOK"] = kSecret;
    const std::string table = "[webhooks.acme]\nurl = '" + url + "'\nsecret-env = 'HOOK'\n";
    proxy.set({{"consumer-header", "X-Consumer"},
               {"webhook-timeout", "4m"},
               {"config", proxy.folder().write("webhooks.toml", table)}});
    reload(changes);
    ASSERT_EQ(proxy.post({.reference = "PO-1", .headers = {{"X-Consumer", "acme"}}}).status, 201);
  }
  void reload_keys(const std::string& url, const Settings& changes) {
    proxy.set({{"jwt-keys", url}, {"jwt-issuer", "none"}, {"jwt-audience", "none"}});
    reload(changes);
  }

  // The legacy saves the order and answers 500, so that the order needs a DELETE.
  void fail(const Order& order) {
    legacy.script("POST", order.reference, {.status = 500});
    proxy.post(order);
  }
  std::string hand_over(const std::string& reference) const {
    return proxy.post({.reference = reference, .headers = {{"Prefer", "respond-async"}}}).outcome();
  }
  bool reaches(const std::string& state, const std::string& reference = "PO-1") const {
    return proxy.await(reference, state) == state;
  }
  bool logs(std::string_view text) const {
    return eventually([&] { return proxy.log().find(text) != std::string::npos; });
  }
  Json status() const { return call(proxy.admin_port(), {"GET", "/api/status"}).json(); }
  practice::Options secured(const std::string& client_ca = "") const {
    const KeyPair pair = authority.issue("server");
    return {.tls = {{pair.certificate, pair.key, client_ca}}};
  }

  Authority authority;
  Legacy legacy;
  Proxy proxy{legacy};
};

bool is_called(const Legacy& server, int times = 1) {
  return eventually([&] { return server.count() >= times; });
}

std::string origin_of(const Legacy& server) {
  return "http://127.0.0.1:" + std::to_string(server.port());
}

void renew_own_certificate(Scene& s) {
  const Authority old;
  const KeyPair before = old.issue("proxy");
  const KeyPair after = s.authority.issue("proxy");
  s.proxy.set({{"tls-cert", before.certificate}, {"tls-key", before.key}});
  s.reload({{"tls-cert", after.certificate}, {"tls-key", after.key}});
  const std::string url = "https://127.0.0.1:" + std::to_string(s.proxy.port()) + "/healthz";
  EXPECT_EQ(run({{"curl", "-s", "--cacert", s.authority.certificate(), url}}).out, "ok\n");
}

void show_client_certificate(Scene& s) {
  const Legacy strict(s.secured(s.authority.certificate()));
  const KeyPair client = s.authority.issue("proxy");
  s.proxy.set({{"legacy-url", strict.url()}, {"legacy-ca", s.authority.certificate()}});
  s.reload({{"legacy-cert", client.certificate}, {"legacy-key", client.key}});
  EXPECT_EQ(s.proxy.post({"PO-1"}).outcome(), "201");
}

// For each setting, a reload and an effect that the earlier value would not have had.
// clang-format off
const std::map<std::string, void (*)(Scene&)> kEffects{
  {"deadline", [](Scene& s) {
    s.reload(kShortDeadline);
    s.legacy.script("POST", "PO-1", {.before = kHeld});
    EXPECT_EQ(s.proxy.insist({"PO-1"}).outcome(), "504 deadline-exceeded");
  }},
  {"settle", [](Scene& s) {
    s.proxy.set({{"deadline", "2s"}});
    s.reload({{"settle", "2s"}});
    s.legacy.script("POST", "PO-1", {.lose = Loss::answer});
    s.proxy.insist({"PO-1"});
    EXPECT_TRUE(s.reaches("compensated"));
  }},
  {"reference-characters", [](Scene& s) {
    s.reload({{"reference-characters", "."}});
    s.fail({"PO.1"});
    EXPECT_TRUE(s.reaches("compensated", "PO.1"));
  }},
  {"reference-length", [](Scene& s) {
    s.reload({{"reference-length", "3"}});
    EXPECT_TRUE(contains(s.proxy.post({"PO-1"}).body, "--reference-length"));
  }},
  {"only", [](Scene& s) {
    s.reload({{"only", "/quantity=2"}});
    EXPECT_EQ(s.proxy.post({"PO-1"}).status, 400);
  }},
  {"ignore", [](Scene& s) {
    s.reload({{"ignore", "/quantity"}});
    EXPECT_EQ(s.proxy.post({"PO-1"}).status, 201);
    EXPECT_EQ(s.proxy.post({.reference = "PO-1", .quantity = 2}).status, 201);
  }},
  {"harmless-query", [](Scene& s) {
    s.reload({{"harmless-query", "source"}});
    s.fail({.reference = "PO-1", .target = "/v2/order?source=web"});
    EXPECT_TRUE(s.reaches("compensated"));
  }},
  {"hold-blind-deletes", [](Scene& s) {
    s.reload({{"hold-blind-deletes", "true"}});
    s.fail({"PO-1"});
    EXPECT_TRUE(s.reaches("stuck"));
  }},
  {"compensation-headers-file", [](Scene& s) {
    s.reload({{"compensation-headers-file", s.proxy.folder().write("headers", "X-Api-Key: service")}});
    s.legacy.script("DELETE", "PO-1", {.refuse = 401});
    s.fail({"PO-1"});
    ASSERT_TRUE(is_called(s.legacy, 3));
    EXPECT_EQ(s.legacy.calls("DELETE").at(1).header("X-Api-Key"), "service");
  }},
  {"claim-window", [](Scene& s) {
    s.proxy.set(kShortDeadline);
    s.reload({{"claim-window", "forever"}});
    s.legacy.script("POST", "PO-1", {.after = kHeld});
    ASSERT_EQ(s.proxy.insist({"PO-1"}).status, 504);
    ASSERT_TRUE(is_called(s.legacy));
    s.legacy.release();
    EXPECT_TRUE(s.reaches("confirmed"));
  }},
  {"give-up-after", [](Scene& s) {
    s.reload({{"give-up-after", "100ms"}});
    s.legacy.go_down();
    s.hand_over("PO-1");
    EXPECT_TRUE(s.reaches("not_sent"));
  }},
  {"idle-timeout", [](Scene& s) {
    s.reload({{"idle-timeout", "100ms"}});
    Connection idle = s.proxy.begin({"PO-1"});
    idle.receive();
    EXPECT_TRUE(idle.closes());
  }},
  {"drain", [](Scene& s) {
    s.proxy.set({{"drain", "4m"}});
    s.reload({{"drain", "0s"}});
    s.legacy.script("POST", "PO-1", {.before = kHeld});
    const Connection waiting = s.proxy.get_through({"PO-1"});
    EXPECT_EQ(s.proxy.stop(), 0);
  }},
  {"retention", [](Scene& s) {
    s.reload({{"retention", "100ms"}});
    s.proxy.post({"PO-1"});
    EXPECT_TRUE(s.logs("\"expired\""));
  }},
  {"max-in-flight", [](Scene& s) {
    s.reload({{"max-in-flight", "3"}});
    EXPECT_EQ(s.status()["concurrency_limit"], 3);
  }},
  {"max-rate", [](Scene& s) {
    s.reload({{"max-rate", "7/s"}});
    EXPECT_EQ(std::stod(s.status()["rate_limit"].dump()), 7);
  }},
  {"max-connections", [](Scene& s) {
    s.reload({{"max-connections", "1"}});
    s.legacy.script("POST", "PO-1", {.before = kHeld});
    const Connection busy = s.proxy.get_through({"PO-1"});
    EXPECT_TRUE(contains(s.proxy.post({"PO-2"}).body, "--max-connections"));
  }},
  {"max-body", [](Scene& s) {
    s.reload({{"max-body", "10"}});
    EXPECT_EQ(s.proxy.post({"PO-1"}).outcome(), "413 too-large");
  }},
  {"max-answer", [](Scene& s) {
    s.reload({{"max-answer", "10"}});
    EXPECT_TRUE(contains(s.proxy.post({"PO-1"}).body, "--max-answer"));
  }},
  {"max-buffered", [](Scene& s) {
    s.proxy.set({{"max-body", "1MiB"}});
    s.reload({{"max-buffered", "1MiB"}});
    const std::string padding(600'000, ' ');
    s.legacy.script("POST", "PO-1", {.before = kHeld});
    const Connection first = s.proxy.get_through({.reference = "PO-1", .body = R"({"orderRef":"PO-1"})" + padding});
    EXPECT_TRUE(contains(s.proxy.post({.body = R"({"orderRef":"PO-2"})" + padding}).body, "--max-buffered"));
  }},
  {"max-attempts", [](Scene& s) {
    s.reload({{"max-attempts", "1"}});
    s.legacy.script("POST", "PO-1", {.status = 500});
    s.hand_over("PO-1");
    EXPECT_TRUE(s.reaches("compensated"));
  }},
  {"max-queued", [](Scene& s) {
    s.reload({{"max-queued", "1"}});
    s.legacy.go_down();
    s.hand_over("PO-1");
    EXPECT_EQ(s.hand_over("PO-2"), "429 queue-full");
  }},
  {"max-stranger-bytes", [](Scene& s) {
    s.reload({{"max-stranger-bytes", "2KiB"}});
    s.legacy.go_down();
    s.hand_over("PO-1");
    EXPECT_EQ(s.hand_over("PO-2"), "429 queue-full");
  }},
  {"max-deletes", [](Scene& s) {
    s.reload({{"max-deletes", "1"}});
    s.legacy.otherwise([](const Call&) { return Fault{.before = kHeld}; });
    for (const char* reference : {"PO-1", "PO-2"}) s.fail({reference});
    ASSERT_TRUE(is_called(s.legacy, 3));
    EXPECT_TRUE(throughout(300ms, [&] { return s.legacy.count("DELETE") == 1; }));
  }},
  {"breaker-failures", [](Scene& s) {
    s.reload({{"breaker-failures", "2"}});
    s.legacy.otherwise([](const Call&) { return Fault{.refuse = 503}; });
    for (const char* reference : {"PO-1", "PO-2", "PO-3"}) s.proxy.post({reference});
    EXPECT_TRUE(s.logs("breaker"));
  }},
  {"connect-timeout", [](Scene& s) {
    // A stopped process still gets connections, and never answers their TLS handshake.
    Proxy stopped(s.legacy);
    stopped.start();
    stopped.process().signal(SIGSTOP);
    s.proxy.set({{"legacy-url", "https://127.0.0.1:" + std::to_string(stopped.port())}});
    s.reload({{"connect-timeout", "100ms"}});
    EXPECT_TRUE(contains(s.proxy.post({"PO-1"}).body, "no connection came about in time"));
  }},
  {"tls-cert", renew_own_certificate},
  {"tls-key", renew_own_certificate},
  {"legacy-cert", show_client_certificate},
  {"legacy-key", show_client_certificate},
  {"legacy-ca", [](Scene& s) {
    const Legacy secure(s.secured());
    s.proxy.set({{"legacy-url", secure.url()}});
    s.reload({{"legacy-ca", s.authority.certificate()}});
    EXPECT_EQ(s.proxy.post({"PO-1"}).outcome(), "201");
  }},
  {"forward-proxy", [](Scene& s) {
    const Inbox egress;
    s.reload({{"forward-proxy", origin_of(egress)}});
    s.proxy.post({"PO-1"});
    EXPECT_TRUE(is_called(egress));
  }},
  {"jwt-ca", [](Scene& s) {
    const Legacy issuer(s.secured());
    s.reload_keys(issuer.url(), {{"jwt-ca", s.authority.certificate()}});
    EXPECT_TRUE(is_called(issuer));
  }},
  {"jwt-proxy", [](Scene& s) {
    const Inbox egress;
    s.reload_keys(s.legacy.url(), {{"jwt-proxy", origin_of(egress)}});
    EXPECT_TRUE(is_called(egress));
  }},
  {"webhook-retries", [](Scene& s) {
    Inbox inbox;
    inbox.answer({.refuse = 500});
    s.reload_webhooks(inbox.url(), {{"webhook-retries", "10ms,10ms"}});
    EXPECT_TRUE(is_called(inbox, 3));
  }},
  {"webhook-timeout", [](Scene& s) {
    Inbox inbox;
    inbox.answer({.before = kHeld});
    s.reload_webhooks(inbox.url(), {{"webhook-timeout", "300ms"}});
    EXPECT_TRUE(s.logs("in time"));
  }},
  {"webhook-ca", [](Scene& s) {
    const Legacy receiver(s.secured());
    s.reload_webhooks(receiver.url(), {{"webhook-ca", s.authority.certificate()}});
    EXPECT_TRUE(is_called(receiver));
  }},
  {"webhook-proxy", [](Scene& s) {
    const Inbox inbox;
    const Inbox egress;
    s.reload_webhooks(inbox.url(), {{"webhook-proxy", origin_of(egress)}});
    EXPECT_TRUE(is_called(egress));
  }},
};
// clang-format on

std::vector<std::string> reloadable_settings() {
  std::vector<std::string> names;
  for (const Declaration& declaration : declarations()) {
    if (declaration.change == Declaration::Change::on_reload) names.emplace_back(declaration.name);
  }
  return names;
}

using ReloadedSetting = testing::TestWithParam<std::string>;

TEST_P(ReloadedSetting, TakesEffect) {
  ASSERT_TRUE(kEffects.contains(GetParam())) << "add this setting to kEffects";
  Scene scene;
  kEffects.at(GetParam())(scene);
}

INSTANTIATE_TEST_SUITE_P(, ReloadedSetting, testing::ValuesIn(reloadable_settings()),
                         [](const auto& test) { return replaced(test.param, "-", "_"); });

}  // namespace
}  // namespace order_proxy::test
