// The proxy's own credential for lookups and DELETEs: the table [credential].
#include "support/operator.hpp"

namespace order_proxy::test {
namespace {

constexpr const char* kLogIn = "echo >>logins; echo Cookie: $(cat session)";

class OwnCredential : public Rig {
 protected:
  OwnCredential() : Rig({.one_client = true}) { take_only("one"); }

  /// The legacy takes this cookie on lookups and DELETEs, and the command `kLogIn` prints it.
  void take_only(const std::string& session) {
    proxy.folder().write("session", session);
    legacy.otherwise([session](const Call& call) {
      return Fault{.refuse = call.method == "POST" || call.header("Cookie") == session ? 0 : 401};
    });
  }

  std::string describe(const std::string& command, const std::string& more = "") {
    const std::string file = proxy.folder().write(
        "settings.toml", "legacy-url = '" + legacy.url() + "'\nreference = '/orderRef'\nlookup-url = '" +
                             lookup_url() + "'\n[credential]\ncommand = '''cd " + proxy.folder().path() +
                             "; " + command + " '''\n" + more);
    proxy.set({{"config", file}, {"lookup-url", lookup_url()}});
    return file;
  }

  std::size_t logins() const { return read_file(proxy.folder() / "logins").size(); }

  void place_at_once(const std::string& prefix, int count) const {
    std::vector<Connection> consumers;
    consumers.reserve(count);
    for (int n = 0; n < count; ++n) consumers.push_back(proxy.begin({prefix + std::to_string(n)}));
    for (Connection& consumer : consumers) EXPECT_EQ(consumer.receive().outcome(), "201");
  }

