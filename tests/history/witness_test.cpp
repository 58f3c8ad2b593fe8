// Whether a PostgreSQL ledger's history is whole after a restart of the server. These servers refuse the
// functions that tell the timeline, as Aurora does.
#include <csignal>

#include "fixture.hpp"
#include "support/postgresql.hpp"

namespace order_proxy::test {
namespace {

class Witnesses : public History {
 protected:
  Witnesses() {
    server.sql("REVOKE EXECUTE ON FUNCTION pg_current_wal_lsn, pg_walfile_name FROM PUBLIC");
    for (Proxy* replica : {&proxy, &other}) {
      server.serve(*replica);
      replica->set(keeping);
    }
  }

  void restart_server() {
    server.crash();
    server.start();
  }
  [[nodiscard]] std::string fate_of_order(const std::string& expected) {
    proxy.stop();
    proxy.start(purging);
    return proxy.await("PO-1", expected);
  }
  [[nodiscard]] bool has_beaten_since_restart() const {
    return eventually([&] {
      return server.sql(
                 "SELECT to_timestamp(convert_from(value, 'UTF8')::numeric / 1000) > "
                 "pg_postmaster_start_time() FROM facts WHERE name = 'tended_at'") == "t";
    });
  }

  Postgresql server;
  Proxy other{legacy};
};

TEST_F(Witnesses, ThatAllFindTheirCommitsLeaveNothingStuck) {
  proxy.start();
  other.start();
  leave_unclaimed(other, "PO-1");
  other.process().signal(SIGSTOP);
  restart_server();
  EXPECT_TRUE(has_logged("not every replica has found its commits"));
  other.process().signal(SIGCONT);
  EXPECT_TRUE(eventually([&] { return contains(other.log(), "history_whole"); }));
  EXPECT_EQ(fate_of_order("compensated"), "compensated");
  EXPECT_EQ(server.sql("SELECT count(*) FROM facts WHERE name = 'timeline'"), "0");
}

TEST_F(Witnesses, AreNotThoseThatHadGoneBefore) {
  other.start();
  leave_unclaimed(other, "PO-1");
  other.kill();
  ASSERT_TRUE(
      eventually([&] { return server.sql("SELECT 1 FROM pg_locks WHERE locktype = 'advisory'").empty(); }));
  proxy.start();
  restart_server();
  ASSERT_TRUE(has_beaten_since_restart());
  EXPECT_EQ(fate_of_order("compensated"), "compensated");
  EXPECT_FALSE(contains(proxy.log(), "\"history_"));
}

TEST_F(Witnesses, AreNeededEvenAfterACleanStop) {
  other.start();
  leave_unclaimed(other, "PO-1");
  other.stop();
  restart_server();
  proxy.start(purging);
  EXPECT_TRUE(has_logged("restarted while no replica was connected"));
  EXPECT_EQ(proxy.await("PO-1", "stuck"), "stuck");
  EXPECT_EQ(legacy.count("DELETE"), 0);
}

TEST_F(Witnesses, CannotVouchForWhatAnotherReplicaConfirmed) {
  proxy.start();
  other.start();
  leave_unclaimed(proxy, "PO-1");
  proxy.process().signal(SIGSTOP);
  server.crash();
  server.save();
  server.start();
  ASSERT_EQ(other.persist({"PO-1"}).status, 201);
  other.kill();
  server.crash();
  server.go_back();
  server.start();
  proxy.process().signal(SIGCONT);

  EXPECT_TRUE(has_logged("history_unknown"));
  EXPECT_EQ(fate_of_order("stuck"), "stuck");
  EXPECT_EQ(legacy.count("DELETE"), 0);
}

TEST_F(Witnesses, ThatMissOneOfTheirBeatsVouchForNothing) {
  proxy.start();
  leave_unclaimed(proxy, "PO-1");
  server.crash();
  server.save();
  server.start();
  ASSERT_TRUE(has_beaten_since_restart());
  // The snapshot knows nothing of this replica.
  other.start();
  ASSERT_EQ(other.persist({"PO-1"}).status, 201);
  other.kill();
  server.crash();
  server.go_back();
  server.start();

  EXPECT_TRUE(has_logged("lacks this process's last heartbeat"));
  EXPECT_EQ(fate_of_order("stuck"), "stuck");
  EXPECT_EQ(legacy.count("DELETE"), 0);
}

}  // namespace
}  // namespace order_proxy::test
