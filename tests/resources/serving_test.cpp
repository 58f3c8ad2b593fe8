// What each resource has to itself.
#include "support/either_ledger.hpp"
#include "support/transcript.hpp"
#include "support/webhooks.hpp"
#include "two_resources.hpp"

namespace order_proxy::test {
namespace {

class Resources : public WithEitherLedger<TwoResources> {
 protected:
  Reply admin(const std::string& method, const std::string& target, const std::string& body = "") {
    const Request request{method, target, {{"Content-Type", "application/json"}}, body};
    return transcript.call(proxy.admin_port(), request);
  }

  Transcript transcript;
};

TEST_P(Resources, HaveTheirOwnReferencesAndKeys) {
  proxy.start();
  const Order order{.reference = "R", .key = "k"};
  const Order refund = as_refund({.reference = "R", .key = "k", .quantity = 2});
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(proxy.post(order).outcome(), "201");
    EXPECT_EQ(proxy.post(refund).outcome(), "201");
    EXPECT_EQ(proxy.post(as_refund({.reference = "S", .key = "k"})).outcome(), "422 key-reused");
    proxy.kill();
    proxy.start();
  }
  EXPECT_EQ(legacy.count("POST") + refunds.count("POST"), 2);
  // This reference is spelt as the refund's fence is.
  EXPECT_EQ(proxy.post({"REFUND:r"}).outcome(), "201");

  EXPECT_LT(about_refund("DELETE", "R").status, 300);
  EXPECT_TRUE(refund_becomes("R", "compensated"));
  EXPECT_EQ(proxy.state("R"), "confirmed");
  EXPECT_EQ(legacy.count("DELETE"), 0);

