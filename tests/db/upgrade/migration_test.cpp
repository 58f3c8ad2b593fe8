#include "core/protocol/reference.hpp"
#include "db/migrations/schema.hpp"
#include "old_ledgers.hpp"

namespace order_proxy::test {
namespace {

using StoredOrder = order_proxy::Order;

Fence fence_with(db::Store& store, const std::string& reference) {
  return store.load(std::array{Load{.fence = protocol::fence_of({reference})}}).at(0)->fence;
}

StoredOrder stored(db::Store& store, const std::string& reference) {
  const Fence fence = fence_with(store, reference);
  const auto found = std::ranges::find(fence.orders, Reference{reference}, &StoredOrder::reference);
  return fence.orders.at(found - fence.orders.begin());
}

/// The fixtures' legacy had another port than this test's, and an order is deleted only where it was sent.
void reroute(db::Store& store, const std::string& reference, const std::string& url) {
  const Fence before = fence_with(store, reference);
  Fence after = before;
  ++after.version;
  const std::string route = to_hex(bytes_of(plain_digest(url + " " + url + "/{reference}")).substr(0, 6));
  for (StoredOrder& order : after.orders) {
    if (is_settled(order.state)) continue;
    order.progress.route = route;
    for (OpenCall& call : order.progress.open_calls) call.window = {};
  }
  store.commit(
      std::array{Commit{std::make_shared<const Fence>(before), std::make_shared<const Fence>(after)}});
}

TEST_P(Upgrades, KeepEveryOrderAndEvent) {
  const std::string columns = "order_id, number, at, what, state, call, status, legacy_id, detail";
  const auto audit = [&] {
    return ask("SELECT order_id, reference, consumer, state, trouble, attempts, legacy_id, batch, tombstone, "
               "created_at, updated_at FROM audit_orders ORDER BY 1") +
           ask("SELECT " + columns + " FROM audit_events ORDER BY 1, 2");
  };
  const std::string before = audit();
  EXPECT_EQ(ask("SELECT count(DISTINCT state) FROM orders"), std::to_string(kNames<State>.size()));
  upgraded();
  EXPECT_EQ(format(), "3");
  EXPECT_EQ(audit(), before);
  EXPECT_TRUE(contains(ledger({"verify"}), "Read 21 orders, and found no flaw"));
  EXPECT_EQ(ask("SELECT DISTINCT reference, meaning FROM audit_events WHERE meaning IS NOT NULL ORDER BY 1"),
            "COMPENSATING|unknown\nIN-DOUBT|unknown\nZOË|unknown\nüb|unknown");
}

TEST_P(Upgrades, GiveEachOrderTodaysNotes) {
  db::Store store = upgraded();
  const StoredOrder unclaimed = stored(store, "UNCLAIMED");
  EXPECT_EQ(unclaimed.progress.attempt, (Attempt{.posts = 1, .evidence = Evidence::ours}));
  EXPECT_EQ(unclaimed.answer->body, R"({"id": "id-5"})");
  EXPECT_EQ(unclaimed.envelope->query, "source=shop");
  EXPECT_EQ(unclaimed.envelope->client_keys.at(0).value, kAcme);

  EXPECT_EQ(stored(store, "PENDING").progress.open_calls, (std::vector<OpenCall>{{1, Verb::post, 1h, true}}));
  EXPECT_EQ(stored(store, "IN-DOUBT").progress.open_calls,
            (std::vector<OpenCall>{{1, Verb::post, 1h, false}}));
  EXPECT_EQ(stored(store, "IN-DOUBT").progress.attempt, Attempt{.posts = 1});

  const Progress compensating = stored(store, "COMPENSATING").progress;
  EXPECT_EQ(compensating.unsettled.cancellation, Cancellation::of_confirmed);
  EXPECT_EQ(compensating.removal.deletion, Removal::Deletion::may_have_worked);

  const StoredOrder queued = stored(store, "QUEUED");
  EXPECT_EQ(*queued.body, R"({"orderRef": "QUEUED", "quantity": 1})");
  EXPECT_EQ(queued.queue_entry()->spent, 1);
  EXPECT_EQ(
      std::chrono::round<std::chrono::days>(queued.queue_entry()->give_up_at - queued.created_at).count(),
      36500);

  EXPECT_EQ(stored(store, "AGAIN").progress.past.purged_id, "id-2");
  EXPECT_EQ(stored(store, "COMPENSATED").progress.past.purged_id, "");
  EXPECT_EQ(stored(store, "CONFIRMED").progress.past.purged_id, std::nullopt);
}

TEST_P(Upgrades, GiveConfirmedOrdersTheRouteThatWasLastServed) {
  db::Store store = upgraded();
  const std::string route = stored(store, "PENDING").progress.route;
  db::note_serving(store.connection(), kDefaultResource, db::Serving{.route = "another"});
  EXPECT_FALSE(route.empty());
  EXPECT_EQ(stored(store, "CONFIRMED").progress.route, route);
  EXPECT_EQ(stored(store, "REJECTED").progress.route, "");
}

TEST_P(Upgrades, MergeFencesAndDistrustTheOrdersThatMeetAnother) {
  db::Store store = upgraded();
  for (const char* reference : {"koln", "zoe", "ea", "ub"})
    EXPECT_EQ(fence_with(store, reference).orders.size(), 2);
  for (const char* reference : {"ZOË", "Éa", "éa"})
    EXPECT_EQ(stored(store, reference).progress.epoch, kNoEpoch);
  for (const char* reference : {"üb", "Zoë", "IN-DOUBT"})
    EXPECT_EQ(stored(store, reference).progress.epoch, 0);
}

TEST_P(Upgrades, AreServedFromWhereTheEarlierReleaseStopped) {
  {
    db::Store store = upgraded();
    for (const char* reference : {"IN-DOUBT", "ZOË"}) reroute(store, reference, legacy.url());
  }
  proxy.reloadable().start(
      {{"deadline", "1s"}, {"settle", "1s"}, {"claim-window", "1m"}, {"harmless-query", "source"}});
  EXPECT_EQ(proxy.await("IN-DOUBT", "compensated"), "compensated");
  EXPECT_EQ(proxy.await("ZOË", "stuck"), "stuck");
  EXPECT_EQ(legacy.count("DELETE", "ZOË"), 0);
  proxy.reload(kPatient);

  const auto repeat = [&](const std::string& reference, bool has_key = true) {
    return proxy.post({.reference = reference,
                       .key = has_key ? "key-" + reference : "",
                       .target = "/v2/order?source=shop"});
  };
  EXPECT_EQ(repeat("CONFIRMED").body, R"({"id": "id-1"})");
  EXPECT_EQ(repeat("UNCLAIMED", false).body, R"({"id": "id-5"})");
  EXPECT_EQ(repeat("REJECTED").status, 422);
  EXPECT_EQ(repeat("DENIED").status, 201);
  EXPECT_EQ(proxy.await("QUEUED", "confirmed"), "confirmed");
  EXPECT_FALSE(contains(proxy.log(), "history_may_be_missing"));
  EXPECT_FALSE(contains(proxy.log(), "awaiting_import"));
}

TEST_P(Upgrades, CarryADamagedRecordOverAsDamaged) {
  ask("UPDATE orders SET progress = substr(progress, 1, 20) WHERE reference = 'STUCK'");
  ask("UPDATE orders SET answer = substr(answer, 1, 50) WHERE reference = 'CONFIRMED'");
  upgraded();
  const Output output = proxy.ledger({"verify"});
  EXPECT_TRUE(ends(output, 1, "Read 21 orders, and found 2 flaws"));
  EXPECT_TRUE(contains(output.out, "the order STUCK"));
  EXPECT_TRUE(contains(output.out, "the order CONFIRMED"));
}

TEST_P(Upgrades, NeedTheRightKey) {
  proxy.environment["ORDER_PROXY_SEAL_KEY"] = std::string(64, 'a');
  EXPECT_TRUE(ends(proxy.refusal(), 2, "another key"));
  EXPECT_EQ(format(), "1");
}

TEST_P(Upgrades, ThatAreKilledHalfWayChangeNothing) {
  const auto content = [&] {
    return format() + ask(server ? "SELECT * FROM orders ORDER BY id" : ".dump orders") +
           ask("SELECT * FROM fences ORDER BY id");
  };
  // The trigger holds the migration at one of its last orders. On SQLite it first writes enough to spill the
  // cache, so that the open transaction is in the log.
  ask(server ? "CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(60); "
               "RETURN NEW; END';"
               "CREATE TRIGGER hold AFTER UPDATE ON orders FOR EACH ROW WHEN (NEW.reference = 'PENDING') "
               "EXECUTE FUNCTION hold()"
             : "CREATE TABLE ballast (bytes);"
               "CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i "
               "FROM n;"
               "CREATE TRIGGER hold AFTER UPDATE ON orders WHEN NEW.reference = 'PENDING' BEGIN "
               "INSERT INTO ballast VALUES (randomblob(12000000)); SELECT count(*) FROM endless; END");
  const std::string before = content();
  if (server) server->set("client_connection_check_interval", "100ms");

  proxy.launch();
  ASSERT_TRUE(eventually([&] {
    std::error_code no_log_yet;
    return server
               ? !ask("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'").empty()
               : std::filesystem::file_size(location.where + "-wal", no_log_yet) > 1'000'000 && !no_log_yet;
  }));
  proxy.kill();
  EXPECT_EQ(content(), before);

  ask(server ? "DROP TRIGGER hold ON orders" : "DROP TRIGGER hold");
  proxy.start();
  EXPECT_TRUE(contains(ledger({"verify"}), "Read 21 orders, and found no flaw"));
}

INSTANTIATE_TEST_SUITE_P(, Upgrades, testing::Values(Database::sqlite, Database::postgresql),
                         [](const auto& run) { return run.index == 0 ? "sqlite" : "postgresql"; });

}  // namespace
}  // namespace order_proxy::test
