// A real standby, which has stopped following its primary.
#include "cluster.hpp"

namespace order_proxy::test {
namespace {

class Standbys : public Cluster {
 protected:
  // From here on the standby lags.
  void take_standby() { standby.emplace(Postgresql::StandbyOf{server}); }

  std::string standby_first() const {
    return "postgresql://orders@" + standby->address() + "," + server.address() + "/orders";
  }

  void fail_over() {
    server.crash();
    standby->sql("SELECT pg_promote()");
  }

  std::optional<Postgresql> standby;
};

TEST_F(Standbys, ThatArePromotedDeleteNoOrderThatTheyHaveNotSeenConfirmed) {
  a.start({{"deadline", "10s"}, {"settle", "10s"}});
  legacy.script("POST", "PO-1", {.after = kHeld});
  Connection waiting = a.get_through({"PO-1"});
  take_standby();
  legacy.release();
  ASSERT_EQ(a.persist({"PO-1"}).status, 201);
  a.kill();
  fail_over();

  b.set(kShortWindow).start({{"ledger", standby_first()}});
  EXPECT_TRUE(eventually([&] { return contains(b.log(), "PostgreSQL is on another timeline"); }));
  EXPECT_EQ(b.await("PO-1", "stuck"), "stuck");
  EXPECT_EQ(standby->sql("SELECT trouble FROM orders"), "restored");
  EXPECT_EQ(legacy.count("DELETE"), 0);
}

TEST_F(Standbys, ThatArePromotedAreNoticedByARunningReplicaBeforeItsNextCall) {
  a.start();
  take_standby();
  ASSERT_EQ(a.post({"PO-1"}).status, 201);
  b.start({{"ledger", standby_first()}});
  a.kill();
  fail_over();

  // The blind DELETE would remove the order that only the old primary knew.
  legacy.otherwise([](const Call& call) { return Fault{.refuse = call.method == "POST" ? 500 : 0}; });
  ASSERT_TRUE(eventually([&] { return b.post({"PO-1"}).outcome() != "503 not-sent"; }));
  EXPECT_EQ(b.await("PO-1", "stuck"), "stuck");
  EXPECT_EQ(standby->sql("SELECT trouble FROM orders"), "not_imported");
  EXPECT_EQ(legacy.count("DELETE"), 0);
}

TEST_F(Standbys, AreNotReadUnlessAskedForByName) {
  take_standby();
  a.start({{"ledger", standby_first()}});
  ASSERT_EQ(a.post({"PO-1"}).status, 201);
  EXPECT_TRUE(contains(output_of(a, {"list"}), "PO-1"));
  output_of(a, {"backup", "backup.db"});
  b.set({{"ledger", a.folder() / "backup.db"}});
  EXPECT_TRUE(contains(output_of(b, {"list"}), "PO-1"));

  for (const std::string& url : {standby->url(), standby_first() + "?target_session_attrs=standby"})
    EXPECT_TRUE(contains(b.set({{"ledger", url}}).ledger({"list"}).err, "it is empty"));
}

TEST_F(Standbys, ThatAreSynchronousMustBeWaitedFor) {
  server.set("synchronous_commit", "local");
  a.start();
  a.stop();
  server.set("synchronous_standby_names", "standby");
  EXPECT_TRUE(contains(a.refusal().err, "synchronous_commit = local"));
}

}  // namespace
}  // namespace order_proxy::test