  const Request queued = as_refund({.reference = "Q", .headers = kQueue}).request();
  const Reply accepted = transcript.call(proxy.port(), queued);
  EXPECT_EQ(accepted.header("Location"), "/v2/refund/Q");
  EXPECT_EQ(accepted.json()["resource"], "refund");
  const Request astray = Order{.reference = "R", .target = "/v2/invoice"}.request();
  EXPECT_EQ(transcript.call(proxy.port(), astray).json()["detail"],
            "no such path; orders go to /v2/order or /v2/refund");
  EXPECT_TRUE(transcript.agrees_with("openapi/consumer.yaml"));
  EXPECT_TRUE(contains(ledger({"verify"}), "no flaw"));
}

TEST_P(Resources, HaveTheirOwnBreakerQueueAndLimits) {
  configure("breaker-failures = 2\nmax-queued = 3", "max-queued = 3");
  proxy.start();
  refunds.go_down();
  for (const char* reference : {"1", "2", "3"})
    ASSERT_EQ(proxy.post(as_refund({.reference = reference, .headers = kQueue})).status, 202);
  EXPECT_EQ(proxy.post(as_refund({.reference = "4", .headers = kQueue})).outcome(), "429 queue-full");
  const auto metrics_have = [&](const std::string& line) {
    return eventually([&] {
      return contains(call(proxy.admin_port(), {.target = "/metrics"}).body, "order_proxy_" + line + "\n");
    });
  };
  EXPECT_TRUE(has_logged(R"("event":"breaker_opened","resource":"refund")"));

  place({"1"});
  EXPECT_EQ(proxy.post({.reference = "2", .headers = kQueue}).status, 202);
  EXPECT_EQ(proxy.await("2", "confirmed"), "confirmed");
  for (const char* line :
       {R"(open_breakers{resource="order"} 0)", R"(backlog_orders{resource="refund"} 3)",
        R"(backlog_orders{resource="order"} 0)", R"(held_up_consumers{resource="refund"} 1)",
        R"(held_up_consumers{resource="order"} 0)",
        R"(requests_total{outcome="queue-full",resource="refund"} 1)",
        R"(transitions_total{resource="order",state="confirmed"} 2)"})
    EXPECT_TRUE(metrics_have(line)) << line;
  EXPECT_EQ(admin("GET", "/api/status").json()["ledger"]["backlog"], 3);
  EXPECT_TRUE(transcript.agrees_with("openapi/admin.yaml"));

  // Only the survey tells a new process that there is a queue.
  proxy.kill();
  refunds.come_up();
  proxy.start();
  EXPECT_TRUE(eventually([&] { return refunds.orders().size() == 3; }));
}

TEST_P(Resources, LendNoCredentialToEachOther) {
  proxy.start({{"consumer-header", "X-Consumer"}});
  const auto from_acme = [](const std::string& key) {
    return Headers{{"X-Consumer", "acme"}, {"X-Api-Key", key}};
  };
  for (Legacy* one : {&legacy, &refunds})
    one->otherwise(
        [](const Call& call) { return Fault{.refuse = call.header("X-Api-Key") == "old" ? 401 : 0}; });
  const Order order{.reference = "R", .client = "old", .headers = {{"X-Consumer", "acme"}, kQueue.front()}};
  ASSERT_EQ(proxy.post(order).status, 202);
  ASSERT_EQ(proxy.post(as_refund(order)).status, 202);
  ASSERT_TRUE(eventually(
      [&] { return sql("SELECT count(*) FROM orders WHERE awaits_credential IS NOT NULL") == "2"; }));

  // The legacy of `order` is down, so that its new key stays in the ledger, where a restart finds it.
  legacy.go_down();
  proxy.get("/v2/order/R", from_acme("for-orders"));
  ASSERT_TRUE(eventually([&] {
    return sql("SELECT resource FROM credentials ORDER BY since DESC LIMIT 1") == "order" &&
           sql("SELECT resource FROM orders WHERE awaits_credential IS NOT NULL") == "refund";
  }));
  proxy.kill();
  legacy.come_up();
  proxy.start();
  ASSERT_TRUE(eventually([&] { return legacy.id_of("R").has_value(); }));
  EXPECT_EQ(legacy.orders().at(0).client, "for-orders");

  about_refund("GET", "R", from_acme("for-refunds"));
  ASSERT_TRUE(eventually([&] { return refunds.id_of("R").has_value(); }));
  for (const Call& call : refunds.calls()) EXPECT_NE(call.header("X-Api-Key"), "for-orders");
}

TEST_P(Resources, ArePausedOneByOneAndOnlyThePausedClockStands) {
  configure("give-up-after = '8s'", "give-up-after = '8s'");
  proxy.start();
  ledger({"pause", "--resource", "refund", "--reason", "maintenance"});
  EXPECT_EQ(proxy.post(as_refund({"S"})).outcome(), "503 not-sent");
  ASSERT_EQ(proxy.post(as_refund({.reference = "R", .headers = kQueue})).status, 202);
  place({"S"});
  legacy.go_down();
  ASSERT_EQ(proxy.post({.reference = "R", .headers = kQueue}).status, 202);
  EXPECT_EQ(proxy.await("R", "not_sent"), "not_sent");
  EXPECT_EQ(refunds.count(), 0);

  EXPECT_EQ(admin("POST", "/api/pause", R"({"reason":"all"})").json()["changed"], true);
  EXPECT_TRUE(ends(proxy.ledger({"resume"}), 2, "name one with --resource: order, refund"));
  EXPECT_TRUE(
      ends(proxy.ledger({"resume", "--resource", "refnud"}), 2, "no resource 'refnud', only order, refund"));
  EXPECT_EQ(admin("POST", "/api/resume?resource=refund", "{}").json()["changed"], true);
  EXPECT_TRUE(refund_becomes("R", "confirmed"));
  EXPECT_EQ(ledger({"resume"}), "Resumed.\n");
  EXPECT_EQ(sql("SELECT what, resource FROM audit_pauses ORDER BY at"),
            "paused|refund\npaused|order\nresumed|refund\nresumed|order");

  ledger({"pause", "--reason", "all"});
  ledger({"resume"});
  EXPECT_EQ(sql("SELECT count(*) FROM audit_pauses"), "8");
}

TEST_P(Resources, AreNamedAndSelectedInReports) {
  Inbox inbox;
  proxy.environment["ORDER_PROXY_HOOK_SECRET"] = kSecret;
  configure(inbox.table("acme"));
  proxy.start({{"consumer-header", "X-Consumer"}});
  const Headers headers{{"X-Consumer", "acme"}, {"Batch-Id", "night"}};
  refunds.script("POST", "BAD", {.refuse = 422});
  place({.reference = "PO-1", .headers = headers});
  place(as_refund({.reference = "PO-1", .headers = headers}));
  place(as_refund({.reference = "a:b", .headers = headers}));
  ASSERT_EQ(proxy.post(as_refund({.reference = "BAD", .headers = headers})).status, 422);

  const Strings both{"order/PO-1", "refund/PO-1"};
  EXPECT_EQ(named({"--reference", "po-1"}), both);
  EXPECT_EQ(named({"--prefix", "po"}), both);
  EXPECT_EQ(named({"--part", ":"}), Strings{"refund/a:b"});
  EXPECT_EQ(named({"--prefix", "refund"}), Strings{});
  EXPECT_EQ(named({"--resource", "order"}), Strings{"order/PO-1"});
  EXPECT_TRUE(ledger({"list"}).starts_with("RESOURCE"));
  EXPECT_EQ(Json::parse_lines(ledger({"show", "PO-1", "--format", "jsonl"})).size(), 2);
  EXPECT_TRUE(contains(ledger({"show", "PO-1", "--resource", "refund"}), "resource    refund"));
  EXPECT_EQ(stats()["orders"], 4);
  EXPECT_EQ(stats({"--resource", "refund"})["posts"], 3);
  EXPECT_EQ(stats({"--resource", "order", "--batch", "night"})["orders"], 1);
  EXPECT_EQ(sql("SELECT resource, orders FROM audit_batches ORDER BY 1"), "order|1\nrefund|3");

  ASSERT_TRUE(inbox.gets(4));
  std::multiset<std::string> told;
  for (std::size_t n = 0; n < 4; ++n) told.insert(inbox.body(n)["data"]["resource"].text());
  EXPECT_EQ(told, (std::multiset<std::string>{"order", "refund", "refund", "refund"}));

  const auto only = [&](const std::string& target, const char* list) {
    const auto items = admin("GET", target).json()[list].items();
    return items.size() == 1 ? items.front()["resource"].text() : fmt::format("{} items", items.size());
  };
  EXPECT_EQ(only("/api/orders?resource=order", "orders"), "order");
  EXPECT_EQ(only("/api/timelines?reference=PO-1&resource=refund", "orders"), "refund");
  EXPECT_EQ(only("/api/batches?resource=refund", "batches"), "refund");
  EXPECT_EQ(only("/api/batches/failures?batch=night&consumer=acme", "failures"), "refund");
  EXPECT_EQ(only("/api/webhooks?resource=order", "webhooks"), "order");
  EXPECT_TRUE(transcript.agrees_with("openapi/admin.yaml"));
}

TEST_P(Resources, MustBeNamedToBeImportedResolvedOrErased) {
  write_config("no-lookup = true\n[resource.order]\n[resource.refund]\nlegacy-url = '" + refunds.url() + "'");
  ledger({"import", "-", "--resource", "order"}, "reference\nOLD\n");
  proxy.start();
  for (const Words& words : std::vector<Words>{{"import", "-"},
                                               {"reconcile", "-"},
                                               {"erase", "--reference", "R", "--reason", "asked"},
                                               {"resend", "--reference", "R"},
                                               {"resolve", "R", "--retry", "--reason", "looked"}})
    EXPECT_TRUE(ends(proxy.ledger(words, "reference\n"), 2, "name one with --resource: order, refund"));
  EXPECT_EQ(admin("POST", "/api/resolve?state=stuck", R"({"verdict":"retry","reason":"looked"})").status,
            400);

  // Only `order` has had its import, so only its blind DELETE leaves.
  for (Legacy* one : {&legacy, &refunds}) one->script("POST", "R", {.status = 500});
  EXPECT_EQ(proxy.post({"R"}).status, 502);
  EXPECT_EQ(proxy.post(as_refund({"R"})).status, 502);
  EXPECT_EQ(proxy.await("R", "compensated"), "compensated");
  ASSERT_TRUE(refund_becomes("R", "stuck"));
  ledger({"import", "-", "--resource", "refund"}, "reference\nOLDER\n");
  ledger({"resolve", "R", "--retry", "--reason", "looked", "--resource", "refund"});
  EXPECT_TRUE(refund_becomes("R", "compensated"));
  EXPECT_EQ(named({"--prefix", "old"}), (Strings{"order/OLD", "refund/OLDER"}));
  EXPECT_TRUE(contains(ledger({"reconcile", "-", "--resource", "refund"}, "reference\nOLDER\n"),
                       "0 ghosts, 0 missing"));

  place({"E"});
  place(as_refund({"E"}));
  ledger({"erase", "--reference", "E", "--reason", "asked", "--resource", "refund"});
  EXPECT_EQ(sql("SELECT resource, tombstone FROM audit_orders WHERE reference = 'E' ORDER BY 1"),
            "order|0\nrefund|1");
}

TEST_P(Resources, CheckAVerdictAgainstTheirOwnLookup) {
  configure("hold-blind-deletes = true");
  proxy.start();
  refunds.script("POST", "R", {.status = 500});
  EXPECT_EQ(proxy.post(as_refund({"R"})).status, 502);
  ASSERT_TRUE(refund_becomes("R", "stuck"));

  // The legacy of `order` has no such order, and would bear this verdict out.
  proxy.environment["ORDER_PROXY_REFERENCE"] = "/orderRef";
  const Output gone = proxy.ledger(
      {"resolve", "R", "--gone", "--reason", "wrong", "--resource", "refund", "--config", "proxy.toml"});
  EXPECT_TRUE(ends(gone, 1, "is not resolved"));
  const std::string exists =
      R"({"verdict":"exists","reason":"looked","legacy_id":")" + *refunds.id_of("R") + "\"}";
  EXPECT_EQ(admin("POST", "/api/orders/" + shown("R")["id"].text() + "/resolve", exists).json()["state"],
            "confirmed");
  EXPECT_EQ(legacy.count(), 0);
}

