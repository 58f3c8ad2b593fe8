#include "support/postgresql.hpp"

#include <algorithm>

#include "admin_rig.hpp"

namespace order_proxy::test {
namespace {

class OnPostgresql : public AdminRig {
 protected:
  OnPostgresql() {
    database.serve(proxy);
    proxy.start();
  }
  void TearDown() override { proxy.kill(); }

  // A scrape does not wait long for the database.
  [[nodiscard]] bool metrics_show(const std::string& line) const {
    return eventually([&] { return contains(get("/metrics").body, line); });
  }

  Postgresql database;
};

TEST_F(OnPostgresql, AStuckOrderIsFoundAndResolved) {
  make_stuck({"PO-1"});
  make_stuck({"PO-2"});
  EXPECT_EQ(get("/api/status").json()["ledger"]["stuck"]["held"], 2);
  EXPECT_EQ(get("/api/stats?since=1h").json()["states"]["stuck"], 2);
  EXPECT_TRUE(metrics_show(R"(order_proxy_stuck_orders{trouble="held"} 2)"));

  const std::string verdict = R"({"verdict":"retry","reason":"ours"})";
  EXPECT_EQ(ask({"POST", "/api/orders/" + id_of("PO-1") + "/resolve", kJson, verdict}).status, 200);
  EXPECT_EQ(ask({"POST", "/api/resolve?trouble=held", kJson, verdict}).json()["orders"].items().size(), 1);
  for (const char* reference : {"PO-1", "PO-2"})
    EXPECT_EQ(proxy.await(reference, "compensated"), "compensated");
  EXPECT_TRUE(contains(get("/api/timelines?reference=PO-1").body, "retry: ours"));
}

TEST_F(OnPostgresql, RefusalsConsumersAndErrorTextsAreFound) {
  legacy.script("POST", "PO-1", {.status = 500, .body = "out of space"});
  ASSERT_EQ(proxy.post({"PO-1"}).status, 502);
  ASSERT_EQ(proxy.await("PO-1", "stuck"), "stuck");
  ASSERT_EQ(proxy.post({"PO-1"}).status, 503);
  EXPECT_TRUE(eventually([&] { return get("/api/refusals?part=o-1").json()["total"] == 1; }));
  const std::string consumer = get("/api/orders").json()["orders"].items().at(0)["consumer"].text();
  EXPECT_EQ(get("/api/consumers?part=" + consumer.substr(3, 5)).json()["total"], 1);
  EXPECT_EQ(get("/api/webhooks").json()["counts"].dump(), "[]");
  EXPECT_TRUE(contains(proxy.ledger({"show", "PO-1", "--unseal"}).out, "the legacy said: out of space"));
}

TEST_F(OnPostgresql, MetricsOutliveTheDatabase) {
  database.crash();
  EXPECT_TRUE(contains(get("/metrics").body, "order_proxy_ledger_readable 0"));
  const Reply reply = get("/api/orders");
  EXPECT_EQ(reply.outcome(), "503 unavailable");
  EXPECT_FALSE(contains(reply.body, kDatabasePassword));

  database.start();
  EXPECT_EQ(get("/api/orders").status, 200);
  EXPECT_TRUE(metrics_show("order_proxy_ledger_readable 1"));
}

TEST_F(OnPostgresql, MetricsAndTheConsoleAnswerWhileQueriesHang) {
  Process locker({.words = {Postgresql::program("psql"), database.url(), "-c", "BEGIN", "-c", "LOCK orders",
                            "-c", "\\echo locked", "-c", "SELECT pg_sleep(120)"},
                  .environment = Postgresql::environment()});
  ASSERT_TRUE(eventually([&] { return locker.out().find("locked") != std::string::npos; })) << locker.err();

  std::vector<Connection> audits;
  // Which one is refused depends on the order in which they are read, and on how many have timed out.
  const auto is_refused = [](Connection& audit) {
    return bool(contains(audit.receive(0ms).body, "too many requests are waiting"));
  };
  EXPECT_TRUE(eventually([&] {
    audits.emplace_back(proxy.admin_port()).send(Request{"GET", "/api/orders"});
    return std::ranges::any_of(audits, is_refused);
  }));
  EXPECT_TRUE(contains(get("/metrics").body, "order_proxy_ledger_readable 0"));
  EXPECT_EQ(get("/").status, 200);
}

}  // namespace
}  // namespace order_proxy::test