  /// The legacy saves the order and says 500, so the proxy removes it.
  void fail(const std::string& reference) {
    legacy.script("POST", reference, {.status = 500});
    EXPECT_EQ(proxy.post({reference}).outcome(), "502 legacy-failed");
  }
};

TEST_F(OwnCredential, ReplacesTheClientKeysInLookupsAndDeletesOnly) {
  describe(kLogIn);
  proxy.start();
  legacy.script("POST", "PO-1", {.status = 500});
  proxy.post({.reference = "PO-1", .headers = {{"Cookie", "theirs"}, {"X-Tenant", "north"}}});
  ASSERT_EQ(proxy.await("PO-1", "compensated"), "compensated");
  EXPECT_EQ(legacy.count("DELETE"), 1);
  for (const Call& call : legacy.calls()) {
    EXPECT_EQ(call.header("Cookie"), call.method == "POST" ? "theirs" : "one");
    EXPECT_EQ(call.header("X-Api-Key").has_value(), call.method == "POST");
    EXPECT_EQ(call.header("X-Tenant"), "north");
  }
}

TEST_F(OwnCredential, LogsInOnceForAllCallsOfASessionAndNoConsumerNotices) {
  describe(kLogIn);
  proxy.start();
  place_at_once("A", 20);
  EXPECT_EQ(logins(), 1);
  take_only("two");
  place_at_once("B", 20);
  EXPECT_EQ(logins(), 2);

  legacy.script("DELETE", "C", {.refuse = 403});
  fail("C");
  EXPECT_EQ(proxy.await("C", "compensated"), "compensated");
  EXPECT_EQ(logins(), 3);
}

TEST_F(OwnCredential, ThatIsRefusedIsNoConsumersFaultAndLoginsBackOff) {
  describe(kLogIn);
  proxy.folder().write("session", "wrong");
  proxy.start({{"deadline", "2s"}, {"breaker-failures", "0"}});
  EXPECT_EQ(proxy.post({.reference = "QUEUED", .headers = {{"Prefer", "respond-async"}}}).status, 202);
  for (int n = 0; n < 20; ++n) EXPECT_EQ(proxy.post({"PO-" + std::to_string(n)}).outcome(), "503 not-sent");
  EXPECT_LE(logins(), 10);
  EXPECT_EQ(legacy.count("POST"), 0);

  take_only("mended");
  EXPECT_EQ(proxy.await("QUEUED", "confirmed"), "confirmed");
}

TEST_F(OwnCredential, ThatMayNotDeleteMakesTheOrderStuckAndHoldsUpNoOther) {
  describe(kLogIn);
  legacy.otherwise([](const Call& call) { return Fault{.refuse = call.method == "DELETE" ? 403 : 0}; });
  proxy.start();
  fail("PO-1");
  EXPECT_EQ(proxy.await("PO-1", "stuck"), "stuck");
  EXPECT_EQ(legacy.count("DELETE"), 2);
  place_at_once("A", 3);
  EXPECT_EQ(logins(), 2);
}

TEST_F(OwnCredential, CancelsAConfirmedOrderOnlyIfItMay) {
  describe(kLogIn);
  proxy.start();
  place_at_once("A", 1);
  EXPECT_EQ(proxy.cancel("A0").status, 401);
  EXPECT_EQ(legacy.calls("DELETE").at(0).header("X-Api-Key"), kAcme);
  EXPECT_EQ(proxy.state("A0"), "confirmed");

  proxy.stop();
  describe(kLogIn, "cancels = true");
  proxy.start();
  legacy.script("DELETE", "A0",
                {.refuse = 409, .body = "shipped", .headers = {{"Set-Cookie", "ours"}, {"X-Token", "ours"}}});
  const Reply refusal = proxy.cancel("A0");
  EXPECT_EQ(refusal.status, 409);
  EXPECT_EQ(refusal.body, "shipped");
  EXPECT_FALSE(refusal.header("Set-Cookie") || refusal.header("X-Token"));
  EXPECT_EQ(proxy.cancel("A0").status, 204);
  EXPECT_TRUE(legacy.orders().empty());
}

TEST_F(OwnCredential, SignsEachCallByItsMethodUrlAndBody) {
  describe(R"sh(printf 'Cookie: one\nSigned: %s %s %s\n' "$CALL_METHOD" "$CALL_URL" "$(cat)")sh",
           "each-call = true\n[delete]\nbody = '{\"order\": \"{reference}\"}'");
  proxy.start({{"reference-characters", "any"}});
  fail("R; $(x)");
  ASSERT_EQ(proxy.await("R; $(x)", "compensated"), "compensated");
  EXPECT_EQ(legacy.calls("DELETE").at(0).body, R"x({"order": "R; $(x)"})x");
  place_at_once("A", 40);
  for (const Call& call : legacy.calls()) {
    const std::string text = call.method + " http://127.0.0.1:" + std::to_string(legacy.port()) + call.target;
    EXPECT_EQ(call.header("Signed").value_or("none"),
              call.method == "POST" ? "none" : text + (call.body.empty() ? "" : " " + call.body));
  }
}

TEST_F(OwnCredential, CommandGetsNoSecretOrSocketAndNothingThatItPrintsIsShown) {
  describe("env >variables; ls -l /proc/$$/fd >descriptors; echo s3cret >&2; echo s3cret");
  proxy.environment = {{"ORDER_PROXY_ADMIN_TOKEN", "a-token-of-the-operator"}, {"PASSWORD", "its-own"}};
  proxy.start();
  const Reply reply = proxy.post({"PO-1"});
  EXPECT_EQ(reply.outcome(), "503 not-sent");
  EXPECT_TRUE(contains(reply.body, "line 1 is not of the form"));
  EXPECT_EQ(legacy.count(), 0);
  proxy.stop();
  EXPECT_FALSE(contains(reply.body + proxy.log(), "s3cret"));
  EXPECT_TRUE(contains(read_file(proxy.folder() / "variables"), "PASSWORD=its-own"));
  EXPECT_FALSE(contains(read_file(proxy.folder() / "variables"), "ORDER_PROXY_"));
  const std::string descriptors = read_file(proxy.folder() / "descriptors");
  EXPECT_TRUE(contains(descriptors, "/dev/null"));
  EXPECT_FALSE(contains(descriptors, "socket:"));
}

TEST_F(OwnCredential, CommandThatHangsIsEndedWithItsChildrenAndBlocksNothing) {
  describe("if [ ! -e child ]; then sleep 100 & echo $! >child; wait; fi; echo Cookie: one");
  proxy.start(kRoomyDeadline);
  Connection first = proxy.begin({"PO-1"});
  ASSERT_TRUE(eventually([&] { return !read_file(proxy.folder() / "child").empty(); }));
  EXPECT_EQ(proxy.get("/readyz").status, 200);
  EXPECT_EQ(first.receive().outcome(), "503 not-sent");
  EXPECT_EQ(proxy.persist({"PO-1"}).outcome(), "201");
  const std::string child = std::to_string(std::stoi(read_file(proxy.folder() / "child")));
  EXPECT_TRUE(eventually([&] { return read_file("/proc/" + child + "/cmdline").empty(); }));
}

TEST_F(OwnCredential, ServesVerdictsReconcilingAndCheck) {
  const std::string file = describe(kLogIn);
  proxy.start({{"hold-blind-deletes", ""}});
  place_at_once("A", 1);
  ASSERT_EQ(proxy.post({"B", kGlobex}).outcome(), "201");
  fail("C");
  ASSERT_EQ(proxy.await("C", "stuck"), "stuck");
  take_only("two");

  EXPECT_NE(proxy.ledger({"resolve", "C", "--gone", "--reason", "x", "--config", file}).status, 0);
  const Output verdict =
      proxy.ledger({"resolve", "C", "--exists", "1003", "--reason", "x", "--config", file});
  EXPECT_EQ(verdict.status, 0) << verdict;
  ASSERT_EQ(proxy.await("C", "confirmed"), "confirmed");
  EXPECT_TRUE(ends(proxy.ledger({"reconcile", "--live", "--config", file}), 0, "0 missing"));
  const std::string sample = proxy.folder().write("order.json", R"({"orderRef": "PO-1"})");
  EXPECT_TRUE(ends(run({{built("order-proxy"), "check", "--yes", "--config", file, "--sample", sample,
                         "--header", "X-Api-Key: any"}},
                       2min),
                   0, "The settings fit"));
  EXPECT_EQ(legacy.orders().size(), 3);
}

TEST_F(OwnCredential, SettingsThatContradictItAreRefused) {
  describe(kLogIn);
  EXPECT_TRUE(ends(proxy.refusal({{"reference-scope", "consumer"}, {"client-key-header", "X-Api-Key"}}), 2,
                   "[credential] and --reference-scope consumer"));
  EXPECT_TRUE(ends(proxy.refusal({{"compensation-headers-file", proxy.folder().write("key", "A: b")}}), 2,
                   "only one of them"));
  describe(kLogIn, "cancels = 'yes'");
  EXPECT_TRUE(ends(proxy.refusal(), 2, "cancels in [credential] must be true or false"));
  proxy.folder().write("settings.toml", "[credential]\neach-call = true");
  EXPECT_TRUE(ends(proxy.refusal(), 2, "[credential] needs a command"));
}

}  // namespace
}  // namespace order_proxy::test