TEST_P(Resources, ExpireAndAwaitAnImportAfterARestore) {
  proxy.start({{"retention", "1s"}});
  place(as_refund({"R"}));
  EXPECT_TRUE(eventually([&] { return shown("R")["tombstone"] == true; }));
  proxy.stop();

  ledger({"restore", "--in-place"});
  ledger({"import", "-", "--resource", "order"}, "reference\nOLD\n");
  EXPECT_EQ(sql("SELECT name FROM resources WHERE awaits_import = 1"), "refund");
  EXPECT_EQ(shown("R")["state"], "confirmed") << "another resource's dump need not have it";
  EXPECT_TRUE(
      contains(ledger({"import", "-", "--resource", "refund"}, "reference\nOLD\n"), "Made 1 order stuck"));
}

TEST_P(Resources, AreReconciledWithAReferenceThatTheDumpHasTwice) {
  proxy.start();
  // The legacy keeps references apart by client key, as one does that takes a new session for a new client.
  for (const char* session : {kAcme, kGlobex}) place(as_refund({.reference = "R", .client = session}));
  place(as_refund({"S"}));
  const std::string rows = call(refunds.port(), {.target = "/orders.csv"}).body;
  const Output output = proxy.ledger({"reconcile", "-", "--resource", "refund"}, rows);
  EXPECT_TRUE(ends(output, 1, "0 ghosts, 0 missing, 0 unsettled, 1 duplicate."));
  EXPECT_TRUE(contains(output.out, "duplicate  R          1001 1002"));
  EXPECT_TRUE(ends(proxy.ledger({"reconcile", "-", "--resource", "refund", "--reference", "S"}, rows), 0,
                   "0 unsettled."));
}

INSTANTIATE_TEST_SUITE_P(On, Resources, testing::Values("sqlite", "postgresql"),
                         [](const auto& one) { return one.param; });

}  // namespace
}  // namespace order_proxy::test
