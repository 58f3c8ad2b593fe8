// The disk under the ledger fills, fails, hangs or holds something else.
#include <sys/resource.h>

#include <filesystem>

#include "support/rig.hpp"

namespace order_proxy::test {
namespace {

enum class DiskFault { full, failing, hanging };

class Disk : public Rig, public testing::WithParamInterface<DiskFault> {
 protected:
  Disk() {
    proxy.set({{"deadline", "2s"}, {"claim-window", "1m"}});
    proxy.environment = {{"LD_PRELOAD", built("libfaulty_disk.so")},
                         {"ASAN_OPTIONS", "verify_asan_link_order=0"}};
  }

  static const char* marker() { return GetParam() == DiskFault::failing ? "disk-fails" : "disk-hangs"; }

  // The size limit stops the log as well, as a full disk would.
  void break_disk() {
    if (GetParam() == DiskFault::full) return proxy.process().limit(RLIMIT_FSIZE, 0);
    proxy.folder().write(marker(), "");
  }

  void mend_disk() {
    if (GetParam() == DiskFault::full) return proxy.process().limit(RLIMIT_FSIZE, std::nullopt);
    std::filesystem::remove(proxy.folder() / marker());
  }

  bool readiness_becomes(int status) const {
    return eventually([&] { return proxy.get("/readyz").status == status; });
  }
};

TEST_P(Disk, LetsNothingBeSentAndServiceResumesByItself) {
  proxy.start();
  break_disk();
  const Reply refused = proxy.post({"PO-1"});
  EXPECT_EQ(refused.outcome(), "503 not-sent");
  EXPECT_TRUE(refused.header("Retry-After"));
  // Behind a disk that hangs, its fence is never even read, so nothing can have been written for it.
  EXPECT_EQ(proxy.post({.reference = "PO-2", .headers = {{"Prefer", "respond-async"}}}).outcome(),
            GetParam() == DiskFault::hanging ? "503 not-sent" : "503 outcome-unknown");
  EXPECT_TRUE(readiness_becomes(503));
  EXPECT_EQ(proxy.get("/healthz").status, 200);
  EXPECT_EQ(legacy.count(), 0);

  mend_disk();
  EXPECT_TRUE(readiness_becomes(200));
  EXPECT_EQ(proxy.persist({"PO-1"}).outcome(), "201");
  EXPECT_EQ(legacy.count("POST", "PO-1"), 1);
}

TEST_P(Disk, ForgetsNoOpenCallAndTellsNothingThatIsNotDurable) {
  proxy.start();
  legacy.script("POST", "PO-1", {.before = kHeld});
  Connection consumer = proxy.get_through({"PO-1"});
  break_disk();
  legacy.release();
  EXPECT_EQ(consumer.receive().outcome(), "504 deadline-exceeded");

  mend_disk();
  EXPECT_EQ(proxy.persist({"PO-1"}).json()["id"], 1001);
  EXPECT_EQ(legacy.count(), 1);
}

TEST_P(Disk, HoldsBackADeleteUntilItsIntentIsDurable) {
  proxy.start();
  legacy.script("POST", "PO-1", {.before = kHeld, .status = 500});
  Connection consumer = proxy.get_through({"PO-1"});
  break_disk();
  legacy.release();
  EXPECT_GE(consumer.receive().status, 500);
  EXPECT_EQ(legacy.count("DELETE"), 0);

  mend_disk();
  EXPECT_EQ(proxy.await("PO-1", "compensated"), "compensated");
  EXPECT_TRUE(legacy.orders().empty());
}

std::string name_of(const testing::TestParamInfo<DiskFault>& test) {
  return Words{"IsFull", "Fails", "Hangs"}.at(test.index);
}

INSTANTIATE_TEST_SUITE_P(That, Disk, testing::Values(DiskFault::full, DiskFault::failing, DiskFault::hanging),
                         name_of);

class LedgerFile : public Rig {
 protected:
  std::string refusal_of(const std::string& content) {
    const std::string path = proxy.folder().write("orders.db", content);
    const Output refused = proxy.refusal();
    EXPECT_TRUE(read_file(path) == content) << "the file was changed";
    EXPECT_TRUE(contains(refused.err, path));
    return refused.err;
  }

  std::string a_real_one() {
    proxy.start();
    EXPECT_EQ(proxy.post({"PO-1"}).outcome(), "201");
    EXPECT_EQ(proxy.stop(), 0);
    return read_file(proxy.ledger_location());
  }
};

TEST_F(LedgerFile, ThatIsSomethingElseIsRefusedUntouched) {
  EXPECT_TRUE(contains(refusal_of("reference,legacy_id\nPO-1,1001\n"), "--ledger"));
}

TEST_F(LedgerFile, ThatIsCutShortIsRefusedWithTheNextStep) {
  const std::string whole = a_real_one();
  EXPECT_TRUE(contains(refusal_of(whole.substr(0, whole.size() / 2)), "ledger restore"));
}

TEST_F(LedgerFile, WhosePagesAreOverwrittenIsRefusedWithTheNextStep) {
  std::string damaged = a_real_one();
  std::fill(damaged.begin() + 4096, damaged.end(), 'x');
  EXPECT_TRUE(contains(refusal_of(damaged), "ledger restore"));
}

TEST_F(LedgerFile, WhoseDamageShowsOnlyLaterInTheStartIsRefusedWithTheNextStep) {
  std::string damaged = a_real_one();
  const Output page = run({{"sqlite3", proxy.ledger_location(),
                            "SELECT rootpage FROM sqlite_schema WHERE name = 'subscribers'"}});
  const std::size_t size = std::stoul(run({{"sqlite3", proxy.ledger_location(), "PRAGMA page_size"}}).out);
  damaged.replace((std::stoul(page.out) - 1) * size, size, size, 'x');
  proxy.folder().write("orders.db", damaged);
  proxy.environment["HOOK_SECRET"] = "whsec_" + std::string(32, 'a');
  const std::string config = "[webhooks.acme]\nurl = '" + legacy.url() + "'\nsecret-env = 'HOOK_SECRET'\n";
  const Output refused = proxy.refusal(
      {{"consumer-header", "X-Consumer"}, {"config", proxy.folder().write("proxy.toml", config)}});
  EXPECT_TRUE(contains(refused.err, "ledger restore"));
}

TEST_F(LedgerFile, OfANewerReleaseIsRefusedUntouched) {
  constexpr std::size_t kUserVersion = 63;  // the last byte of that field in a SQLite header
  std::string newer = a_real_one();
  newer.at(kUserVersion) = 99;
  EXPECT_TRUE(contains(refusal_of(newer), "newer"));
}

TEST_F(LedgerFile, IsServedByOneProcessUnderAnyName) {
  proxy.start();
  Proxy second(legacy);
  std::filesystem::create_symlink(proxy.ledger_location(), second.ledger_location());
  EXPECT_TRUE(contains(second.refusal().err, "another order-proxy"));
  EXPECT_EQ(proxy.post({"PO-1"}).outcome(), "201");
}

}  // namespace
}  // namespace order_proxy::test
