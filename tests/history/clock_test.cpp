// Pauses, and steps of the wall clock. libfaketime steps a process's wall clock, and leaves its steady clock.
#include <thread>

#include "fixture.hpp"
#include "support/postgresql.hpp"

namespace order_proxy::test {
namespace {

Order handed_over(const std::string& reference) {
  return {.reference = reference, .headers = {{"Prefer", "respond-async"}}};
}

class Clocks : public History {
 protected:
  Clocks() { proxy.set({{"lookup-url", lookup_url()}}); }

  // The queued order fails once, and is then to wait for three seconds.
  void leave_backing_off(const std::string& reference) {
    legacy.script("POST", reference, {.refuse = 429, .headers = {{"Retry-After", "3"}}});
    ASSERT_EQ(proxy.insist(handed_over(reference)).status, 202);
    ASSERT_TRUE(arrives("POST", reference));
    ASSERT_EQ(proxy.await(reference, "queued"), "queued");
  }
};

class ClockSteps : public Clocks {
 protected:
  ClockSteps() {
    proxy.environment = {{"LD_PRELOAD", FAKETIME},
                         {"FAKETIME_TIMESTAMP_FILE", step_to("+0")},
                         {"FAKETIME_NO_CACHE", "1"},
                         {"FAKETIME_DONT_FAKE_MONOTONIC", "1"},
                         {"FAKETIME_FORCE_MONOTONIC_FIX", "0"},
                         {"ASAN_OPTIONS", "verify_asan_link_order=0"}};
  }

  std::string step_to(const std::string& offset) const { return proxy.folder().write("clock", offset); }
};

TEST_F(ClockSteps, ForwardGiveNoOrderUpAlsoAfterARestart) {
  proxy.start();
  legacy.otherwise([](const Call& call) { return Fault{.refuse = call.method == "GET" ? 503 : 0}; });
  ASSERT_EQ(proxy.insist(handed_over("PO-1")).status, 202);
  step_to("+2d");
  EXPECT_TRUE(has_logged("nobody has tended the ledger for"));
  proxy.kill();
  proxy.start();
  legacy.otherwise([](const Call&) { return Fault{}; });
  EXPECT_EQ(proxy.await("PO-1", "confirmed"), "confirmed");
  EXPECT_EQ(sqlite("SELECT (max(at) - min(at)) / 86400000 FROM events"), "2\n") << "as the wall clock says";
}

TEST_F(ClockSteps, BackDelayNoQueuedOrderAlsoAfterARestart) {
  proxy.start();
  leave_backing_off("PO-1");
  step_to("-1d");
  EXPECT_EQ(proxy.await("PO-1", "confirmed"), "confirmed");

  leave_backing_off("PO-2");
  step_to("-2d");
  proxy.stop();
  proxy.start();
  EXPECT_EQ(proxy.await("PO-2", "confirmed"), "confirmed");
}

TEST_F(ClockSteps, BackDelayNoSecondLook) {
  proxy.start({{"deadline", "2s"}, {"settle", "2s"}});
  legacy.script("POST", "PO-1", {.refuse = 500});
  ASSERT_EQ(proxy.insist({"PO-1"}).status, 502);
  ASSERT_EQ(proxy.await("PO-1", "compensated"), "compensated");
  step_to("-1d");
  EXPECT_TRUE(eventually([&] { return contains(ledger({"show", "PO-1"}), "a second look"); }));
}

TEST_F(ClockSteps, ForwardEraseNoAnswerEarlyAndLaterOnesOnTime) {
  proxy.reloadable({"retention"}).start({{"retention", "1h"}});
  place({"PO-1"});
  step_to("+2d");
  EXPECT_TRUE(has_logged("history_may_be_missing"));
  // A start sweeps at once.
  proxy.stop();
  proxy.start();
  EXPECT_TRUE(throughout(1s, [&] { return proxy.post({"PO-1"}).status == 201; }));

  place({"PO-2"});
  proxy.reload({{"retention", "1s"}});
  EXPECT_TRUE(eventually([&] { return sqlite("SELECT sum(tombstone) FROM orders") == "2\n"; }));
}

class PausedClocks : public Clocks {
 protected:
  static constexpr std::chrono::seconds kGiveUpAfter{5};

  PausedClocks() { proxy.set({{"give-up-after", std::to_string(kGiveUpAfter.count()) + "s"}}); }
};

TEST_F(PausedClocks, GiveNoOrderUpOnReplicas) {
  const Postgresql server;
  Proxy other{legacy};
  server.serve(proxy);
  server.serve(other);
  proxy.start();
  other.start({{"lookup-url", lookup_url()}});
  ledger({"pause", "--reason", "maintenance"});
  ASSERT_EQ(proxy.insist(handed_over("PO-1")).status, 202);
  proxy.kill();
  std::this_thread::sleep_for(kGiveUpAfter + 1s);
  EXPECT_EQ(legacy.count(), 0);
  ledger({"resume"});
  EXPECT_EQ(other.await("PO-1", "confirmed"), "confirmed");
}

TEST_F(PausedClocks, GiveNoOrderUpWhileNoServiceRuns) {
  proxy.start();
  legacy.otherwise([](const Call&) { return Fault{.refuse = 503}; });
  ASSERT_EQ(proxy.insist(handed_over("PO-1")).status, 202);
  proxy.stop();
  ledger({"pause", "--reason", "maintenance"});
  std::this_thread::sleep_for(kGiveUpAfter + 1s);
  ledger({"resume"});
  legacy.otherwise([](const Call&) { return Fault{}; });
  proxy.start();
  EXPECT_EQ(proxy.await("PO-1", "confirmed"), "confirmed");

  // The clock runs again.
  legacy.otherwise([](const Call&) { return Fault{.refuse = 503}; });
  ASSERT_EQ(proxy.insist(handed_over("PO-2")).status, 202);
  EXPECT_EQ(proxy.await("PO-2", "not_sent"), "not_sent");
}

}  // namespace
}  // namespace order_proxy::test
