#include <regex>

#include "core/protocol/reference.hpp"
#include "db/ledger/rows.hpp"
#include "old_ledgers.hpp"
#include "order_proxy/clock.hpp"

namespace order_proxy::test {
namespace {

class FromFormat2 : public testing::WithParamInterface<Database>, public OldLedger {
 protected:
  FromFormat2() : OldLedger(GetParam(), 2) {}

  /// All that the views of format 2 show, and the rows that the migration moves to new tables.
  [[nodiscard]] std::string content() const {
    std::string rows;
    for (const char* statement :
         {"* FROM audit_orders ORDER BY 1", "* FROM audit_events ORDER BY 1, 4",
          "* FROM audit_batches ORDER BY 1", "* FROM audit_batch_orders ORDER BY 1, 3",
          "* FROM audit_pauses ORDER BY 1", "consumer, orders, stranger FROM backlogs",
          "order_id, consumer FROM bindings ORDER BY 1", "consumer FROM known_consumers ORDER BY 1",
          "total FROM stranger_bytes",
          "batch, consumer, state, writer, orders FROM batch_counters ORDER BY 1, 2, 3, 4",
          ("minute, measure, within_ms, writer, total FROM counters WHERE measure <> 'unsent_posts' "
           "ORDER BY 1, 2, 3, 4")})
      rows += ask(std::string("SELECT ") + statement) + "\n";
    // Format 3 adds the resource to each view, as its last column.
    return std::regex_replace(rows, std::regex(R"(\|order\n)"), "\n");
  }

  void expect_no_flaw() const {
    EXPECT_TRUE(contains(ledger({"verify"}), "Read 15 orders, and found no flaw"));
  }

  /// Makes it as if the earlier release had been running until now.
  void end_earlier_release(bool is_clean) const {
    ask("UPDATE facts SET value = '" + std::to_string(db::millis(wall_clock())) +
        "' WHERE name = 'tended_at'");
    if (is_clean) ask("INSERT INTO facts VALUES ('shut_down', 'yes')");
  }

  /// The first event about the history that a start of this release logs.
  std::string verdict_on_history() {
    proxy.start();
    proxy.stop();
    for (const char* event : {"history_may_be_missing", "history_unknown"}) {
      if (contains(proxy.log(), event)) return event;
    }
    return "none";
  }
};
INSTANTIATE_TEST_SUITE_P(, FromFormat2, testing::Values(Database::sqlite, Database::postgresql),
                         [](const auto& run) { return run.index == 0 ? "sqlite" : "postgresql"; });

TEST_P(FromFormat2, NothingIsLost) {
  EXPECT_EQ(ask("SELECT count(DISTINCT state) FROM orders"), std::to_string(kNames<State>.size()));
  EXPECT_EQ(
      ask("SELECT batch, orders, confirmed, rejected, compensated, replayed FROM audit_batches ORDER BY 1"),
      "monday|2|1|0|1|0\ntuesday|4|2|1|1|1");
  const std::string before = content();
  expect_no_flaw();
  EXPECT_EQ(format(), "2");
  upgraded();
  EXPECT_EQ(format(), "3");
  EXPECT_EQ(content(), before);
  expect_no_flaw();
  EXPECT_EQ(listed({"--key", "key-CONFIRMED"}), Strings{"CONFIRMED"});
  EXPECT_EQ(listed({"--legacy-id", "id-1"}), Strings{"CONFIRMED"});
  EXPECT_EQ(ask("SELECT DISTINCT resource FROM orders"), "order");
}

TEST_P(FromFormat2, ALoadHasTheEpochAsBrokenAndTheRouteOfConfirmedOrders) {
  ask("INSERT INTO facts VALUES ('epoch', '4')");
  db::Store store = upgraded();
  const auto loaded =
      store.load(std::array{Load{protocol::fence_of({"CONFIRMED"})}, Load{protocol::fence_of({"PENDING"})}});
  EXPECT_EQ(loaded[0]->broken_epoch, 4);
  EXPECT_FALSE(loaded[0]->fence.orders.at(0).progress.route.empty());
  EXPECT_EQ(loaded[0]->fence.orders.at(0).progress.route, loaded[1]->fence.orders.at(0).progress.route);
}

TEST_P(FromFormat2, ServingGoesOnWhereTheEarlierReleaseStopped) {
  proxy.start();
  EXPECT_TRUE(contains(proxy.log(), R"("from_format":2,"step":"moving the idempotency keys")"));
  const auto send = [&](const std::string& reference, const std::string& key) {
    return proxy.post({.reference = reference, .key = key, .target = "/v2/order?source=shop"});
  };
  EXPECT_EQ(send("CONFIRMED", "key-CONFIRMED").body, R"({"id": "id-1"})");
  EXPECT_EQ(send("ANOTHER", "key-CONFIRMED").outcome(), "422 key-reused");
  EXPECT_EQ(send("REJECTED", "key-REJECTED").status, 422);
  EXPECT_EQ(proxy.await("QUEUED", "confirmed"), "confirmed");
  EXPECT_EQ(legacy.count("POST", "CONFIRMED") + legacy.count("POST", "REJECTED"), 0);
  expect_no_flaw();
}

TEST_P(FromFormat2, HistoryIsWholeAfterACleanStop) {
  end_earlier_release(true);
  EXPECT_EQ(verdict_on_history(), "none");
}

TEST_P(FromFormat2, HistoryIsWholeAfterAKillOnlyOnAServer) {
  end_earlier_release(false);
  EXPECT_EQ(verdict_on_history(), server ? "none" : "history_unknown");
}

class FromFormat2OnAServer : public FromFormat2 {};
INSTANTIATE_TEST_SUITE_P(, FromFormat2OnAServer, testing::Values(Database::postgresql));

TEST_P(FromFormat2OnAServer, HistoryIsUnknownAfterARestart) {
  end_earlier_release(true);
  server->crash();
  server->start();
  EXPECT_EQ(verdict_on_history(), "history_unknown");
}

TEST_P(FromFormat2, AProcessOfTheEarlierReleaseCanNeitherLoadNorCommit) {
  upgraded();
  db::Store store = db::open_store(location, db::IfMissing::refuse);
  EXPECT_THROW(store.connection().query("SELECT o.notes FROM orders o"), sql::Error);
  EXPECT_THROW(store.connection().query("UPDATE orders SET notes = NULL WHERE id = 0"), sql::Error);
}

TEST_P(FromFormat2, AMigrationThatIsKilledInItsLastStepChangesNothing) {
  const std::string before = content();
  const auto kill_in_last_step = [&] {
    proxy.launch();
    ASSERT_TRUE(eventually([&] { return contains(proxy.log(), "moving the refusals"); }));
    proxy.kill();
  };
  // That step drops a table that a reader holds on PostgreSQL, and reads a view that has no end on SQLite.
  if (server) {
    const auto reader = db::open_any_format(location);
    const sql::Transaction holding(*reader, sql::Access::read);
    reader->query("SELECT * FROM holdups");
    kill_in_last_step();
  } else {
    const std::string view = ask("SELECT sql FROM sqlite_schema WHERE name = 'valid_batch_entries'");
    ask("DROP VIEW valid_batch_entries; CREATE VIEW valid_batch_entries AS "
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT b.* FROM n, batch_entries b "
        "WHERE i = 0");
    kill_in_last_step();
    ask("DROP VIEW valid_batch_entries; " + view);
  }
  EXPECT_EQ(format(), "2");
  EXPECT_EQ(content(), before);
  upgraded();
  EXPECT_EQ(content(), before);
  expect_no_flaw();
}

}  // namespace
}  // namespace order_proxy::test
