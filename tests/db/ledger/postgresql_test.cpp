// What only a database at the other end of a connection can do.
#include <csignal>
#include <future>

#include "ledgers.hpp"
#include "support/rig.hpp"

namespace order_proxy::db {
namespace {

using Kind = sql::Error::Kind;
using test::contains;

class RemoteLedgers : public LedgerFixture {
 protected:
  RemoteLedgers() : LedgerFixture(test::Database::postgresql) {}

  std::optional<Kind> failure_to_create(OrderId id) {
    return failure_of([&] { commit(store, create(order_of(id, std::to_string(id)))); });
  }
  [[nodiscard]] std::string count_orders() const {
    return rows(*open_reader(location), "SELECT count(*) FROM orders");
  }

  Store store = open();
};

TEST_F(RemoteLedgers, FailWhileTheServerIsAwayAndResumeByThemselves) {
  ASSERT_EQ(failure_to_create(1), std::nullopt);
  server->crash();
  EXPECT_EQ(failure_to_create(2), Kind::failed);
  server->start();
  EXPECT_EQ(failure_to_create(3), std::nullopt);
  server->crash();
  server->start();
  EXPECT_EQ(store.survey().at(kDefaultResource).active.size(), 2);
}

TEST_F(RemoteLedgers, NeverGoOnWithATransactionOnANewConnection) {
  sql::Connection& connection = store.connection();
  sql::Transaction transaction(connection, sql::Access::write);
  connection.query("INSERT INTO backlogs (consumer, orders) VALUES ('acme', 1)");
  server->crash();
  server->start();
  for (int tries = 0; tries < 2; ++tries) {
    EXPECT_EQ(
        failure_of([&] { connection.query("INSERT INTO backlogs (consumer, orders) VALUES ('globex', 1)"); }),
        Kind::failed);
  }
  EXPECT_EQ(failure_of([&] { transaction.commit(); }), Kind::failed);
  EXPECT_EQ(server->sql("SELECT count(*) FROM backlogs"), "0");
}

TEST_F(RemoteLedgers, SayUnknownWhenTheConnectionIsLostDuringACommit) {
  // The commit is written, and then waits for a standby that never comes.
  server->set("synchronous_standby_names", "absent");
  std::future<std::optional<Kind>> outcome;
  OrderId id = 0;
  ASSERT_TRUE(test::eventually([&] {
    if (!outcome.valid() || outcome.wait_for(0s) == std::future_status::ready) {
      outcome = std::async(std::launch::async, [this, next = ++id] { return failure_to_create(next); });
    }
    return server->sql(
               "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'") == "t";
  }));
  EXPECT_EQ(outcome.get(), Kind::unknown);
  EXPECT_TRUE(test::eventually([&] { return !load(store, std::to_string(id)).orders.empty(); }));
}

TEST_F(RemoteLedgers, CountADeadlockAsAConflict) {
  server->sql("INSERT INTO backlogs (consumer, orders) VALUES ('a', 1), ('b', 1)");
  const auto rival = connect();
  // Or the first to wait would give up if the second were slow to close the circle.
  for (sql::Connection* connection : {&store.connection(), rival.get()})
    connection->run_script("SET lock_timeout = 0");
  const auto lock = [](sql::Connection& connection, std::string_view consumer) {
    return failure_of(
        [&] { connection.query("UPDATE backlogs SET orders = 2 WHERE consumer = $1", {consumer}); });
  };
  const sql::Transaction ours(store.connection(), sql::Access::write);
  const sql::Transaction theirs(*rival, sql::Access::write);
  lock(store.connection(), "a");
  lock(*rival, "b");
  auto their_failure = std::async(std::launch::async, [&] { return lock(*rival, "a"); });
  const auto our_failure = lock(store.connection(), "b");
  EXPECT_EQ(our_failure ? our_failure : their_failure.get(), Kind::conflict);
}

TEST_F(RemoteLedgers, FreeTheLocksOfAReplicaThatStoppedInMidPipeline) {
  const Commit first = create(order_of(1, "po-1"));
  commit(store, first);
  const auto stalled = connect();
  sql::Transaction transaction(*stalled, sql::Access::write);
  stalled->send("UPDATE fences SET version = 5");
  // This overflows libpq's buffer, so the server gets the UPDATE and never the end of the pipeline.
  stalled->send("SELECT $1", {std::string(100'000, 'x')});
  ASSERT_TRUE(test::eventually([&] {
    return server->sql("SELECT state FROM pg_stat_activity WHERE backend_xid IS NOT NULL") == "active";
  }));

  const Commit second = change(*first.after, {order_of(1, "po-1", State::confirmed)});
  EXPECT_TRUE(test::eventually([&] { return !failure_of([&] { commit(store, second); }); }));
  EXPECT_NE(failure_of([&] { transaction.commit(); }), std::nullopt);
  EXPECT_EQ(load(store, "po-1").version, second.after->version);
}

TEST_F(RemoteLedgers, LeaveOtherProgramsSessionsAlone) {
  const auto other = connect();
  other->run_script("SET application_name = 'psql'");
  sql::Transaction transaction(*other, sql::Access::write);
  other->query("INSERT INTO fences VALUES (1, '1', 1)");
  EXPECT_EQ(failure_to_create(1), Kind::failed);
  EXPECT_EQ(failure_of([&] { transaction.commit(); }), std::nullopt);
}

TEST_F(RemoteLedgers, GiveUpOnASlowStatementAndOnASilentServer) {
  location.server.time_limit = 1s;
  // The limit holds for connecting too, and for what should succeed.
  std::unique_ptr<sql::Connection> connection;
  const auto works = [](const std::function<void()>& work) {
    return test::eventually([&] { return !failure_of(work); });
  };
  ASSERT_TRUE(works([&] { connection = connect(); }));
  EXPECT_EQ(failure_of([&] { connection->query("SELECT pg_sleep(100)"); }), Kind::failed);

  int backend = 0;
  ASSERT_TRUE(works([&] { backend = std::stoi(rows(*connection, "SELECT pg_backend_pid()")); }));
  kill(backend, SIGSTOP);
  EXPECT_EQ(failure_of([&] { connection->query("SELECT 1"); }), Kind::failed);
  kill(backend, SIGCONT);
  EXPECT_TRUE(works([&] { EXPECT_EQ(rows(*connection, "SELECT 1"), "1"); }));
}

TEST_F(RemoteLedgers, WriteOnlyWhileTheServerIsDurable) {
  OrderId id = 0;
  for (const std::string setting : {"fsync", "synchronous_commit", "full_page_writes"}) {
    server->set(setting, "off");
    EXPECT_TRUE(contains(refusal(), setting + " = off"));
    EXPECT_EQ(failure_to_create(++id), Kind::failed);
    EXPECT_EQ(failure_to_create(id), Kind::failed) << "after reconnecting";
    EXPECT_EQ(count_orders(), std::to_string(id - 1));
    server->set(setting, "on");
    EXPECT_EQ(failure_to_create(id), std::nullopt);
  }
}

TEST_F(RemoteLedgers, RefuseAServerThatCannotBeWrittenButLetItBeRead) {
  server->set("default_transaction_read_only", "on");
  EXPECT_TRUE(contains(refusal(), "read-only"));
  EXPECT_EQ(failure_to_create(1), Kind::failed);
  EXPECT_EQ(failure_of([&] { store.survey(); }), Kind::failed) << "a standby's past is not to be acted on";
  EXPECT_EQ(count_orders(), "0");
}

}  // namespace
}  // namespace order_proxy::db
